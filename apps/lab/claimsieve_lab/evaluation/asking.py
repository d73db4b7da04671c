"""Sends an evaluation's items to a gateway in batches, a few at a time, and keeps the answers in order."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from claimsieve import calls, limits
from claimsieve.bulk import classify_all, in_batches
from claimsieve.types import ClassifyOptions, Pair, Post, RetrievalMethod, SentimentQuery

T = TypeVar("T")
R = TypeVar("R")

# Gets what is being worked on, the items done and the items in all.
Progress = Callable[[str, int, int], None]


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

        batches = await self._ask(
            what, posts, limits.post_size, lambda batch: classify_all(self.gateway, batch, unlimited)
        )
        return [response for batch in batches for response in batch]

    async def score_sentiment(
        self, queries: Sequence[SentimentQuery], model: str
    ) -> list[calls.ScoreSentimentResponse]:
        def send(batch: tuple[SentimentQuery, ...]) -> Awaitable[calls.ScoreSentimentResponse]:
            return self.gateway.score_sentiment(calls.ScoreSentimentRequest(batch, model))

        return await self._ask("posts", queries, lambda query: len(query.text), send)

    async def _ask(
        self,
        what: str,
        items: Sequence[T],
        size: Callable[[T], int],
        send: Callable[[tuple[T, ...]], Awaitable[R]],
    ) -> list[R]:
        responses: list[R] = []
        done = 0
        self.on_progress(what, done, len(items))
        async for batch, response in in_batches(items, size, send):
            done += len(batch)
            responses.append(response)
            self.on_progress(what, done, len(items))
        return responses
