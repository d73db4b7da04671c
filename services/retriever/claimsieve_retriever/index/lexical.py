"""BM25 and TF-IDF from one matrix of term counts.

Weights are derived from the counts of the live rows, so an edit re-reads no text but its own and gives
the scores of an index built afresh.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from claimsieve.models.runtime import Floats

K1 = 1.5
B = 0.75


class LexicalIndex:
    def __init__(self, vocabulary: Mapping[str, int], counts: Any, alive: NDArray[np.bool_]) -> None:
        self._vocabulary = vocabulary
        self._counts = counts
        live = counts.multiply(alive[:, None]).tocsc()
        live.eliminate_zeros()
        size = max(int(alive.sum()), 1)
        self._starts, self._rows = live.indptr.tolist(), live.indices
        holding = np.diff(live.indptr)
        lengths = live.sum(axis=1)
        damping = K1 * (1 - B + B * lengths / max(lengths.sum() / size, 1e-9))
        # Lucene's IDF: the classic one is zero or negative in a bank of one or two.
        idf = np.log1p((size - holding + 0.5) / (holding + 0.5))
        self._bm25 = (
            np.repeat(idf, holding) * live.data * (K1 + 1) / (live.data + damping[live.indices])
        ).astype(np.float32)
        self.rarest_idf = float(np.log1p((size - 0.5) / 1.5))
        self._unseen_idf = float(np.log(1 + size) + 1)
        self._smooth_idf = self._unseen_idf - np.log1p(holding)
        weights = np.repeat(self._smooth_idf, holding) * (1 + np.log(live.data))
        norms = np.sqrt(np.bincount(live.indices, weights**2, minlength=len(alive)))
        self._tfidf = (weights / norms[live.indices]).astype(np.float32)

    @classmethod
    def empty(cls) -> Self:
        return cls({}, sparse.csr_array((0, 0), dtype=np.float32), np.zeros(0, np.bool_))

    def extended(self, texts: Iterable[Sequence[str]], alive: NDArray[np.bool_]) -> "LexicalIndex":
        """Each text comes as its terms."""
        vocabulary = dict(self._vocabulary)
        columns: list[int] = []
        ends = [0]
        for text in texts:
            columns += [vocabulary.setdefault(term, len(vocabulary)) for term in text]
            ends.append(len(columns))
        old = self._counts
        added = sparse.csr_array(
            (np.ones(len(columns), np.float32), columns, ends), (len(ends) - 1, len(vocabulary))
        )
        added.sum_duplicates()
        widened = sparse.csr_array((old.data, old.indices, old.indptr), (old.shape[0], len(vocabulary)))
        return LexicalIndex(vocabulary, sparse.vstack([widened, added], format="csr"), alive)

    def terms_of(self, row: int) -> frozenset[int]:
        """The row's distinct terms, by their numbers in the vocabulary."""
        start, end = self._counts.indptr[row : row + 2]
        return frozenset(self._counts.indices[start:end].tolist())

    def bm25(self, query: Sequence[str]) -> Floats:
        """A term counts once however often the post repeats it."""
        return self._sum(
            self._bm25, {self._vocabulary[term]: 1.0 for term in query if term in self._vocabulary}
        )

    def tfidf(self, query: Sequence[str]) -> Floats:
        """Terms that the bank lacks still lengthen the query, so one shared word is no perfect match."""
        weights: dict[int, float] = {}
        squares = 0.0
        for term, count in Counter(query).items():
            column = self._vocabulary.get(term)
            weight = (1 + math.log(count)) * (
                self._unseen_idf if column is None else float(self._smooth_idf[column])
            )
            squares += weight**2
            if column is not None:
                weights[column] = weight
        return self._sum(self._tfidf, {column: weight / squares**0.5 for column, weight in weights.items()})

    def _sum(self, values: Floats, query: Mapping[int, float]) -> Floats:
        size = self._counts.shape[0]
        if not query:
            return np.zeros(size, np.float32)
        spans = [slice(self._starts[column], self._starts[column + 1]) for column in query]
        rows = np.concatenate([self._rows[span] for span in spans])
        weights = np.concatenate([values[span] for span in spans])
        factors = np.repeat(list(query.values()), [span.stop - span.start for span in spans])
        return np.bincount(rows, weights * factors, minlength=size).astype(np.float32)
