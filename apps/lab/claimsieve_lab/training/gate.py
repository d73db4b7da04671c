"""Distils an embedder into its gate: a table whose sums of tokens come close to the embedder's vectors.

A multilingual embedder gets a bridge from the main embedder's gate instead.
"""

import asyncio
import logging
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from claimsieve.errors import FailedPreconditionError, InvalidArgumentError
from claimsieve.models import recipe
from claimsieve.models.bridge import Bridge, models_of
from claimsieve.models.embedder import Embedder
from claimsieve.models.gate import COVER_WEIGHT, Gate, token_ids
from claimsieve.models.inputs import Tokens
from claimsieve.models.runtime import Floats, Model, pool
from claimsieve.models.vectors import unit_rows
from claimsieve.text import clean, split_passages
from claimsieve.types import Pair, Stance
from claimsieve_lab.labelled import LabelledPair
from claimsieve_retriever.index.bertscore import bertscore
from claimsieve_retriever.relevance import DEFAULT_BLEND, own_relevance

log = logging.getLogger(__name__)

# With BERT's 30,522 tokens the file takes 6 MB.
_DIMENSIONS = 192
# About a passage. The gate never reads more at once.
_LONGEST_TEXT = 400
_AT_ONCE = 2_048
# How strongly a token's row is held to its first value, which is all that a rare token has.
_RIDGE = 0.1
# The first rows are unit vectors times the token's IDF over this, which is about a rare token's.
_RARE_IDF = 8
_SOLVER_STEPS = 10
# A bridge has only 74,000 weights.
_BRIDGE_TEXTS = 6_000
_FEWEST_PAIRS = 100


@dataclass(frozen=True, slots=True)
class Fitted:
    file: str
    """Its name in a recipe."""
    content: bytes
    summary: str


class _Found(NamedTuple):
    passages: list[str]
    claim: str
    vector: Floats
    """The claim's, as a matrix of one row."""


def fit_gate(
    embedder: Embedder, train: Sequence[Pair], validation: Sequence[LabelledPair], keep: float
) -> Fitted:
    """`keep` is the least share of the validation pairs that must pass, each against its own claim alone."""
    found = asyncio.run(_found_pairs(embedder, validation))
    texts = _training_texts(train, found)
    gate = _distilled(embedder.model, texts, asyncio.run(_embedded(embedder, texts)))
    scores = [
        max(
            float(gate.scores(post, *gate.read_claims([claim], vector))[0])
            for post in gate.read_posts(passages)
        )
        for passages, claim, vector in found
    ]
    # However easy the validation pairs are, a post that has all of a claim's words must pass.
    threshold, summary = _threshold(scores, keep, COVER_WEIGHT, len(texts))
    return Fitted(recipe.GATE, replace(gate, threshold=threshold).to_bytes(), summary)


def fit_bridge(
    embedder: Embedder, main: Embedder, train: Sequence[Pair], validation: Sequence[LabelledPair], keep: float
) -> Fitted:
    """For a multilingual embedder. The pairs are in the language of `main`."""
    if (gate := main.gate) is None:
        raise FailedPreconditionError(f"the embedder {main.model.recipe.name} needs a gate first")
    found = asyncio.run(_found_pairs(embedder, validation))
    texts = np.random.default_rng(0).permutation(np.array(_training_texts(train, found), object))
    texts = texts[:_BRIDGE_TEXTS]
    static = np.array([[*post.vectors[0], 1] for post in gate.read_posts(texts.tolist())], np.float32)
    spread = static.T @ static + _RIDGE * np.eye(static.shape[1], dtype=np.float32)
    matrix = np.linalg.solve(spread, static.T @ asyncio.run(_embedded(embedder, texts.tolist())))
    # The last row is the intercept. It is what all texts share, and so tells none of them apart.
    bridge = Bridge(matrix[:-1].T.astype(np.float32), -1, models_of(main.model.recipe, embedder.model.recipe))
    scores = [max(bridge.scores(gate.read_posts(pair.passages), pair.vector)) for pair in found]
    threshold, summary = _threshold(scores, keep, _blend(embedder).dense_floor, len(texts))
    return Fitted(recipe.BRIDGE, replace(bridge, threshold=threshold).to_bytes(), summary)


def write_with(base: recipe.Recipe, fitted: Fitted, folder: Path) -> None:
    """A copy of the recipe that has the gate or bridge. `folder` may be the recipe's own."""
    with recipe.drafted(folder) as draft:
        shutil.copytree(base.folder, draft, dirs_exist_ok=True, copy_function=shutil.copyfile)
        (draft / fitted.file).write_bytes(fitted.content)
        card = draft / recipe.CARD
        before = card.read_text(encoding="utf-8").partition("\n## Gate\n")[0] if card.exists() else ""
        card.write_text(f"{before}\n## Gate\n\n{fitted.summary}\n", encoding="utf-8")


def _threshold(scores: Sequence[float], keep: float, highest: float, texts: int) -> tuple[float, str]:
    """The threshold, and a summary of the training."""
    threshold = min(float(np.quantile(scores, 1 - keep, method="lower")), highest)
    return threshold, (
        f"The gate learnt from {texts:,} texts. At its threshold of {threshold:.3f} it keeps "
        f"{sum(score >= threshold for score in scores):,} of the {len(scores):,} agreeing and denying "
        "validation pairs that the embedder finds."
    )


def _training_texts(train: Sequence[Pair], found: Sequence[_Found]) -> list[str]:
    held_out = {text for pair in found for text in (*pair.passages, pair.claim)}
    cleaned = dict.fromkeys(
        map(clean, dict.fromkeys(text for pair in train for text in (pair.post, pair.claim)))
    )
    texts = [text for text in cleaned if 0 < len(text) <= _LONGEST_TEXT and text not in held_out]
    if not texts:
        raise InvalidArgumentError("has no short text that is not also in the validation pairs", "--input")
    return texts


def _blend(embedder: Embedder) -> recipe.Blend:
    return embedder.model.recipe.manifest.blend or DEFAULT_BLEND


async def _found_pairs(embedder: Embedder, pairs: Sequence[LabelledPair]) -> list[_Found]:
    """Those that take a side and are over the cut-off."""
    blend, found = _blend(embedder), []
    sided = [item.pair for item in pairs if item.stance in (Stance.AGREE, Stance.DISAGREE)]
    for pair in sided:
        passages, text = [passage.text for passage in split_passages(pair.post)], clean(pair.claim)
        claim, *posts = await embedder.embed([text, *passages])
        for post in posts:
            precision, recall, f1 = bertscore(unit_rows(post.tokens), [claim.tokens])
            dense = claim.vector[None] @ post.vector
            measures = {
                "dense": dense,
                "bertscore_precision": precision,
                "bertscore_recall": recall,
                "bertscore_f1": f1,
            }
            if dense[0] >= blend.dense_floor and own_relevance(measures, blend)[0] >= blend.cutoff:
                found.append(_Found(passages, text, claim.vector[None]))
                break
    if len(found) < _FEWEST_PAIRS:
        raise InvalidArgumentError(
            f"has {len(found)} agreeing or denying pairs that the embedder finds, and a threshold needs "
            f"{_FEWEST_PAIRS}",
            "--validation",
        )
    return found


async def _embedded(embedder: Embedder, texts: Sequence[str]) -> Floats:
    vectors = []
    for start in range(0, len(texts), _AT_ONCE):
        vectors += [embedding.vector for embedding in await embedder.embed(texts[start : start + _AT_ONCE])]
        log.info("Embedded %d of %d texts", len(vectors), len(texts))
    return np.array(vectors)


def _distilled(model: Model, texts: Sequence[str], vectors: Floats) -> Gate:
    """A ridge regression of the embedder's vectors on the texts' tokens."""
    alone, tokens = _token_vectors(model), token_ids(model.encode, texts)
    ids, ends = np.concatenate(tokens), np.cumsum([0, *map(len, tokens)])
    counts = sparse.csr_array((np.ones(len(ids), np.float32), ids, ends), (len(texts), len(alone)))
    counts.sum_duplicates()
    idf = np.log((len(texts) + 2) / (np.bincount(counts.indices, minlength=len(alone)) + 1))
    first = unit_rows(alone - alone.mean(axis=0)) * (idf[:, None] / _RARE_IDF).astype(np.float32)
    # The directions in which the texts differ most. The tokens' own settle those that few texts leave open.
    spread = vectors.T @ vectors + first.T @ first / len(first)
    projection = np.linalg.eigh(spread)[1][:, -_DIMENSIONS:].astype(np.float32)
    rows = (sparse.diags_array(1 / np.linalg.norm(counts @ first, axis=1)) @ counts).tocsr()
    first, columns = first @ projection, rows.T.tocsr()
    diagonal = rows.multiply(rows).sum(axis=0)[:, None] + np.float32(_RIDGE)

    def normal(flat: Floats) -> Floats:
        change = flat.reshape(first.shape)
        return np.asarray(columns @ (rows @ change) + _RIDGE * change).ravel()

    square = (first.size, first.size)
    change, _ = cg(
        LinearOperator(square, normal, dtype=np.float32),
        (columns @ (vectors @ projection - rows @ first)).ravel(),
        M=LinearOperator(
            square, lambda flat: (flat.reshape(first.shape) / diagonal).ravel(), dtype=np.float32
        ),
        maxiter=_SOLVER_STEPS,
    )
    return Gate.from_table(first + change.reshape(first.shape), projection, model.encode)


def _token_vectors(model: Model) -> Floats:
    """The embedder's vector for each token as a text of its own."""
    [empty] = model.encode([""])
    start, end = empty.ids
    texts = [Tokens([start, token, end], [0, 0, 0], False) for token in range(model.encode.vocabulary_size)]
    batches = (model.run(texts[at : at + 256], 3) for at in range(0, len(texts), 256))
    return np.array([pool(output, model.recipe.manifest.pooling) for batch in batches for output in batch])
