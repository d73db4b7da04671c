"""The public calls."""

from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from claimsieve.calls.inner import EmbedRequest, EmbedResponse
from claimsieve.types import (
    BankVersion,
    Caveat,
    ClassifyOptions,
    ItemError,
    Match,
    ModelInfo,
    Overlap,
    Pair,
    Post,
    Ranking,
    Reason,
    RetrievalMethod,
    SentimentQuery,
    SentimentResult,
    Signal,
    StanceResult,
    Timings,
    Verdict,
)


@dataclass(frozen=True, slots=True)
class ClassifyRequest:
    post: Post
    options: ClassifyOptions = field(default_factory=ClassifyOptions)


@dataclass(frozen=True, slots=True)
class ClassifyResponse:
    id: str
    verdict: Verdict
    score: float | None
    matches: tuple[Match, ...]
    reason: Reason | None
    bank: BankVersion
    models: Mapping[str, str]
    threshold: float
    timings: Timings
    shadow_matches: tuple[Match, ...] = ()
    signals: Mapping[str, Signal] = field(default_factory=dict)
    language: str = ""
    message: str = ""
    author: str = ""


@dataclass(frozen=True, slots=True)
class ClassifyResult:
    id: str
    response: ClassifyResponse | None = None
    error: ItemError | None = None


@dataclass(frozen=True, slots=True)
class BatchClassifyRequest:
    posts: tuple[Post, ...]
    options: ClassifyOptions = field(default_factory=ClassifyOptions)


@dataclass(frozen=True, slots=True)
class BatchClassifyResponse:
    results: tuple[ClassifyResult, ...]


@dataclass(frozen=True, slots=True)
class RankRequest:
    texts: tuple[str, ...]
    bank: str = ""
    tags: tuple[str, ...] = ()
    entry_ids: tuple[str, ...] = ()
    top_k: int = 0
    retrieval_method: RetrievalMethod | None = None


@dataclass(frozen=True, slots=True)
class RankResponse:
    rankings: tuple[Ranking, ...]
    bank: BankVersion
    model: str
    caveats: tuple[Caveat, ...] = ()


@dataclass(frozen=True, slots=True)
class ScoreStanceRequest:
    pairs: tuple[Pair, ...]
    stance_model: str = ""


@dataclass(frozen=True, slots=True)
class ScoreStanceResponse:
    results: tuple[StanceResult, ...]
    model: str
    caveats: tuple[Caveat, ...] = ()


@dataclass(frozen=True, slots=True)
class ScoreSentimentRequest:
    queries: tuple[SentimentQuery, ...]
    model: str = ""


@dataclass(frozen=True, slots=True)
class ScoreSentimentResponse:
    results: tuple[SentimentResult, ...]
    model: str
    caveats: tuple[Caveat, ...] = ()


@dataclass(frozen=True, slots=True)
class CheckClaimsRequest:
    claims: tuple[str, ...]
    bank: str = ""
    min_revision: int = 0


@dataclass(frozen=True, slots=True)
class CheckClaimsResponse:
    overlaps: tuple[Overlap, ...]
    caveats: tuple[Caveat, ...] = ()


@dataclass(frozen=True, slots=True)
class GetInfoRequest:
    pass


@dataclass(frozen=True, slots=True)
class GetInfoResponse:
    version: str
    models: tuple[ModelInfo, ...]
    limits: Mapping[str, int]
    caller: str = ""
    roles: tuple[str, ...] = ()
    posts_per_second: float = 0.0


class BatchService(Protocol):
    """The part of GatewayService that a bulk job needs."""

    async def batch_classify(self, request: BatchClassifyRequest) -> BatchClassifyResponse: ...


class BatchFunction:
    """A function as a BatchService."""

    def __init__(self, call: Callable[[BatchClassifyRequest], Awaitable[BatchClassifyResponse]]) -> None:
        self._call = call

    async def batch_classify(self, request: BatchClassifyRequest) -> BatchClassifyResponse:
        return await self._call(request)


class GatewayService(Protocol):
    async def classify(self, request: ClassifyRequest) -> ClassifyResponse: ...
    async def batch_classify(self, request: BatchClassifyRequest) -> BatchClassifyResponse: ...
    def stream_classify(self, request: AsyncIterable[ClassifyRequest]) -> AsyncIterator[ClassifyResult]: ...
    async def rank(self, request: RankRequest) -> RankResponse: ...
    async def score_stance(self, request: ScoreStanceRequest) -> ScoreStanceResponse: ...
    async def score_sentiment(self, request: ScoreSentimentRequest) -> ScoreSentimentResponse: ...
    async def embed(self, request: EmbedRequest) -> EmbedResponse: ...
    async def check_claims(self, request: CheckClaimsRequest) -> CheckClaimsResponse: ...
    async def get_info(self, request: GetInfoRequest) -> GetInfoResponse: ...
