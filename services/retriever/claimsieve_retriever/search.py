"""Ranks a snapshot's entries for a batch of texts: a shortlist from the indexes, then its measures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from claimsieve.models.embedder import Embedding
from claimsieve.models.gate import GateText
from claimsieve.models.recipe import Blend
from claimsieve.models.runtime import Floats
from claimsieve.types import Candidate, RetrievalMethod
from claimsieve_retriever.index.bank_index import Layer
from claimsieve_retriever.index.dense import Rows
from claimsieve_retriever.index.marks import Marks
from claimsieve_retriever.index.snapshot import Wording
from claimsieve_retriever.places import CLEARLY_RELEVANT, choose
from claimsieve_retriever.relevance import order_score, own_relevance, squashed_bm25
from claimsieve_retriever.shortlist import Comparison, SearchText

# Rows taken from each index. BERTScore alone has no index of its own, so it looks much further.
_SHORTLIST = 16
_BERTSCORE_SHORTLIST = 256
# Deep enough for the entries that can be judged, with their variants and near copies.
_RELEVANT_SHORTLIST = 32
_RELEVANT_BY_WORDS = 8
# A row among the nearest `_SHORTLIST`, or one that shares words, is measured even this far under the floor.
_MARGIN = 0.1
# Against so many rows nearly every post passes the gate, so it is asked only about those that are found.
_ALL_PASS_FROM = 10_000
_DIGITS = 5


@dataclass(frozen=True, slots=True)
class Search:
    layer: Layer
    marks: Marks
    method: RetrievalMethod
    top_k: int
    relevant_only: bool
    blend: Blend

    def passing(self, posts: Sequence[GateText]) -> list[bool]:
        """Whether each post may be near one of the layer's wordings or marked examples."""
        layer, index = self.layer, self.layer.snapshot.gate_index
        if index is None or np.count_nonzero(layer.allowed) >= _ALL_PASS_FROM:
            return [True] * len(posts)
        return [
            near or any(layer.claim(entry_id, layer.allowed) for entry_id in self.marks.may_be_like(post))
            for post, near in zip(posts, index.passing(posts, layer.allowed), strict=True)
        ]

    def run(self, posts: Sequence[tuple[SearchText, Embedding, GateText | None]]) -> list[list[Candidate]]:
        if not posts:
            return []
        dense = self.layer.snapshot.dense
        assert dense is not None
        depth = _BERTSCORE_SHORTLIST if self.method is RetrievalMethod.BERTSCORE else _SHORTLIST
        depth = max(_RELEVANT_SHORTLIST if self.relevant_only else depth, self.top_k)
        by_day = {day: self.layer.allowed_on(day) for day in {text.day for text, _, _ in posts}}
        comparisons = (Comparison(self.layer, by_day[post[0].day], *post) for post in posts)
        vectors = np.array([embedding.vector for _, embedding, _ in posts])
        nearest = dense.nearest_each(vectors, depth, [by_day[text.day] for text, _, _ in posts])
        rank = self._relevant if self.relevant_only else self._ranked
        return [
            self._with_examples(rank(comparison, rows, depth) if len(rows) else [], comparison)
            for comparison, rows in zip(comparisons, nearest, strict=True)
        ]

    def _ranked(self, comparison: Comparison, nearest: Rows, depth: int) -> list[Candidate]:
        """The `top_k` entries however far they are, each with all its measures."""
        nearest, depth = self._with_enough_entries(comparison, nearest, depth)
        rows = np.union1d(nearest, comparison.by_words(depth, tfidf=self.method is RetrievalMethod.TFIDF))
        measures = {**comparison.embedding_measures(rows), **comparison.word_measures(rows)}
        order = self._order(measures)
        hybrid = self.method is RetrievalMethod.HYBRID
        relevance = own_relevance(measures, self.blend) if hybrid else order.clip(0, 1)
        ranked = self._best_first(rows, order)
        # In a plain ranking no entry shows more relevance than one above it.
        relevance[ranked] = np.minimum.accumulate(relevance[ranked])
        return [
            _candidate(
                self.layer,
                self.layer.snapshot.wordings[rows[at]],
                relevance[at],
                {name: round(float(values[at]), _DIGITS) for name, values in measures.items()},
            )
            for at, *_ in self._by_entry(rows, ranked)[: self.top_k]
        ]

    def _relevant(self, comparison: Comparison, nearest: Rows, depth: int) -> list[Candidate]:
        """The entries to judge. Only the blend has an absolute scale, so it decides for every method."""
        if comparison.cosines(nearest[:1])[0] < self.blend.dense_floor:
            return []
        rows = self._near_enough(comparison, nearest, depth)
        measures = comparison.embedding_measures(rows)
        relevance = own_relevance(measures, self.blend)
        kept = relevance >= self.blend.cutoff
        # A post that the gate let through for one entry must not get weak matches with all the others.
        weak = kept & (relevance < CLEARLY_RELEVANT)
        kept[weak] = comparison.admitted(rows[weak])
        rows, relevance = rows[kept], relevance[kept]
        ranked = list(range(len(rows)))
        if len(rows) > 1:
            measures = {name: values[kept] for name, values in measures.items()}
            ranked = self._best_first(rows, self._order({**measures, **comparison.word_measures(rows)}))
        entries, snapshot, levels = self._by_entry(rows, ranked), self.layer.snapshot, relevance.tolist()
        highest = [max(levels[at] for at in own) for own in entries]
        chosen = choose(highest, lambda entry: snapshot.lexical.terms_of(rows[entries[entry][0]]), self.top_k)
        best = (entries[entry][0] for entry in chosen)
        return [_candidate(self.layer, snapshot.wordings[rows[at]], levels[at], {}) for at in best]

    def _near_enough(self, comparison: Comparison, nearest: Rows, depth: int) -> Rows:
        """The rows that are worth a BERTScore, in ascending order."""
        floor = self.blend.dense_floor - _MARGIN
        # If the last row is under the floor, so is every row that a deeper or a lexical search could add.
        if len(nearest) < depth or comparison.cosines(nearest[-1:])[0] < floor:
            rows = np.sort(nearest)
            return rows[comparison.cosines(rows) >= floor]
        nearest, deeper = self._with_enough_entries(comparison, nearest, depth)
        by_words = comparison.by_words(_RELEVANT_BY_WORDS, tfidf=self.method is RetrievalMethod.TFIDF)
        first = np.concatenate([nearest[: max(deeper - depth + _SHORTLIST, self.top_k)], by_words])
        rows = np.union1d(nearest, by_words)
        return rows[comparison.cosines(rows) >= np.where(np.isin(rows, first), floor, self.blend.dense_floor)]

    def _with_enough_entries(self, comparison: Comparison, nearest: Rows, depth: int) -> tuple[Rows, int]:
        """An entry with many variants must not crowd the others out of the shortlist."""
        snapshot = self.layer.snapshot
        assert snapshot.dense is not None
        while len(nearest) == depth and len(self._by_entry(nearest, range(depth))) < self.top_k:
            depth *= 4
            [nearest] = snapshot.dense.nearest(comparison.embedding.vector[None], depth, comparison.allowed)
        return nearest, depth

    def _order(self, measures: Mapping[str, Floats]) -> Floats:
        if self.method is RetrievalMethod.HYBRID:
            return order_score(measures, self.blend)
        if self.method is RetrievalMethod.BM25:
            return squashed_bm25(measures["bm25"])
        return measures["bertscore_f1" if self.method is RetrievalMethod.BERTSCORE else self.method.value]

    def _best_first(self, rows: Rows, order: Floats) -> list[int]:
        """Positions in `rows`. Ties go by id, so that the order of a bank's edits does not matter."""
        wordings = self.layer.snapshot.wordings
        ranked: list[int] = np.lexsort(([wordings[row].entry.id for row in rows.tolist()], -order)).tolist()
        return ranked

    def _by_entry(self, rows: Rows, positions: Sequence[int]) -> list[list[int]]:
        """The positions of each entry's rows. Entries and their rows keep the order of `positions`."""
        wordings, listed = self.layer.snapshot.wordings, rows.tolist()
        grouped: dict[str, list[int]] = {}
        for at in positions:
            grouped.setdefault(wordings[listed[at]].entry.id, []).append(at)
        return list(grouped.values())

    def _with_examples(self, ranked: list[Candidate], comparison: Comparison) -> list[Candidate]:
        """An entry is at least as relevant as the post is like its nearest example."""
        counted = self.relevant_only or self.method is RetrievalMethod.HYBRID
        if not counted or not (likenesses := self.marks.like(comparison.embedding.vector)):
            return ranked
        found = {candidate.id: candidate for candidate in ranked}
        for like in likenesses:
            if claim := self.layer.claim(like.entry_id, comparison.allowed):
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


def linked(layer: Layer, page: str, day: int | None) -> list[Candidate]:
    """The entries that list a page."""
    listed = layer.snapshot.rows_by_page.get(page)
    if not listed:
        return []
    allowed, wordings = layer.allowed_on(day), layer.snapshot.wordings
    found = [(wordings[row], role) for row, role in listed if allowed[row]][:_SHORTLIST]
    return [replace(_candidate(layer, claim, 1.0, {}), page_role=role) for claim, role in found]


def _candidate(layer: Layer, wording: Wording, relevance: float, scores: dict[str, float]) -> Candidate:
    entry = wording.entry
    return Candidate(
        entry.id,
        entry.claim,
        wording.original,
        float(f"{relevance:.{_DIGITS}g}"),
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
