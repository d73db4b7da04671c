"""A static embedder that estimates, with no network, whether its embedder would find a text near a claim.

A text's vector is the sum of its tokens' rows in a table. The score of a text and a claim is the cosine of
the claim with the text or its nearest sentence, plus how well the text's tokens cover the claim's. The cover
needs no training to match a word with itself, so it finds names and rumours that the table has never seen.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from claimsieve.errors import FailedPreconditionError
from claimsieve.models.inputs import Input, Tokens
from claimsieve.models.runtime import Floats
from claimsieve.models.vectors import LEAST_LENGTH, in_8_bits, unit_rows
from claimsieve.text import sentence_spans

Ids = NDArray[np.int64]
Encode = Callable[[list[Input]], list[Tokens]]

# Of 0.2 to 0.8, this let the fewest everyday posts through for the same share of validation pairs kept.
COVER_WEIGHT = 0.8
# A shorter sentence comes near many claims by chance.
_SENTENCE_TOKENS = 5


@dataclass(frozen=True, slots=True)
class GateText:
    vectors: Floats
    """Of the whole text, and of each of its sentences if it has several."""
    ids: Ids


@dataclass(frozen=True, slots=True)
class Gate:
    encode: Encode
    """The embedder's tokenizer."""
    directions: Floats
    """A unit vector for each token."""
    weights: Floats
    """The length of each token's row, which is greater for the words that say more."""
    projection: Floats
    """From the embedder's vectors to the gate's."""
    threshold: float

    @classmethod
    def from_file(cls, path: Path, encode: Encode) -> Self:
        try:
            stored = load_file(path)
            directions = unit_rows(stored["directions"].astype(np.float32))
            return cls(
                encode, directions, stored["weights"], stored["projection"], stored["threshold"].item()
            )
        except (OSError, KeyError, SafetensorError) as error:
            raise FailedPreconditionError(f"{path} is not a gate: {error}") from None

    @classmethod
    def from_table(cls, table: Floats, projection: Floats, encode: Encode) -> Self:
        """Rounded as `to_bytes` stores it, and with a threshold that everything reaches."""
        weights = np.maximum(np.linalg.norm(table, axis=1), LEAST_LENGTH)
        return cls(encode, unit_rows(in_8_bits(table).astype(np.float32)), weights, projection, -np.inf)

    def to_bytes(self) -> bytes:
        return save(
            {
                "directions": in_8_bits(self.directions),
                "weights": self.weights,
                "projection": np.ascontiguousarray(self.projection),
                "threshold": np.array([self.threshold], np.float32),
            }
        )

    def read_posts(self, texts: Sequence[str]) -> list[GateText]:
        split = [[text[start:end] for start, end in sentence_spans(text)] or [text] for text in texts]
        tokens = token_ids(self.encode, list(chain.from_iterable(split)))
        read = []
        for sentences, end in zip(split, accumulate(map(len, split)), strict=True):
            own = tokens[end - len(sentences) : end]
            sums = [self._sum(ids) for ids in own]
            if len(own) > 1:
                long = (total for total, ids in zip(sums, own, strict=True) if len(ids) >= _SENTENCE_TOKENS)
                sums = [np.sum(sums, axis=0), *long]
            read.append(GateText(unit_rows(np.array(sums)), np.concatenate(own)))
        return read

    def read_claims(self, texts: Sequence[str], embedded: Floats) -> tuple[Floats, list[Ids]]:
        """Each claim's vector and tokens. `embedded` has the embedder's vectors for them."""
        tokens = token_ids(self.encode, texts)
        static = unit_rows(np.array([self._sum(ids) for ids in tokens]))
        return unit_rows(static + unit_rows(embedded @ self.projection)), tokens

    def scores(self, post: GateText, vectors: Floats, claims: Sequence[Ids]) -> Floats:
        """`vectors` and `claims` are from `read_claims`."""
        ids, starts = np.concatenate(claims), [0, *accumulate(map(len, claims[:-1]))]
        weights = self.weights[ids]
        nearest = (self.directions[post.ids] @ self.directions[ids].T).max(axis=0)
        cover = np.add.reduceat(nearest * weights, starts) / np.add.reduceat(weights, starts)
        scores: Floats = (post.vectors @ vectors.T).max(axis=0) + COVER_WEIGHT * cover
        return scores

    def _sum(self, ids: Ids) -> Floats:
        return self.weights[ids] @ self.directions[ids]


def token_ids(encode: Encode, texts: Sequence[str]) -> list[Ids]:
    """Without the special tokens at both ends, unless the text has no others."""
    return [np.array(tokens.ids[1:-1] or tokens.ids) for tokens in encode(list(texts))]
