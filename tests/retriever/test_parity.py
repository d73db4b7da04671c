"""Each measure against the library that is its reference."""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest
from rank_bm25 import BM25Okapi

from claimsieve import calls
from claimsieve.models.embedder import Embedder
from claimsieve.models.recipe import BUILT_IN, Recipe
from claimsieve.models.runtime import Floats, Model
from claimsieve.models.vectors import unit_rows
from claimsieve.text import terms
from claimsieve.types import Entry, Query, RetrievalMethod
from claimsieve_retriever.bank.files import STARTER, load_entries
from claimsieve_retriever.catalog import FixedBank
from claimsieve_retriever.claim_vectors import ClaimVectors
from claimsieve_retriever.index.bertscore import bertscore
from claimsieve_retriever.index.dense import DenseIndex
from claimsieve_retriever.index.lexical import K1, B, LexicalIndex
from claimsieve_retriever.retriever import Retriever
from support.samples import BANK, OFF_TOPIC, PARAGRAPHS, REFUTING, SPREADING

CLAIMS = [entry.claim for entry in BANK]
CORPUS = [*CLAIMS, *(entry.correction for entry in load_entries(STARTER))]
# The last is longer than the 128 tokens at which the published tokenizer file cuts.
POSTS = [
    SPREADING,
    REFUTING,
    OFF_TOPIC,
    "Bats, bats, bats: the café's 3 bats are blind!",
    " ".join(PARAGRAPHS),
]
MINILM = Recipe.from_folder(BUILT_IN / "minilm").manifest.base.source


class LuceneBM25(BM25Okapi):
    def _calc_idf(self, holding: dict[str, int]) -> None:
        self.idf = {
            term: math.log(1 + (self.corpus_size - n + 0.5) / (n + 0.5)) for term, n in holding.items()
        }


def lexical_index(texts: list[str]) -> LexicalIndex:
    return LexicalIndex.empty().extended(map(terms, texts), np.ones(len(texts), np.bool_))


@pytest.fixture(scope="module")
def reference_vectors() -> Floats:
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(MINILM, device="cpu").encode(POSTS)


@pytest.fixture(scope="module")
def reference_bertscores() -> Floats:
    """Precision, recall and F1, by post and claim."""
    import bert_score

    posts, claims = zip(*((post, claim) for post in POSTS for claim in CLAIMS), strict=True)
    # One pair a batch: in a padded one, the reference lets a token match padding at similarity 0.
    scores = bert_score.score(posts, claims, model_type=MINILM, num_layers=6, device="cpu", batch_size=1)
    return np.stack(scores, axis=-1).reshape(len(POSTS), len(CLAIMS), 3)


@pytest.mark.parametrize("size", [1, 2, len(CORPUS)])
def test_bm25_equals_rank_bm25_with_lucenes_idf(size: int) -> None:
    reference = LuceneBM25([terms(text) for text in CORPUS[:size]], k1=K1, b=B)
    index = lexical_index(CORPUS[:size])
    for query in map(terms, POSTS):
        np.testing.assert_allclose(index.bm25(query), reference.get_scores(list(set(query))), rtol=1e-5)


@pytest.mark.parametrize("size", [1, 2, len(CORPUS)])
def test_tfidf_equals_scikit_learns(size: int) -> None:
    from sklearn.feature_extraction.text import TfidfVectorizer

    # With the posts' terms in its vocabulary, those that the bank lacks lengthen a query there too.
    vocabulary = {term for text in (*CORPUS[:size], *POSTS) for term in terms(text)}
    reference = TfidfVectorizer(analyzer=terms, sublinear_tf=True, vocabulary=vocabulary)
    bank = reference.fit_transform(CORPUS[:size])
    index = lexical_index(CORPUS[:size])
    found = [index.tfidf(terms(post)) for post in POSTS]
    np.testing.assert_allclose(found, (reference.transform(POSTS) @ bank.T).toarray(), atol=1e-6)


@pytest.mark.parametrize("share_allowed", [1, 0.5, 0.03, 0])
def test_dense_search_equals_comparing_with_every_row(share_allowed: float) -> None:
    random = np.random.default_rng(0)
    rows, queries = (unit_rows(random.normal(size=(count, 16)).astype(np.float32)) for count in (101, 5))
    allowed = random.random(len(rows)) < share_allowed
    found = DenseIndex.build(rows[:77]).extended(rows[77:]).nearest(queries, 10, allowed)
    expected = [[row for row in np.argsort(-rows @ query) if allowed[row]][:10] for query in queries]
    assert [nearest.tolist() for nearest in found] == expected


@pytest.mark.parametrize(("precision", "distance"), [("fp32", 1e-4), ("int8", 0.15)])
async def test_embeddings_equal_sentence_transformers(
    load_model: Callable[..., Model], reference_vectors: Floats, precision: str, distance: float
) -> None:
    embeddings = await Embedder(load_model("minilm", precision)).embed(POSTS)
    ours = np.array([embedding.vector for embedding in embeddings])
    assert np.linalg.norm(ours - reference_vectors, axis=1).max() < distance


async def test_bertscore_equals_bert_score(
    load_model: Callable[..., Model], reference_bertscores: Floats
) -> None:
    embedder = Embedder(load_model("minilm", "fp32"))
    claims = [unit_rows(claim.tokens) for claim in await embedder.embed(CLAIMS)]
    ours = [
        np.stack(bertscore(unit_rows(post.tokens), claims), axis=-1) for post in await embedder.embed(POSTS)
    ]
    np.testing.assert_allclose(ours, reference_bertscores, atol=1e-4)


async def test_bertscore_as_served_in_8_bits_stays_near_bert_score(
    load_model: Callable[..., Model], reference_bertscores: Floats, tmp_path: Path
) -> None:
    embedder = Embedder(load_model("minilm", "int8"))
    vectors = ClaimVectors(embedder, tmp_path)
    entries = [Entry(str(position), claim) for position, claim in enumerate(CLAIMS)]
    request = calls.RetrieveRequest(
        tuple(map(Query, POSTS)), top_k=len(CLAIMS), method=RetrievalMethod.BERTSCORE
    )
    response = await Retriever(embedder, FixedBank("test", entries, vectors)).retrieve(request)
    ours = [
        [match.scores["bertscore_f1"] for match in sorted(ranking.matches, key=lambda match: match.id)]
        for ranking in response.rankings
    ]
    np.testing.assert_allclose(ours, reference_bertscores[..., 2], atol=0.04)


def test_bertscore_of_opposite_vectors_is_zero() -> None:
    post = np.tile(np.array([1, 0], np.float32), (4, 1))
    assert bertscore(post, [-post])[2].tolist() == [0]
