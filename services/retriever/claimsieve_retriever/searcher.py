"""Searches layers of a bank with one embedder: embeds the queries, ranks, and caches the rankings."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, compress
from typing import TypeVar

from claimsieve import calls, limits
from claimsieve.batching import on_thread
from claimsieve.cache import AnswerCache
from claimsieve.models.embedder import Embedder
from claimsieve.models.gate import Gate, GateText
from claimsieve.text import has_content, sentence_spans
from claimsieve.types import Candidate, Query, Ranking, RetrievalMethod
from claimsieve_retriever.index.bank_index import BankIndex, Layer, days_of
from claimsieve_retriever.places import CLEARLY_RELEVANT
from claimsieve_retriever.relevance import DEFAULT_BLEND
from claimsieve_retriever.search import Search
from claimsieve_retriever.shortlist import SearchText

Result = TypeVar("Result")

# Bounds the token vectors in memory: a passage's take up to 150 kB.
_QUERIES_AT_ONCE = 512
# Up to here a search takes a millisecond or two, of which handing it to a thread would be a good part.
_INLINE_QUERIES = 4
_INLINE_ROWS = 5_000


class Searcher:
    def __init__(self, embedder: Embedder, cache_size: int) -> None:
        self.embedder = embedder
        self.recipe = embedder.model.recipe
        self._blend = self.recipe.manifest.blend or DEFAULT_BLEND
        # A few words come near many entries by chance, so a sentence adds only the clearly relevant ones.
        self._sentence_blend = self._blend.model_copy(update={"cutoff": CLEARLY_RELEVANT})
        self._cache: AnswerCache[Ranking] = AnswerCache(cache_size)

    async def rank(
        self,
        request: calls.RetrieveRequest,
        queries: Mapping[int, Query],
        index: BankIndex,
        layers: Sequence[Layer],
        layers_key: object = None,
    ) -> dict[int, Ranking]:
        """By position. `layers_key` tells apart the different layers that one request and index can give."""
        top_k = limits.match_count(request.top_k, "top_k")
        method = request.method or RetrievalMethod.HYBRID
        blend = self._blend
        if request.no_cutoff:
            blend = blend.model_copy(update={"cutoff": 0, "dense_floor": -1})
        if not layers or not queries:
            return {}
        searches = [
            Search(layer, index.marks, method, top_k, request.relevant_only, blend) for layer in layers
        ]
        days = days_of((query.time for query in queries.values()), layers, request.audience)
        texts = [
            SearchText(query.text, query.languages, day)
            for query, day in zip(queries.values(), days, strict=True)
        ]
        # A full ranking is large, and seldom asked for twice.
        if request.relevant_only:
            gate = None if request.no_cutoff else self.embedder.gate
            choice = request.audience, request.no_cutoff, request.tags, request.entry_ids, method, top_k
            scope = index.serial, layers_key, choice
            found = await self._cache.answer(texts, scope, partial(self._by_sentence_too, searches, gate))
        else:
            found = await self._search(searches, None, texts)
        return dict(zip(queries, found, strict=True))

    async def embed(self, texts: Sequence[str]) -> calls.EmbedResponse:
        vectors = []
        for start in range(0, len(texts), _QUERIES_AT_ONCE):
            embeddings = await self.embedder.embed(texts[start : start + _QUERIES_AT_ONCE])
            vectors += [embedding.vector.astype("<f2").tobytes() for embedding in embeddings]
        return calls.EmbedResponse(
            b"".join(vectors),
            (1,) * len(vectors),
            self.recipe.label,
            languages=self.recipe.manifest.languages,
        )

    async def _by_sentence_too(
        self, searches: Sequence[Search], gate: Gate | None, texts: Sequence[SearchText]
    ) -> Sequence[Ranking]:
        """A text that is about one entry is searched again sentence by sentence, for a second claim."""
        rankings = await self._search(searches, gate, texts)
        split = [
            _sentences(text) if ranking.matches else [] for text, ranking in zip(texts, rankings, strict=True)
        ]
        narrow = [replace(search, blend=self._sentence_blend) for search in searches]
        found = iter(await self._search(narrow, gate, list(chain.from_iterable(split))))
        return [
            _joined(ranking, [next(found) for _ in sentences])
            for ranking, sentences in zip(rankings, split, strict=True)
        ]

    async def _search(
        self, searches: Sequence[Search], gate: Gate | None, texts: Sequence[SearchText]
    ) -> Sequence[Ranking]:
        rankings = []
        for start in range(0, len(texts), _QUERIES_AT_ONCE):
            part = texts[start : start + _QUERIES_AT_ONCE]
            gate_texts, passed = await _on_best_thread(
                partial(_gated, searches, gate, part), searches, len(part)
            )
            wanted = sorted(set(chain.from_iterable(passed)))
            found: list[list[Candidate]] = [[] for _ in part]
            if wanted:
                embeddings = await self.embedder.embed([part[at].text for at in wanted])
                posts = {
                    at: (part[at], one, gate_texts[at]) for at, one in zip(wanted, embeddings, strict=True)
                }
                for search, own in zip(searches, passed, strict=True):
                    run = partial(search.run, [posts[at] for at in own])
                    for at, candidates in zip(
                        own, await _on_best_thread(run, [search], len(own)), strict=True
                    ):
                        found[at] += candidates
            rankings += [Ranking(tuple(candidates)) for candidates in found]
        return rankings


async def _on_best_thread(work: Callable[[], Result], searches: Sequence[Search], texts: int) -> Result:
    quick = texts <= _INLINE_QUERIES and sum(len(search.layer.allowed) for search in searches) <= _INLINE_ROWS
    return work() if quick else await on_thread(work)


def _gated(
    searches: Sequence[Search], gate: Gate | None, texts: Sequence[SearchText]
) -> tuple[Sequence[GateText | None], list[Sequence[int]]]:
    """The texts as the gate reads them, and for each search the positions of those that pass.

    Each layer has a gate of its own, so that a shadow entry cannot let a post through to the active ones.
    """
    if gate is None:
        return [None] * len(texts), [range(len(texts))] * len(searches)
    read = gate.read_posts([text.text for text in texts])
    return read, [list(compress(range(len(texts)), search.passing(read))) for search in searches]


def _sentences(whole: SearchText) -> list[SearchText]:
    """Those that could hold a claim. Empty for a text of one sentence."""
    sentences = [whole._replace(text=whole.text[start:end]) for start, end in sentence_spans(whole.text)]
    return [sentence for sentence in sentences if has_content(sentence.text)] if len(sentences) > 1 else []


def _joined(whole: Ranking, by_sentence: Sequence[Ranking]) -> Ranking:
    """A shadow entry's match does not count towards searching the active entries by sentence."""
    best = {(candidate.id, candidate.shadow): candidate for candidate in whole.matches}
    matched_layers = {candidate.shadow for candidate in whole.matches}
    for candidate in (candidate for ranking in by_sentence for candidate in ranking.matches):
        key = candidate.id, candidate.shadow
        if known := best.get(key):
            best[key] = replace(known, relevance=max(known.relevance, candidate.relevance))
        elif candidate.shadow in matched_layers:
            best[key] = candidate
    return Ranking(tuple(best.values()))
