"""Nearest sentence vectors: a FAISS index of the rows first built, and a plain array of those added since."""

from typing import Any, Self

import faiss
import numpy as np
from numpy.typing import NDArray

from claimsieve.models.runtime import Floats

Rows = NDArray[np.int64]


class DenseIndex:
    def __init__(self, index: Any, built: Floats, added: Floats) -> None:
        self._index = index
        self._built = built
        self._added = added

    @classmethod
    def build(cls, vectors: Floats) -> Self:
        index = faiss.IndexFlatIP(vectors.shape[1])
        index.add(vectors)
        return cls(index, vectors, vectors[:0])

    def extended(self, vectors: Floats) -> "DenseIndex":
        return DenseIndex(self._index, self._built, np.concatenate([self._added, vectors]))

    def vectors(self, rows: Rows) -> Floats:
        """`rows` must be in ascending order."""
        split = np.searchsorted(rows, len(self._built))
        return np.concatenate([self._built[rows[:split]], self._added[rows[split:] - len(self._built)]])

    def nearest(self, queries: Floats, count: int, allowed: NDArray[np.bool_] | None) -> list[Rows]:
        """For each query, up to `count` allowed rows, nearest first."""
        built = len(self._built)
        parameters = None
        if allowed is not None:
            bits = np.packbits(allowed[:built], bitorder="little")
            parameters = faiss.SearchParameters(sel=faiss.IDSelectorBitmap(bits))  # type: ignore[call-arg, arg-type]
        scores, rows = self._index.search(queries, min(count, built), params=parameters)
        if len(self._added):
            later = np.arange(built, built + len(self._added))
            later = later if allowed is None else later[allowed[built:]]
            scores = np.hstack([scores, queries @ self.vectors(later).T])
            rows = np.hstack([rows, np.broadcast_to(later, (len(queries), len(later)))])
            rows = np.take_along_axis(rows, np.argsort(-scores, axis=1, kind="stable")[:, :count], axis=1)
        # FAISS fills up with -1 when too few rows are allowed.
        return [found[found >= 0] for found in rows]
