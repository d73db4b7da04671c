"""Wordings as the embedder's gate reads them, for finding the posts that are not worth embedding."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Self

import numpy as np
from numpy.typing import NDArray

from claimsieve.models.gate import Gate, GateText, Ids
from claimsieve.models.runtime import Floats
from claimsieve_retriever.index.dense import Rows

# The rows with the highest cosines, for which the whole score is computed.
_SCORED_ROWS = 8
# Bounds the matrix of cosines, at about 20 MB for the largest bank that has a gate.
_POSTS_AT_ONCE = 64


@dataclass(frozen=True, slots=True)
class GateIndex:
    gate: Gate
    vectors: Floats
    tokens: Sequence[Ids]

    @classmethod
    def empty(cls, gate: Gate) -> Self:
        return cls(gate, np.zeros((0, gate.directions.shape[1]), np.float32), ())

    def extended(self, texts: Sequence[str], embedded: Floats) -> "GateIndex":
        if not texts:
            return self
        vectors, tokens = self.gate.read_claims(texts, embedded)
        return GateIndex(self.gate, np.concatenate([self.vectors, vectors]), [*self.tokens, *tokens])

    def admits(self, post: GateText, rows: Rows) -> NDArray[np.bool_]:
        """Whether the post reaches the gate's threshold with each of these rows."""
        scores = self.gate.scores(post, self.vectors[rows], [self.tokens[row] for row in rows.tolist()])
        return scores >= self.gate.threshold

    def passing(self, posts: Sequence[GateText], allowed: NDArray[np.bool_]) -> list[bool]:
        """Whether each post reaches the threshold with any allowed row."""
        count, passing = min(_SCORED_ROWS, int(np.count_nonzero(allowed))), []
        for start in range(0, len(posts), _POSTS_AT_ONCE):
            part = posts[start : start + _POSTS_AT_ONCE]
            cosines = self.cosines(part)
            cosines[:, ~allowed] = -np.inf
            nearest = np.argpartition(cosines, -count, axis=1)[:, -count:]
            passing += [bool(self.admits(post, rows).any()) for post, rows in zip(part, nearest, strict=True)]
        return passing

    def cosines(self, posts: Sequence[GateText]) -> Floats:
        """By post and row: that of the whole post or of its nearest sentence."""
        cosines = np.concatenate([post.vectors for post in posts]) @ self.vectors.T
        ends = accumulate(len(post.vectors) for post in posts)
        return np.array(
            [
                cosines[end - len(post.vectors) : end].max(axis=0)
                for post, end in zip(posts, ends, strict=True)
            ]
        )
