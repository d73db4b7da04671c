"""TF-IDF over word or character n-grams."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np

from claimsieve.models.runtime import Floats

UNITS = ("words", "chars")

_WORD = re.compile(r"\w+(?:['’]\w+)*|[^\w\s]")
_TERMS = 100_000
# From this many posts, a term that only one has is left out. It tells little, and may be somebody's name.
_MANY_POSTS = 200


def _grams(text: str, unit: str) -> Iterator[str]:
    text = text.casefold()
    if unit == "chars":
        return (text[at : at + size] for size in (2, 3, 4, 5) for at in range(len(text) - size + 1))
    words = _WORD.findall(text)
    return (" ".join(words[at : at + size]) for size in (1, 2) for at in range(len(words) - size + 1))


class Tfidf:
    def __init__(self, unit: str, terms: Sequence[str], idf: Floats) -> None:
        self.unit = unit
        self.terms = terms
        self.idf = idf
        self._columns = {term: column for column, term in enumerate(terms)}

    @classmethod
    def from_texts(cls, unit: str, texts: Sequence[str]) -> Self:
        holding = Counter(term for text in texts for term in dict.fromkeys(_grams(text, unit)))
        least = 2 if len(texts) >= _MANY_POSTS else 1
        kept = [item for item in holding.most_common(_TERMS) if item[1] >= least] or [("", 1)]
        idf = np.log((1 + len(texts)) / (1 + np.array([count for _, count in kept]))) + 1
        return cls(unit, [term for term, _ in kept], idf.astype(np.float32))

    def __call__(self, texts: Sequence[str]) -> Any:
        """Sparse rows of unit length."""
        # Not at the top: a stance service with no such signal need not spend its start importing it.
        from scipy import sparse

        columns: list[int] = []
        ends = [0]
        for text in texts:
            columns += [
                column for term in _grams(text, self.unit) if (column := self._columns.get(term)) is not None
            ]
            ends.append(len(columns))
        parts = (np.ones(len(columns), np.float32), np.array(columns, np.int32), np.array(ends, np.int32))
        rows = sparse.csr_array(parts, (len(texts), len(self.terms)))
        rows.sum_duplicates()
        rows.data = (1 + np.log(rows.data)) * self.idf[rows.indices]
        rows.data /= np.repeat(np.sqrt(rows.power(2).sum(axis=1)), np.diff(rows.indptr))
        return rows
