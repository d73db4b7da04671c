"""Ranks a snapshot's entries for a query: a shortlist from the cheap indexes, then every measure on it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np

from claimsieve.models.embedder import Embedding, unit_rows
from claimsieve.models.recipe import Blend
from claimsieve.models.runtime import Floats
from claimsieve.types import Audience, Candidate, Query, RetrievalMethod, in_utc
from claimsieve_retriever.index.bank_index import Layer
from claimsieve_retriever.index.bertscore import bertscore
from claimsieve_retriever.index.dense import Rows
from claimsieve_retriever.index.marks import Marks
from claimsieve_retriever.index.snapshot import Wording
from claimsieve_retriever.places import choose
from claimsieve_retriever.relevance import order_score, own_relevance, squashed_bm25

# Rows taken from each index. BERTScore alone has no index of its own, so it looks much further.
_SHORTLIST = 16
# Deep enough for the entries that can be judged, with their variants and near copies.
_RELEVANT_SHORTLIST = 32
_BERTSCORE_SHORTLIST = 256
_DIGITS = 5


class SearchText(NamedTuple):
    text: str
    languages: tuple[str, ...]
    """The main one first."""


@dataclass(frozen=True, slots=True)
class Search:
    layer: Layer
    marks: Marks
    method: RetrievalMethod
    top_k: int
    relevant_only: bool
    blend: Blend

    def run(self, texts: Sequence[SearchText], embeddings: Sequence[Embedding]) -> list[list[Candidate]]:
        if not self.layer.allowed.any():
            return [[] for _ in texts]
        depth = _BERTSCORE_SHORTLIST if self.method is RetrievalMethod.BERTSCORE else _SHORTLIST
        depth = max(_RELEVANT_SHORTLIST if self.relevant_only else depth, self.top_k)
        nearest = self._nearest(embeddings, depth)
        return [
            self._with_examples(self._rank(text, embedding, rows, depth), embedding)
            for text, embedding, rows in zip(texts, embeddings, nearest, strict=True)
        ]

    def _with_examples(self, ranked: list[Candidate], embedding: Embedding) -> list[Candidate]:
        """An entry is at least as relevant as the post is like its nearest example."""
        counted = self.relevant_only or self.method is RetrievalMethod.HYBRID
        if not counted or not (likenesses := self.marks.like(embedding.vector)):
            return ranked
        found = {candidate.id: candidate for candidate in ranked}
        for like in likenesses:
            if claim := self.layer.claim(like.entry_id):
                own = found.get(like.entry_id) or _candidate(self.layer, claim, 0.0, {})
                relevance = max(own.relevance, round(like.cosine, _DIGITS))
                found[own.id] = replace(
                    own,
                    relevance=relevance,
                    example_id=like.example_id,
                    example=like.passage,
                    example_language=like.language,
                )
        nearest = sorted(found.values(), key=lambda candidate: -candidate.relevance)
        return nearest if self.relevant_only else nearest[: self.top_k]

    def _nearest(self, embeddings: Sequence[Embedding], depth: int) -> list[Rows]:
        assert self.layer.snapshot.dense is not None
        queries = np.array([embedding.vector for embedding in embeddings])
        return self.layer.snapshot.dense.nearest(
            queries, depth, None if self.layer.allowed.all() else self.layer.allowed
        )

    def _rank(self, text: SearchText, embedding: Embedding, nearest: Rows, depth: int) -> list[Candidate]:
        assert self.layer.snapshot.dense is not None
        if (
            self.relevant_only
            and self.layer.snapshot.dense.vectors(nearest[:1])[0] @ embedding.vector < self.blend.dense_floor
        ):
            return []
        # An entry with many variants must not crowd the others out of the shortlist.
        while (
            len(nearest) == depth
            and len({self.layer.snapshot.wordings[row].entry.id for row in nearest}) < self.top_k
        ):
            depth *= 4
            [nearest] = self._nearest([embedding], depth)
        rows, measures = self._measure(text, embedding, nearest, depth)
        hybrid = own_relevance(measures, self.blend)
        order = {
            RetrievalMethod.HYBRID: order_score(measures, self.blend),
            RetrievalMethod.BM25: squashed_bm25(measures["bm25"]),
            RetrievalMethod.DENSE: measures["dense"],
            RetrievalMethod.BERTSCORE: measures["bertscore_f1"],
            RetrievalMethod.TFIDF: measures["tfidf"],
        }[self.method]
        # Only the blend is on an absolute scale, so it decides what is relevant for every method.
        relevance = (
            hybrid if self.relevant_only or self.method is RetrievalMethod.HYBRID else order.clip(0, 1)
        )
        kept = np.flatnonzero(hybrid >= self.blend.cutoff) if self.relevant_only else np.arange(len(rows))
        wordings = [self.layer.snapshot.wordings[row] for row in rows.tolist()]
        ranked = sorted(kept.tolist(), key=lambda index: (-order[index], wordings[index].entry.id))
        if not self.relevant_only:
            # In a plain ranking no entry shows more relevance than one above it.
            relevance[ranked] = np.minimum.accumulate(relevance[ranked])
        best: dict[str, int] = {}
        for index in ranked:
            best.setdefault(wordings[index].entry.id, index)
        chosen = list(best.values())
        if self.relevant_only:
            highest = {wordings[index].entry.id: hybrid[index] for index in np.argsort(hybrid).tolist()}
            lexical, own_rows = self.layer.snapshot.lexical, rows[chosen]
            levels = [highest[entry_id] for entry_id in best]
            chosen = [
                chosen[at] for at in choose(levels, lambda at: lexical.terms_of(own_rows[at]), self.top_k)
            ]
        return [
            _candidate(
                self.layer,
                wordings[index],
                float(f"{relevance[index]:.{_DIGITS}g}"),
                {name: round(float(values[index]), _DIGITS) for name, values in measures.items()},
            )
            for index in (chosen if self.relevant_only else chosen[: self.top_k])
        ]

    def _measure(
        self, text: SearchText, embedding: Embedding, nearest: Rows, depth: int
    ) -> tuple[Rows, dict[str, Floats]]:
        snapshot = self.layer.snapshot
        lexical, words = snapshot.lexical, snapshot.terms(*text)
        bm25, tfidf = lexical.bm25(words) / np.float32(lexical.rarest_idf), lexical.tfidf(words)
        rows = np.union1d(nearest, self._top(tfidf if self.method is RetrievalMethod.TFIDF else bm25, depth))
        wordings = [snapshot.wordings[row] for row in rows.tolist()]
        claims = [self.layer.tokens(wording.cleaned) for wording in wordings]
        precision, recall, f1 = bertscore(unit_rows(embedding.tokens), claims)
        assert self.layer.snapshot.dense is not None
        return rows, {
            "dense": self.layer.snapshot.dense.vectors(rows) @ embedding.vector,
            "bm25": bm25[rows],
            "tfidf": tfidf[rows],
            "bertscore_precision": precision,
            "bertscore_recall": recall,
            "bertscore_f1": f1,
            "same_language": np.array([row.language in text.languages for row in wordings], np.float32),
        }

    def _top(self, scores: Floats, count: int) -> Rows:
        rows = np.flatnonzero((scores > 0) & self.layer.allowed)
        return rows if len(rows) <= count else rows[np.argpartition(-scores[rows], count)[:count]]


def linked(layer: Layer, page: str, excluded: Collection[int]) -> list[Candidate]:
    """The entries that list a page, but for the `excluded` rows."""
    listed = [
        (layer.snapshot.wordings[row], role)
        for row, role in layer.snapshot.rows_by_page.get(page, ())
        if layer.allowed[row] and row not in excluded
    ]
    return [replace(_candidate(layer, claim, 1.0, {}), page_role=role) for claim, role in listed[:_SHORTLIST]]


def rows_out_of_period(
    queries: Mapping[int, Query], layers: Sequence[Layer], audience: Audience | None
) -> dict[int, tuple[tuple[int, ...], ...]]:
    """For each query's position, each layer's rows that do not apply on its day."""
    now, dated = datetime.now(UTC), audience is not Audience.EDITOR
    days = {position: in_utc(query.time or now).date() for position, query in queries.items()}
    by_day = {
        day: tuple(layer.snapshot.out_of_period(day) if dated else () for layer in layers)
        for day in set(days.values())
    }
    return {position: by_day[day] for position, day in days.items()}


def _candidate(layer: Layer, wording: Wording, relevance: float, scores: dict[str, float]) -> Candidate:
    entry = wording.entry
    return Candidate(
        entry.id,
        entry.claim,
        wording.original,
        relevance,
        entry.revision,
        entry.correction,
        scores,
        entry.threshold,
        layer.shadow,
        fact_checks=entry.fact_checks,
        severity=entry.severity,
        tags=entry.tags,
        claim_language=wording.claim_language,
        wording_language=wording.language,
    )
