"""RetrieverService's logic: opens one revision of a bank, and lets the languages choose the embedders.

The main embedder compares the queries and wordings that it reads. The multilingual one makes every other
comparison: the other queries with all wordings, and the main embedder's queries with the entries whose claim
it cannot read. So a variant in another language, or taken for one, costs an English post nothing.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial

from claimsieve import calls, limits
from claimsieve.bank_rules import normal_tags
from claimsieve.batching import gather, off_loop
from claimsieve.models.embedder import Embedder
from claimsieve.models.on_demand import NotReadyError
from claimsieve.models.runtime import describe
from claimsieve.text import SUPPORTED_LANGUAGES
from claimsieve.types import Audience, BankVersion, Caveat, Query, Ranking, Reason
from claimsieve_retriever.catalog import Catalog, FixedBank
from claimsieve_retriever.claim_vectors import ClaimVectors
from claimsieve_retriever.crossing import crossing
from claimsieve_retriever.index.bank_index import BankIndex, Layer, days_of, in_languages
from claimsieve_retriever.index.marks import Marks
from claimsieve_retriever.multilingual import Multilingual
from claimsieve_retriever.search import linked
from claimsieve_retriever.searcher import Searcher

Queries = Mapping[int, Query]

# A search sends the same entries with each of its batches.
_GIVEN_BANKS = 16
_NOTHING = Ranking(())


class Retriever:
    def __init__(
        self,
        embedder: Embedder,
        catalog: Catalog,
        cache_size: int = 0,
        multilingual: Multilingual | None = None,
    ) -> None:
        self._main = Searcher(embedder, cache_size)
        self._given = lru_cache(_GIVEN_BANKS)(
            lambda entries: FixedBank("request", entries, ClaimVectors(embedder, None))
        )
        self._catalog = catalog
        self._manifest = self._main.recipe.manifest
        self._other_languages = frozenset(SUPPORTED_LANGUAGES).difference(self._manifest.languages)
        self._multilingual = multilingual if self._other_languages else None

    async def retrieve(self, request: calls.RetrieveRequest) -> calls.RetrieveResponse:
        limits.match_count(request.top_k, "top_k")
        catalog = self._given(request.entries) if request.entries else self._catalog
        bank = await catalog.open(request.bank, request.min_revision)
        bank = bank.for_audience(request.audience, request.entry_ids)
        index = bank.index
        layers = _layers(request, index)
        queries = {
            at: query for at, query in enumerate(request.queries) if query.text or not request.relevant_only
        }
        read = {at: query for at, query in queries.items() if self._manifest.reads(query.languages)}
        unread = {at: query for at, query in queries.items() if at not in read}

        found = await self._main.rank(request, read, index, in_languages(layers, self._manifest.languages))
        caveats: list[Caveat] = []
        other_rows = self._foreign(layers)
        if (unread and layers) or (read and other_rows):
            try:
                more = await self._across_languages(request, index, read if other_rows else {}, unread)
                found |= {at: _merged(found.get(at, _NOTHING), ranking) for at, ranking in more.items()}
            except NotReadyError as error:
                # Shadow entries must not change an answer, even by being out of reach.
                missed = queries if any(not layer.shadow for layer in other_rows) else unread
                caveats = [error.caveat(position) for position in missed]

        rankings = _with_linked(request, layers, found)
        if index.marks.by_entry and request.audience is not Audience.EDITOR:
            rankings = await off_loop(
                lambda: list(map(partial(_without_ruled_out, index.marks), request.queries, rankings)),
                sum(len(query.text) for query in request.queries),
            )
        size = sum(layer.snapshot.count_entries(layer.allowed) for layer in layers if not layer.shadow)
        version = BankVersion(bank.name, index.revision, size, bank.starter, bank.stale_seconds)
        main = self._main.recipe.label
        other = self._multilingual.recipe.label if unread and self._multilingual else ""
        models = tuple(other if at in unread else main for at in range(len(rankings))) if other else ()
        return calls.RetrieveResponse(tuple(rankings), version, main, models, tuple(caveats))

    async def embed(self, request: calls.EmbedRequest) -> calls.EmbedResponse:
        if not (request.multilingual and self._multilingual):
            return await self._main.embed(request.texts)
        try:
            searcher = await self._multilingual.searcher()
        except NotReadyError as error:
            raise error.for_whole_call() from None
        return await searcher.embed(request.texts)

    async def list_models(self, request: calls.ListModelsRequest) -> calls.ListModelsResponse:
        main = describe(self._main.recipe, self._main.embedder.model.target, default=True)
        return calls.ListModelsResponse(
            (main, self._multilingual.describe()) if self._multilingual else (main,)
        )

    async def index_languages(self, index: BankIndex) -> None:
        """Waits for the multilingual index, if even a post that the main embedder reads would need it."""
        if self._multilingual and self._foreign(index.layers(Audience.TRAFFIC, (), ())):
            with suppress(NotReadyError):
                await self._multilingual.index(index, wait=True)

    def _foreign(self, layers: Sequence[Layer]) -> list[Layer]:
        """The wordings that the main embedder cannot read, of the entries whose claim it cannot read."""
        others = self._other_languages
        return in_languages(in_languages(layers, others, of_claim=True), others)

    async def _across_languages(
        self, request: calls.RetrieveRequest, bank: BankIndex, read: Queries, unread: Queries
    ) -> dict[int, Ranking]:
        if self._multilingual is None:
            raise NotReadyError(Reason.UNSUPPORTED_LANGUAGE, self._main.recipe.languages_message)
        recipe = self._multilingual.recipe
        if not recipe.manifest.reads(self._other_languages):
            raise NotReadyError(Reason.UNSUPPORTED_LANGUAGE, recipe.languages_message)
        index = await self._multilingual.index(bank, stored=not request.entries)
        searcher, layers = await self._multilingual.searcher(), _layers(request, index)
        gate, bridge = self._main.embedder.gate, self._multilingual.bridge_from(self._main.recipe)

        async def foreign(number: int, layer: Layer) -> dict[int, Ranking]:
            """Each layer alone, so that a shadow entry cannot let a post through to the active ones."""
            near = read
            if gate and bridge and request.relevant_only and not request.no_cutoff:
                choose = partial(crossing, read, gate, bridge, layer, index.marks)
                near = await off_loop(choose, sum(len(query.text) for query in read.values()))
            return await searcher.rank(request, near, index, [layer], (number, sorted(self._other_languages)))

        found, *by_layer = await gather(
            searcher.rank(request, unread, index, layers),
            *(foreign(number, layer) for number, layer in enumerate(self._foreign(layers) if read else ())),
        )
        for rankings in by_layer:
            found |= {at: _merged(found.get(at, _NOTHING), ranking) for at, ranking in rankings.items()}
        return found


def _layers(request: calls.RetrieveRequest, index: BankIndex) -> list[Layer]:
    """An entry in an unsupported language may be ranked, but must never go on to be judged."""
    layers = index.layers(request.audience, normal_tags(request.tags), request.entry_ids)
    return in_languages(layers, SUPPORTED_LANGUAGES) if request.relevant_only else layers


def _merged(main: Ranking, other: Ranking) -> Ranking:
    """An entry that both embedders found keeps the main one's wording, so a translation cannot hide it."""
    known = {(found.id, found.shadow): found for found in main.matches}
    for found in other.matches:
        own = known.setdefault((found.id, found.shadow), found)
        if found.relevance > own.relevance:
            known[found.id, found.shadow] = replace(own, relevance=found.relevance)
    return Ranking(tuple(known.values()))


def _with_linked(
    request: calls.RetrieveRequest, layers: Sequence[Layer], found: Mapping[int, Ranking]
) -> list[Ranking]:
    """A ranking for every query, in which the entries that list its page come first."""
    rankings = [found.get(position, _NOTHING) for position in range(len(request.queries))]
    links = {position: query for position, query in enumerate(request.queries) if query.page}
    days = days_of((query.time for query in links.values()), layers, request.audience)
    for (position, query), day in zip(links.items(), days, strict=True):
        listing = (entry for layer in layers for entry in linked(layer, query.page, day))
        rankings[position] = Ranking((*listing, *rankings[position].matches))
    return rankings


def _without_ruled_out(marks: Marks, query: Query, ranking: Ranking) -> Ranking:
    opening = query.opening or query.text
    return Ranking(tuple(found for found in ranking.matches if not marks.rules_out(found.id, opening)))
