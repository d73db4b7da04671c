"""Sends an evaluation's items to a gateway in batches, a few at a time, and keeps the answers in order."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from claimsieve import calls, limits
from claimsieve.batching import in_order
from claimsieve.errors import error_for
from claimsieve.types import ClassifyOptions, Pair, Post, RetrievalMethod

T = TypeVar("T")
R = TypeVar("R")

# Gets what is being worked on, the items done and the items in all.
Progress = Callable[[str, int, int], None]

_ITEMS_A_CALL = 128
_CHARS_A_CALL = limits.BATCH_CHARS // 16
_CALLS_AT_ONCE = 3


@dataclass(frozen=True, slots=True)
class Asker:
    gateway: calls.GatewayService
    on_progress: Progress = lambda *_: None

    async def score_stance(self, pairs: Sequence[Pair], model: str) -> list[calls.ScoreStanceResponse]:
        def send(batch: tuple[Pair, ...]) -> Awaitable[calls.ScoreStanceResponse]:
            return self.gateway.score_stance(calls.ScoreStanceRequest(batch, model))

        return await self._ask("pairs", pairs, limits.pair_size, send)

    async def rank(
        self, texts: Sequence[str], bank: str, top_k: int, method: RetrievalMethod | None
    ) -> list[calls.RankResponse]:
        def send(batch: tuple[str, ...]) -> Awaitable[calls.RankResponse]:
            return self.gateway.rank(calls.RankRequest(batch, bank, top_k=top_k, retrieval_method=method))

        return await self._ask("posts", texts, len, send)

    async def classify(
        self, what: str, posts: Sequence[Post], options: ClassifyOptions
    ) -> list[calls.ClassifyResponse]:
        # The right claim must count even where other matches come before it.
        unlimited = replace(options, max_matches=limits.MATCHES)

        def send(batch: tuple[Post, ...]) -> Awaitable[calls.BatchClassifyResponse]:
            return self.gateway.batch_classify(calls.BatchClassifyRequest(batch, unlimited))

        batches = await self._ask(what, posts, limits.post_size, send)
        return [_response(result) for batch in batches for result in batch.results]

    async def _ask(
        self,
        what: str,
        items: Sequence[T],
        size: Callable[[T], int],
        send: Callable[[tuple[T, ...]], Awaitable[R]],
    ) -> list[R]:
        batches = list(_batches(items, size))

        async def sent() -> AsyncIterator[Awaitable[R]]:
            for batch in batches:
                yield send(batch)

        responses: list[R] = []
        done = 0
        self.on_progress(what, done, len(items))
        async for response in in_order(sent(), _CALLS_AT_ONCE):
            done += len(batches[len(responses)])
            responses.append(response)
            self.on_progress(what, done, len(items))
        return responses


def _batches(items: Sequence[T], size: Callable[[T], int]) -> Iterator[tuple[T, ...]]:
    start = characters = 0
    for end, item in enumerate(items, 1):
        characters += size(item)
        if end - start == _ITEMS_A_CALL or characters > _CHARS_A_CALL or end == len(items):
            yield tuple(items[start:end])
            start, characters = end, 0


def _response(result: calls.ClassifyResult) -> calls.ClassifyResponse:
    if result.response is None:
        assert result.error is not None
        raise error_for(result.error.code, f"post {result.id}: {result.error.message}")
    return result.response
