"""GatewayService as a server offers it: access, then a place in a queue, then the gateway itself."""

import time
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable, Sequence
from contextlib import aclosing
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from claimsieve import caller, calls, limits
from claimsieve.bulk import patiently
from claimsieve.errors import ResourceExhaustedError
from claimsieve.intake import Guarded
from claimsieve.types import ClassifyOptions
from claimsieve_gateway import cost, metrics
from claimsieve_gateway.access import Access
from claimsieve_gateway.admission import Gate
from claimsieve_gateway.gateway import classify_each
from claimsieve_gateway.settings import GatewaySettings
from claimsieve_gateway.tokens import Grant, Role
from claimsieve_gateway.waiting import ModelWait

T = TypeVar("T")

_CLASSIFY, _EDIT, _ANY_ROLE = (Role.CLASSIFY,), (Role.EDIT,), tuple(Role)
# A call with up to this many posts does not wait behind batches.
_SMALL_CALL = 4
_STREAMS = 256


class Front(Guarded):
    def __init__(self, gateway: calls.GatewayService, access: Access, settings: GatewaySettings) -> None:
        self._gateway = gateway
        self._access = access
        self._streams = 0
        self._model_wait = ModelWait(settings.model_wait_seconds, settings.queued_calls)
        few = max(settings.queued_calls // 8, 1)
        places = {"single": settings.queued_calls, "bulk": few, "backfill": few}
        self._gates = {queue: Gate(settings.running_posts, count) for queue, count in places.items()}
        for queue, gate in self._gates.items():
            metrics.RUNNING.labels(queue).set_function(partial(getattr, gate, "running"))
            metrics.WAITING.labels(queue).set_function(partial(getattr, gate, "waiting"))
        metrics.TOKENS_SOUND.set_function(lambda: access.tokens is None or access.tokens.reload())

    def admit(self, method: str) -> None:
        """The role that a call needs can depend on its options, so it is checked later."""
        self._access.allow(_ANY_ROLE)
        if method == "classify":
            self._gates["single"].refuse_if_shedding()

    async def classify(self, request: calls.ClassifyRequest) -> calls.ClassifyResponse:
        return await self._classify(request, streamed=False)

    async def batch_classify(self, request: calls.BatchClassifyRequest) -> calls.BatchClassifyResponse:
        grant = self._allow(request.options)
        call = partial(self._gateway.batch_classify, request)
        price = cost.of_posts(request.posts, request.options)
        response = await self._in_turn(call, grant, len(request.posts), price)
        metrics.record([result.response for result in response.results if result.response], request.options)
        return response

    async def stream_classify(
        self, request: AsyncIterable[calls.ClassifyRequest]
    ) -> AsyncIterator[calls.ClassifyResult]:
        self._access.allow(_CLASSIFY + _EDIT)
        if self._streams >= _STREAMS:
            raise ResourceExhaustedError(f"the server has {_STREAMS} streams open", 1.0)
        self._streams += 1
        try:
            results: Any = classify_each(
                request, lambda item: patiently(lambda: self._classify(item, streamed=True))
            )
            async with aclosing(results):
                async for result in results:
                    yield result
        finally:
            self._streams -= 1

    async def rank(self, request: calls.RankRequest) -> calls.RankResponse:
        grant = self._access.allow(_CLASSIFY, request.bank)
        price = cost.of_ranking(request.texts, request.retrieval_method)
        return await self._in_turn(partial(self._gateway.rank, request), grant, len(request.texts), price)

    async def score_stance(self, request: calls.ScoreStanceRequest) -> calls.ScoreStanceResponse:
        grant = self._access.allow(_CLASSIFY)
        return await self._for_texts(
            partial(self._gateway.score_stance, request), grant, list(map(limits.pair_size, request.pairs))
        )

    async def score_sentiment(self, request: calls.ScoreSentimentRequest) -> calls.ScoreSentimentResponse:
        grant = self._access.allow(_CLASSIFY)
        return await self._for_texts(
            partial(self._gateway.score_sentiment, request),
            grant,
            [len(query.text) + len(query.target) for query in request.queries],
        )

    async def embed(self, request: calls.EmbedRequest) -> calls.EmbedResponse:
        grant = self._access.allow(_CLASSIFY + _EDIT)
        return await self._for_texts(
            partial(self._gateway.embed, request), grant, list(map(len, request.texts))
        )

    async def check_claims(self, request: calls.CheckClaimsRequest) -> calls.CheckClaimsResponse:
        grant = self._access.allow(_EDIT, request.bank)
        return await self._in_turn(
            partial(self._gateway.check_claims, request),
            grant,
            len(request.claims),
            cost.of_claims(request.claims),
        )

    async def get_info(self, request: calls.GetInfoRequest) -> calls.GetInfoResponse:
        grant = self._access.allow(_ANY_ROLE)
        roles = tuple(str(role) for role in Role if grant.has(role))
        info = await self._gateway.get_info(request)
        return replace(
            info, caller=caller.current.get().name, roles=roles, posts_per_second=metrics.recent_rate()
        )

    def _allow(self, options: ClassifyOptions) -> Grant:
        banks = () if options.entries else (options.bank,)
        grant = self._access.allow(_EDIT if options.preview else _CLASSIFY, *banks)
        if options.backfill:
            caller.current.set(replace(caller.current.get(), backfill=True))
        return grant

    async def _classify(self, request: calls.ClassifyRequest, *, streamed: bool) -> calls.ClassifyResponse:
        grant = self._allow(request.options)
        call, price = partial(self._gateway.classify, request), cost.of_posts([request.post], request.options)
        response = await self._in_turn(call, grant, 1, price, streamed=streamed)
        metrics.record([response], request.options)
        return response

    async def _for_texts(self, call: Callable[[], Awaitable[T]], grant: Grant, sizes: Sequence[int]) -> T:
        return await self._in_turn(call, grant, len(sizes), cost.of_texts(sizes))

    async def _in_turn(
        self,
        call: Callable[[], Awaitable[T]],
        grant: Grant,
        items: int,
        price: float,
        *,
        streamed: bool = False,
    ) -> T:
        self._access.charge(grant, price)
        work, items = int(price), min(items, limits.BATCH_ITEMS)
        if small := items <= _SMALL_CALL and not streamed:
            # An article takes turns with others in the models, and must not shut them out here.
            work = min(work, 2 * _SMALL_CALL)
        queue = "backfill" if caller.current.get().backfill else "single" if small else "bulk"

        async def attempt() -> T:
            nonlocal items
            began = time.perf_counter()
            async with self._gates[queue].admitted(work, patient=streamed):
                metrics.STAGE_SECONDS["queue"].observe(time.perf_counter() - began)
                metrics.POSTS.labels(grant.name, queue).inc(items)
                # A call that waits for a model is admitted again, and must be counted once.
                items = 0
                return await call()

        return await self._model_wait.answer(attempt, streamed=streamed)
