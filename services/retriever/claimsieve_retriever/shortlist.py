"""Measures a text against the wordings that the indexes find for it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from claimsieve.models.embedder import Embedding
from claimsieve.models.gate import GateText
from claimsieve.models.runtime import Floats
from claimsieve.models.vectors import unit_rows
from claimsieve_retriever.index.bank_index import Layer
from claimsieve_retriever.index.bertscore import bertscore
from claimsieve_retriever.index.dense import Rows
from claimsieve_retriever.index.snapshot import Mask


class SearchText(NamedTuple):
    text: str
    languages: tuple[str, ...]
    """The main one first."""
    day: int | None = None
    """The ordinal of a day on which the same entries apply as on the post's. None ignores entries' dates."""


@dataclass(frozen=True)
class Comparison:
    """One text and one layer. Nothing is computed before it is asked for."""

    layer: Layer
    allowed: Mask
    """The layer's rows that apply on the text's day."""
    text: SearchText
    embedding: Embedding
    gate_text: GateText | None
    """None if the search has no gate."""

    def admitted(self, rows: Rows) -> Mask:
        """Whether the gate lets the text through to each of these rows."""
        if self.gate_text is None or not len(rows):
            return np.ones(len(rows), np.bool_)
        return self.layer.snapshot.gate_admits(self.gate_text, rows)

    def cosines(self, rows: Rows) -> Floats:
        """`rows` must be in ascending order."""
        assert self.layer.snapshot.dense is not None
        # Unlike a matrix product, this gives a row the same rounding whatever rows are beside it.
        cosines: Floats = np.einsum("ij,j->i", self.layer.snapshot.dense.vectors(rows), self.embedding.vector)
        return cosines

    def by_words(self, count: int, *, tfidf: bool) -> Rows:
        """The rows with the highest BM25, or TF-IDF, in no order."""
        scores = self._tfidf if tfidf else self._bm25
        rows = np.flatnonzero((scores > 0) & self.allowed)
        return rows if len(rows) <= count else rows[np.argpartition(-scores[rows], count)[:count]]

    def embedding_measures(self, rows: Rows) -> Mapping[str, Floats]:
        wordings = self.layer.snapshot.wordings
        texts = [wordings[row].cleaned for row in rows.tolist()]
        # Rounding depends on a text's place in the product. Sorted, it does not follow the order of edits.
        places = {text: place for place, text in enumerate(sorted(set(texts)))}
        scores = bertscore(unit_rows(self.embedding.tokens), [self.layer.tokens(text) for text in places])
        precision, recall, f1 = np.stack(scores)[:, [places[text] for text in texts]]
        return {
            "dense": self.cosines(rows),
            "bertscore_precision": precision,
            "bertscore_recall": recall,
            "bertscore_f1": f1,
            "same_language": np.array(
                [wordings[row].language in self.text.languages for row in rows.tolist()], np.float32
            ),
        }

    def word_measures(self, rows: Rows) -> Mapping[str, Floats]:
        rarest = np.float32(self.layer.snapshot.lexical.rarest_idf)
        return {"bm25": self._bm25[rows] / rarest, "tfidf": self._tfidf[rows]}

    @cached_property
    def _terms(self) -> list[str]:
        return self.layer.snapshot.terms(self.text.text, self.text.languages)

    @cached_property
    def _bm25(self) -> Floats:
        return self.layer.snapshot.lexical.bm25(self._terms)

    @cached_property
    def _tfidf(self) -> Floats:
        return self.layer.snapshot.lexical.tfidf(self._terms)
