"""Ranks a snapshot's entries for a query: a shortlist from the cheap indexes, then every measure on it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from claimsieve.models.recipe import Blend
from claimsieve.models.runtime import Floats
from claimsieve.text import terms
from claimsieve.types import Candidate, Ranking, RetrievalMethod
from claimsieve_retriever.embedder import Embedding, unit_rows
from claimsieve_retriever.index.bertscore import bertscore
from claimsieve_retriever.index.dense import Rows
from claimsieve_retriever.index.snapshot import Mask, Snapshot
from claimsieve_retriever.relevance import blended, squashed_bm25

# Rows taken from each index. BERTScore alone has no index of its own, so it looks much further.
_SHORTLIST = 16
# What can pass the cut-off is near the top of one of them.
_RELEVANT_SHORTLIST = 8
_BERTSCORE_SHORTLIST = 256
_DIGITS = 5


@dataclass(frozen=True, slots=True)
class Search:
    snapshot: Snapshot
    allowed: Mask
    method: RetrievalMethod
    top_k: int
    relevant_only: bool
    blend: Blend
    claim_tokens: Callable[[str], Floats]

    def run(self, texts: Sequence[str], embeddings: Sequence[Embedding]) -> list[Ranking]:
        if not self.allowed.any():
            return [Ranking(()) for _ in texts]
        depth = _BERTSCORE_SHORTLIST if self.method is RetrievalMethod.BERTSCORE else _SHORTLIST
        depth = max(_RELEVANT_SHORTLIST if self.relevant_only else depth, self.top_k)
        nearest = self._nearest(embeddings, depth)
        return [self._rank(*query, depth) for query in zip(texts, embeddings, nearest, strict=True)]

    def _nearest(self, embeddings: Sequence[Embedding], depth: int) -> list[Rows]:
        assert self.snapshot.dense is not None
        queries = np.array([embedding.vector for embedding in embeddings])
        return self.snapshot.dense.nearest(queries, depth, None if self.allowed.all() else self.allowed)

    def _rank(self, text: str, embedding: Embedding, nearest: Rows, depth: int) -> Ranking:
        assert self.snapshot.dense is not None
        if (
            self.relevant_only
            and self.snapshot.dense.vectors(nearest[:1])[0] @ embedding.vector < self.blend.dense_floor
        ):
            return Ranking(())
        # An entry with many variants must not crowd the others out of the shortlist.
        while (
            len(nearest) == depth
            and len({self.snapshot.wordings[row].entry.id for row in nearest}) < self.top_k
        ):
            depth *= 4
            [nearest] = self._nearest([embedding], depth)
        rows, measures = self._measure(text, embedding, nearest, depth)
        hybrid = blended(measures, self.blend)
        order = {
            RetrievalMethod.HYBRID: hybrid,
            RetrievalMethod.BM25: squashed_bm25(measures["bm25"]),
            RetrievalMethod.DENSE: measures["dense"],
            RetrievalMethod.BERTSCORE: measures["bertscore_f1"],
            RetrievalMethod.TFIDF: measures["tfidf"],
        }[self.method]
        # Only the blend is on an absolute scale, so it decides what is relevant for every method.
        relevance = hybrid if self.relevant_only else order.clip(0, 1)
        kept = np.flatnonzero(hybrid >= self.blend.cutoff) if self.relevant_only else np.arange(len(rows))
        wordings = [self.snapshot.wordings[row] for row in rows.tolist()]
        best: dict[str, Candidate] = {}
        for index in sorted(kept.tolist(), key=lambda index: (-order[index], wordings[index].entry.id)):
            wording = wordings[index]
            entry = wording.entry
            if entry.id not in best and len(best) < self.top_k:
                scores = {name: round(float(values[index]), _DIGITS) for name, values in measures.items()}
                level = float(f"{relevance[index]:.{_DIGITS}g}")
                best[entry.id] = Candidate(
                    entry.id, entry.claim, wording.original, level, entry.revision, entry.correction, scores
                )
        return Ranking(tuple(best.values()))

    def _measure(
        self, text: str, embedding: Embedding, nearest: Rows, depth: int
    ) -> tuple[Rows, dict[str, Floats]]:
        lexical, words = self.snapshot.lexical, terms(text)
        bm25, tfidf = lexical.bm25(words) / np.float32(lexical.rarest_idf), lexical.tfidf(words)
        rows = np.union1d(nearest, self._top(tfidf if self.method is RetrievalMethod.TFIDF else bm25, depth))
        claims = [self.claim_tokens(self.snapshot.wordings[row].cleaned) for row in rows]
        precision, recall, f1 = bertscore(unit_rows(embedding.tokens), claims)
        assert self.snapshot.dense is not None
        return rows, {
            "dense": self.snapshot.dense.vectors(rows) @ embedding.vector,
            "bm25": bm25[rows],
            "tfidf": tfidf[rows],
            "bertscore_precision": precision,
            "bertscore_recall": recall,
            "bertscore_f1": f1,
        }

    def _top(self, scores: Floats, count: int) -> Rows:
        rows = np.flatnonzero((scores > 0) & self.allowed)
        return rows if len(rows) <= count else rows[np.argpartition(-scores[rows], count)[:count]]
