"""The multilingual embedder, and the banks' indexes under it. Each is made when it is first needed."""

from dataclasses import dataclass
from functools import partial

from claimsieve.models.bridge import Bridge, models_of
from claimsieve.models.embedder import Embedder
from claimsieve.models.on_demand import OnDemand
from claimsieve.models.prepare import load_in_background
from claimsieve.models.recipe import Recipe
from claimsieve.models.runtime import describe
from claimsieve.types import ModelInfo
from claimsieve_retriever.claim_vectors import ClaimVectors
from claimsieve_retriever.index.bank_index import BankIndex
from claimsieve_retriever.searcher import Searcher
from claimsieve_retriever.settings import RetrieverSettings

# About half a second of embedding, which a server's call may wait for.
_SMALL_BANK_ROWS = 128


@dataclass(frozen=True, slots=True)
class _Loaded:
    searcher: Searcher
    vectors: ClaimVectors


class Multilingual:
    def __init__(self, settings: RetrieverSettings, *, wait: bool) -> None:
        """Without `wait`, a call that needs what is not ready gets NotReadyError at once."""
        self.recipe = settings.multilingual_recipe()
        self._bridge = Bridge.from_recipe(self.recipe)
        self._settings = settings
        self._wait = wait
        self._model: OnDemand[_Loaded] = OnDemand(f"The model {self.recipe.name}")

    def bridge_from(self, main: Recipe) -> Bridge | None:
        fits = self._bridge is not None and self._bridge.models == models_of(main, self.recipe)
        return self._bridge if fits else None

    async def searcher(self) -> Searcher:
        return (await self._loaded(self._wait)).searcher

    async def index(self, bank: BankIndex, *, stored: bool = True, wait: bool = False) -> BankIndex:
        """Entries that came with a request are not `stored`, and leave no vectors on disk."""
        wait = wait or self._wait
        loaded = await self._loaded(wait)
        if bank.multilingual.value is None:
            embedder = loaded.searcher.embedder
            vectors = loaded.vectors if stored else ClaimVectors(embedder, None, any_language=True)
            bank.multilingual.begin(partial(bank.reindexed, vectors))
        small = len(bank.active.wordings) + len(bank.unpublished.wordings) <= _SMALL_BANK_ROWS
        return await bank.multilingual.result(wait=wait or small or not stored)

    def describe(self) -> ModelInfo:
        loaded = self._model.value
        return describe(self.recipe, loaded.searcher.embedder.model.target if loaded else None, default=False)

    async def _loaded(self, wait: bool) -> _Loaded:
        self._model.begin(self._load)
        return await self._model.result(wait=wait)

    async def _load(self) -> _Loaded:
        settings = self._settings
        embedder = Embedder(await load_in_background(self.recipe, settings, low_priority=not self._wait))
        vectors = ClaimVectors(embedder, settings.home, any_language=True)
        return _Loaded(Searcher(embedder, settings.cache_size), vectors)
