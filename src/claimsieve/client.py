"""Clients of a running gateway. They raise the errors in claimsieve.errors."""

from collections.abc import AsyncIterable, AsyncIterator, Iterable, Sequence
from typing import Self, TypedDict, Unpack

from claimsieve import calls
from claimsieve.calls import ClassifyResponse, ClassifyResult, GetInfoResponse
from claimsieve.credentials import Credentials
from claimsieve.rpc.remote import BlockingConnection, Connection
from claimsieve.types import (
    ClassifyOptions,
    Entry,
    OperatingPoint,
    Overlap,
    Pair,
    Post,
    Ranking,
    RetrievalMethod,
    SentimentQuery,
    SentimentResult,
    StanceResult,
)

DEFAULT_ADDRESS = "127.0.0.1:50051"


class Scope(TypedDict, total=False):
    bank: str
    tags: tuple[str, ...]
    entry_ids: tuple[str, ...]
    retrieval_method: RetrievalMethod


class Options(Scope, total=False):
    max_matches: int
    stance_model: str
    operating_point: OperatingPoint
    threshold: float
    min_revision: int
    preview: bool
    backfill: bool
    entries: tuple[Entry, ...]
    no_cutoff: bool
    signals: tuple[str, ...]


def _post(post: Post | str) -> Post:
    return Post(post) if isinstance(post, str) else post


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

    async def classify(self, post: Post | str, **options: Unpack[Options]) -> ClassifyResponse:
        return await self._gateway.classify(calls.ClassifyRequest(_post(post), ClassifyOptions(**options)))

    async def classify_batch(
        self, posts: Iterable[Post | str], **options: Unpack[Options]
    ) -> Sequence[ClassifyResult]:
        request = calls.BatchClassifyRequest(tuple(map(_post, posts)), ClassifyOptions(**options))
        return (await self._gateway.batch_classify(request)).results

    def classify_stream(
        self, posts: AsyncIterable[Post | str], **options: Unpack[Options]
    ) -> AsyncIterator[ClassifyResult]:
        chosen = ClassifyOptions(**options)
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

    def classify(self, post: Post | str, **options: Unpack[Options]) -> ClassifyResponse:
        return self._call(calls.ClassifyRequest(_post(post), ClassifyOptions(**options)), ClassifyResponse)

    def classify_batch(
        self, posts: Iterable[Post | str], **options: Unpack[Options]
    ) -> Sequence[ClassifyResult]:
        request = calls.BatchClassifyRequest(tuple(map(_post, posts)), ClassifyOptions(**options))
        return self._call(request, calls.BatchClassifyResponse).results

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
