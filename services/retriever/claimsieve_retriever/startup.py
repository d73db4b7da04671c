"""Builds a retriever from its settings."""

import asyncio
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from claimsieve.models import recipe
from claimsieve.models.prepare import load
from claimsieve.types import Entry
from claimsieve_retriever.catalog import Catalog, FixedBank, StoredBanks
from claimsieve_retriever.claim_vectors import ClaimVectors
from claimsieve_retriever.embedder import Embedder
from claimsieve_retriever.retriever import Retriever
from claimsieve_retriever.settings import RetrieverSettings

if TYPE_CHECKING:
    from claimsieve_retriever.bank.store import BankStore


async def over_store(settings: RetrieverSettings, store: "BankStore", *, allow_starter: bool) -> Retriever:
    return await _start(settings, lambda vectors: StoredBanks(store, vectors, allow_starter=allow_starter))


async def over_entries(settings: RetrieverSettings, name: str, entries: Sequence[Entry]) -> Retriever:
    return await _start(settings, lambda vectors: FixedBank(name, entries, vectors))


async def _start(settings: RetrieverSettings, catalog: Callable[[ClaimVectors], Catalog]) -> Retriever:
    chosen = recipe.find(settings.embedder, settings.home, "embedder")
    embedder = Embedder(await asyncio.to_thread(load, chosen, settings))
    vectors = ClaimVectors(embedder, settings.home)
    return Retriever(embedder, vectors, catalog(vectors), settings.cache_size)
