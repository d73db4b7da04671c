"""RetrieverService's logic."""

import asyncio
from collections import defaultdict
from datetime import UTC, datetime

from claimsieve import calls, limits
from claimsieve.models.runtime import describe
from claimsieve.types import BankVersion, Ranking, RetrievalMethod
from claimsieve_retriever.bank.rules import normal_tags
from claimsieve_retriever.catalog import Catalog
from claimsieve_retriever.claim_vectors import ClaimVectors
from claimsieve_retriever.embedder import Embedder
from claimsieve_retriever.relevance import DEFAULT_BLEND
from claimsieve_retriever.search import Search

# Bounds the token vectors in memory: a passage's take up to 150 kB.
_QUERIES_AT_ONCE = 512


class Retriever:
    def __init__(self, embedder: Embedder, vectors: ClaimVectors, catalog: Catalog) -> None:
        self._embedder = embedder
        self._vectors = vectors
        self._catalog = catalog
        self._recipe = embedder.model.recipe

    async def retrieve(self, request: calls.RetrieveRequest) -> calls.RetrieveResponse:
        top_k = limits.match_count(request.top_k, "top_k")
        bank = await self._catalog.open(request.bank)
        snapshot = bank.snapshot
        selected = snapshot.select(normal_tags(request.tags), request.entry_ids)
        version = BankVersion(bank.name, snapshot.revision, snapshot.count_entries(selected), bank.starter)
        by_day = defaultdict(list)
        now = datetime.now(UTC)
        for position, query in enumerate(request.queries if version.size else ()):
            by_day[(query.time or now).astimezone(UTC).date()].append(position)
        by_exclusions: dict[tuple[int, ...], list[int]] = defaultdict(list)
        for day, positions in by_day.items():
            by_exclusions[snapshot.out_of_period(day)] += positions
        rankings = [Ranking(())] * len(request.queries)
        for excluded, positions in by_exclusions.items():
            allowed = selected.copy()
            allowed[list(excluded)] = False
            method, blend = (
                request.method or RetrievalMethod.HYBRID,
                self._recipe.manifest.blend or DEFAULT_BLEND,
            )
            search = Search(
                snapshot, allowed, method, top_k, request.relevant_only, blend, self._vectors.tokens
            )
            for start in range(0, len(positions), _QUERIES_AT_ONCE):
                part = positions[start : start + _QUERIES_AT_ONCE]
                found = await self._search(search, [request.queries[position].text for position in part])
                for position, ranking in zip(part, found, strict=True):
                    rankings[position] = ranking
        return calls.RetrieveResponse(tuple(rankings), version, self._recipe.label)

    async def list_models(self, request: calls.ListModelsRequest) -> calls.ListModelsResponse:
        return calls.ListModelsResponse((describe(self._recipe, self._embedder.model.target, default=True),))

    async def _search(self, search: Search, texts: list[str]) -> list[Ranking]:
        embeddings = await self._embedder.embed(texts)
        return await asyncio.to_thread(search.run, texts, embeddings)
