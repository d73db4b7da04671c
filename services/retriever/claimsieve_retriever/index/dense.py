"""Nearest sentence vectors: a FAISS index of the rows first built, and a plain array of those added since."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Self

import faiss
import numpy as np
from numpy.typing import NDArray

from claimsieve.models.runtime import Floats

Rows = NDArray[np.int64]

# From here an exact scan takes over a millisecond, and codes of 2 bits a dimension are scanned instead.
APPROXIMATE_FROM = 30_000
# The codes only have to put the true nearest among this many times as many rows, which are scored exactly.
_OVERDRAW = 4
_PRODUCT_FROM = 4

# In numbers, not queries. By default FAISS scans the bank once for each of up to 333 queries of 384.
faiss.cvar.distance_compute_blas_threshold = _PRODUCT_FROM * 384


class DenseIndex:
    def __init__(self, index: Any, built: Floats, added: Floats) -> None:
        self._index = index
        self._built = built
        self._added = added

    @classmethod
    def build(cls, vectors: Floats) -> Self:
        rows, size = vectors.shape
        kind = f"PQ{size // 2}x4fs" if rows >= APPROXIMATE_FROM else "Flat"
        index: Any = faiss.index_factory(size, kind, faiss.METRIC_INNER_PRODUCT)
        index.train(vectors[:: max(rows // 4_096, 1)])
        index.add(vectors)
        return cls(index, vectors, vectors[:0])

    def extended(self, vectors: Floats) -> "DenseIndex":
        return DenseIndex(self._index, self._built, np.concatenate([self._added, vectors]))

    def vectors(self, rows: Rows) -> Floats:
        """`rows` must be in ascending order."""
        if not len(self._added):
            return self._built[rows]
        split = np.searchsorted(rows, len(self._built))
        return np.concatenate([self._built[rows[:split]], self._added[rows[split:] - len(self._built)]])

    def nearest_each(self, queries: Floats, count: int, allowed: Sequence[NDArray[np.bool_]]) -> list[Rows]:
        """`nearest` where each query has its own allowed rows. Queries may share one array of them."""
        found: dict[int, Rows] = {}
        # FAISS takes a matrix product only with no filter, and that is several times faster for a batch.
        if len(self._built) < APPROXIMATE_FROM and len(queries) >= _PRODUCT_FROM:
            for at, rows in enumerate(self.nearest(queries, 2 * count, None)):
                if len(kept := rows[allowed[at][rows]]) >= count or len(rows) < 2 * count:
                    found[at] = kept[:count]
        rest: dict[int, list[int]] = defaultdict(list)
        for at, mask in enumerate(allowed):
            if at not in found:
                rest[id(mask)].append(at)
        for group in rest.values():
            mask = allowed[group[0]]
            found.update(
                zip(group, self.nearest(queries[group], count, None if mask.all() else mask), strict=True)
            )
        return [found[at] for at in range(len(queries))]

    def nearest(self, queries: Floats, count: int, allowed: NDArray[np.bool_] | None) -> list[Rows]:
        """For each query, up to `count` allowed rows, nearest first."""
        built = len(self._built)
        later = np.arange(built, built + len(self._added))
        parameters = None
        if allowed is not None:
            later = later[allowed[built:]]
            bits = np.packbits(allowed[:built], bitorder="little")
            parameters = faiss.SearchParameters(sel=faiss.IDSelectorBitmap(bits))  # type: ignore[call-arg, arg-type]
        exact = built < APPROXIMATE_FROM
        scores, rows = self._index.search(
            queries, min(count if exact else count * _OVERDRAW, built), params=parameters
        )
        if not exact:
            scores = np.array(
                [self._built[found] @ query for found, query in zip(rows, queries, strict=True)]
            )
            scores[rows < 0] = -np.inf
        if len(later) or not exact:
            scores = np.hstack([scores, queries @ self._added[later - built].T])
            rows = np.hstack([rows, np.broadcast_to(later, (len(queries), len(later)))])
            rows = np.take_along_axis(rows, np.argsort(-scores, axis=1, kind="stable")[:, :count], axis=1)
        # FAISS fills up with -1 when too few rows are allowed.
        return [found[found >= 0] for found in rows]
