"""RetrieverService's logic."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial

from claimsieve import calls, limits
from claimsieve.cache import AnswerCache
from claimsieve.models.runtime import describe
from claimsieve.types import BankVersion, Query, Ranking, RetrievalMethod
from claimsieve_retriever.bank.rules import normal_tags
from claimsieve_retriever.catalog import Catalog
from claimsieve_retriever.claim_vectors import ClaimVectors
from claimsieve_retriever.embedder import Embedder
from claimsieve_retriever.index.snapshot import Snapshot
from claimsieve_retriever.relevance import DEFAULT_BLEND
from claimsieve_retriever.search import Search

# Bounds the token vectors in memory: a passage's take up to 150 kB.
_QUERIES_AT_ONCE = 512
# Up to here a search takes a millisecond or two, of which handing it to a thread would be a good part.
_INLINE_QUERIES = 4
_INLINE_ROWS = 5_000


class Retriever:
    def __init__(
        self, embedder: Embedder, vectors: ClaimVectors, catalog: Catalog, cache_size: int = 0
    ) -> None:
        self._embedder = embedder
        self._vectors = vectors
        self._catalog = catalog
        self._recipe = embedder.model.recipe
        self._blend = self._recipe.manifest.blend or DEFAULT_BLEND
        self._cache: AnswerCache[Ranking] = AnswerCache(cache_size)

    async def retrieve(self, request: calls.RetrieveRequest) -> calls.RetrieveResponse:
        top_k = limits.match_count(request.top_k, "top_k")
        bank = await self._catalog.open(request.bank)
        snapshot = bank.snapshot
        selected = snapshot.select(normal_tags(request.tags), request.entry_ids)
        version = BankVersion(bank.name, snapshot.revision, snapshot.count_entries(selected), bank.starter)
        method = request.method or RetrievalMethod.HYBRID
        rankings = [Ranking(())] * len(request.queries)
        for excluded, positions in _by_excluded_rows(
            request.queries if version.size else (), snapshot
        ).items():
            allowed = selected
            if excluded:
                allowed = selected.copy()
                allowed[list(excluded)] = False
            search = partial(
                self._search,
                Search(
                    snapshot, allowed, method, top_k, request.relevant_only, self._blend, self._vectors.tokens
                ),
            )
            texts = [request.queries[position].text for position in positions]
            # A full ranking is large, and seldom asked for twice.
            if request.relevant_only:
                scope = (version, request.tags, request.entry_ids, excluded, method, top_k)
                found = await self._cache.answer(texts, scope, search)
            else:
                found = await search(texts)
            for position, ranking in zip(positions, found, strict=True):
                rankings[position] = ranking
        return calls.RetrieveResponse(tuple(rankings), version, self._recipe.label)

    async def list_models(self, request: calls.ListModelsRequest) -> calls.ListModelsResponse:
        return calls.ListModelsResponse((describe(self._recipe, self._embedder.model.target, default=True),))

    async def _search(self, search: Search, texts: Sequence[str]) -> Sequence[Ranking]:
        rankings = []
        for start in range(0, len(texts), _QUERIES_AT_ONCE):
            part = texts[start : start + _QUERIES_AT_ONCE]
            run = partial(search.run, part, await self._embedder.embed(part))
            quick = len(part) <= _INLINE_QUERIES and len(search.allowed) <= _INLINE_ROWS
            rankings += run() if quick else await asyncio.to_thread(run)
        return rankings


def _by_excluded_rows(queries: Sequence[Query], snapshot: Snapshot) -> dict[tuple[int, ...], list[int]]:
    """Groups the queries' positions by the rows that do not apply on their day."""
    by_day = defaultdict(list)
    now = datetime.now(UTC)
    for position, query in enumerate(queries):
        by_day[(query.time or now).astimezone(UTC).date()].append(position)
    groups: dict[tuple[int, ...], list[int]] = defaultdict(list)
    for day, positions in by_day.items():
        groups[snapshot.out_of_period(day)] += positions
    return groups
