"""Clients of a running gateway. They raise the errors in claimsieve.errors."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator, Sequence
from contextlib import closing, nullcontext
from dataclasses import replace
from typing import Self, Unpack

from claimsieve import calls, limits
from claimsieve.arguments import Options, Scope, as_options, as_post, check_many, is_missing
from claimsieve.bulk import Pace, sendable
from claimsieve.calls import ClassifyResponse, ClassifyResult, GetInfoResponse
from claimsieve.chunks import ChunkLimit, chunks
from claimsieve.classifying import classify_many, classify_many_async
from claimsieve.credentials import Credentials
from claimsieve.loop_thread import LoopThread
from claimsieve.results import Result
from claimsieve.rpc.remote import BlockingConnection, Connection
from claimsieve.types import (
    Overlap,
    Pair,
    Post,
    Ranking,
    SentimentQuery,
    SentimentResult,
    StanceResult,
)

DEFAULT_ADDRESS = "127.0.0.1:50051"


def _post(value: object) -> Post:
    """A missing value is not assessed. An empty string is a mistake, which the server reports."""
    return sendable(as_post(value)) if is_missing(value) else as_post(value)


def _batch_requests(posts: Iterable[object], options: Options) -> list[calls.BatchClassifyRequest]:
    """One request, unless the posts are over a server's limits. With no posts, one that it will refuse."""
    check_many(posts, "posts")
    limit = ChunkLimit(limits.BATCH_ITEMS, limits.BATCH_CHARS, limits.wire_size)
    batches = list(chunks(map(_post, posts), limit)) or [()]
    return [calls.BatchClassifyRequest(batch, as_options(options)) for batch in batches]


def _joined(responses: Iterable[calls.BatchClassifyResponse]) -> Sequence[ClassifyResult]:
    """An error names its post by its position among all the posts, as if they had gone in one call."""
    joined: list[ClassifyResult] = []
    for response in responses:
        for position, result in enumerate(response.results):
            if error := result.error:
                own, overall = f"posts[{position}]", f"posts[{len(joined)}]"
                message, field = (text.replace(own, overall, 1) for text in (error.message, error.field))
                result = replace(result, error=replace(error, message=message, field=field))
            joined.append(result)
    return tuple(joined)


def _feelings(texts: Iterable[str], target: str) -> calls.ScoreSentimentRequest:
    return calls.ScoreSentimentRequest(tuple(SentimentQuery(text, target) for text in texts))


class AsyncClient:
    """`timeout` is each call's deadline in seconds, its retries included. Streams have none.

    `credentials` come from the environment unless they are given.
    """

    def __init__(
        self,
        address: str = DEFAULT_ADDRESS,
        *,
        timeout: float | None = 60,
        retries: int = 3,
        credentials: Credentials | None = None,
    ) -> None:
        self._connection = Connection(address, timeout=timeout, retries=retries, credentials=credentials)
        self._gateway = self._connection.service(calls.GatewayService)
        self.bank = self._connection.service(calls.BankService)

    async def classify(self, post: object, **options: Unpack[Options]) -> ClassifyResponse:
        return await self._gateway.classify(calls.ClassifyRequest(_post(post), as_options(options)))

    async def classify_batch(
        self, posts: Iterable[object], **options: Unpack[Options]
    ) -> Sequence[ClassifyResult]:
        return _joined([await self._gateway.batch_classify(item) for item in _batch_requests(posts, options)])

    def classify_many(
        self,
        posts: Iterable[object] | AsyncIterable[object],
        ids: Iterable[object] | None = None,
        **options: Unpack[Options],
    ) -> AsyncIterator[Result]:
        """As `claimsieve.open` has it. `timeout` is the deadline of each batch."""
        return classify_many_async(self._gateway, posts, ids, as_options(options), Pace())

    def classify_stream(
        self, posts: AsyncIterable[object], **options: Unpack[Options]
    ) -> AsyncIterator[ClassifyResult]:
        chosen = as_options(options)
        return self._gateway.stream_classify(
            calls.ClassifyRequest(_post(post), chosen) async for post in posts
        )

    async def rank(self, texts: Iterable[str], top_k: int = 0, **scope: Unpack[Scope]) -> Sequence[Ranking]:
        return (await self._gateway.rank(calls.RankRequest(tuple(texts), top_k=top_k, **scope))).rankings

    async def score_stance(self, pairs: Iterable[Pair], stance_model: str = "") -> Sequence[StanceResult]:
        return (
            await self._gateway.score_stance(calls.ScoreStanceRequest(tuple(pairs), stance_model))
        ).results

    async def score_sentiment(self, texts: Iterable[str], target: str = "") -> Sequence[SentimentResult]:
        return (await self._gateway.score_sentiment(_feelings(texts, target))).results

    async def check_claims(self, claims: Iterable[str], bank: str = "") -> Sequence[Overlap]:
        return (await self._gateway.check_claims(calls.CheckClaimsRequest(tuple(claims), bank))).overlaps

    async def info(self) -> GetInfoResponse:
        return await self._gateway.get_info(calls.GetInfoRequest())

    async def close(self) -> None:
        await self._connection.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


class Client:
    """AsyncClient for blocking code. Threads may share one."""

    def __init__(
        self,
        address: str = DEFAULT_ADDRESS,
        *,
        timeout: float | None = 60,
        retries: int = 3,
        credentials: Credentials | None = None,
    ) -> None:
        self._connection = BlockingConnection(
            address, timeout=timeout, retries=retries, credentials=credentials
        )
        self._call = self._connection.call

    def classify(self, post: object, **options: Unpack[Options]) -> ClassifyResponse:
        return self._call(calls.ClassifyRequest(_post(post), as_options(options)), ClassifyResponse)

    def classify_batch(self, posts: Iterable[object], **options: Unpack[Options]) -> Sequence[ClassifyResult]:
        return _joined(
            self._call(item, calls.BatchClassifyResponse) for item in _batch_requests(posts, options)
        )

    def classify_many(
        self, posts: Iterable[object], ids: Iterable[object] | None = None, **options: Unpack[Options]
    ) -> Iterator[Result]:
        """As `claimsieve.open` has it. `timeout` is the deadline of each batch."""

        async def batch_classify(request: calls.BatchClassifyRequest) -> calls.BatchClassifyResponse:
            return await asyncio.to_thread(self._call, request, calls.BatchClassifyResponse)

        gateway: calls.BatchService = calls.BatchFunction(batch_classify)
        with closing(LoopThread(nullcontext(gateway))) as thread:
            yield from classify_many(thread, posts, ids, as_options(options), Pace())

    def rank(self, texts: Iterable[str], top_k: int = 0, **scope: Unpack[Scope]) -> Sequence[Ranking]:
        return self._call(calls.RankRequest(tuple(texts), top_k=top_k, **scope), calls.RankResponse).rankings

    def score_stance(self, pairs: Iterable[Pair], stance_model: str = "") -> Sequence[StanceResult]:
        return self._call(
            calls.ScoreStanceRequest(tuple(pairs), stance_model), calls.ScoreStanceResponse
        ).results

    def score_sentiment(self, texts: Iterable[str], target: str = "") -> Sequence[SentimentResult]:
        return self._call(_feelings(texts, target), calls.ScoreSentimentResponse).results

    def info(self) -> GetInfoResponse:
        return self._call(calls.GetInfoRequest(), GetInfoResponse)

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
