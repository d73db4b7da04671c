"""Each service's requests and responses, and the protocol that both it and its remote stand-in fill.

The classes mirror the messages of the same names in proto/claimsieve/v1.
"""

from collections.abc import AsyncIterable, AsyncIterator, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from claimsieve.types import (
    Bank,
    BankVersion,
    ClassifyOptions,
    Entry,
    ItemError,
    Match,
    ModelInfo,
    Pair,
    Post,
    Query,
    Ranking,
    Reason,
    RetrievalMethod,
    Score,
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


@dataclass(frozen=True, slots=True)
class ScoreStanceRequest:
    pairs: tuple[Pair, ...]
    stance_model: str = ""


@dataclass(frozen=True, slots=True)
class ScoreStanceResponse:
    results: tuple[StanceResult, ...]
    model: str


@dataclass(frozen=True, slots=True)
class GetInfoRequest:
    pass


@dataclass(frozen=True, slots=True)
class GetInfoResponse:
    version: str
    models: tuple[ModelInfo, ...]
    limits: Mapping[str, int]


class GatewayService(Protocol):
    async def classify(self, request: ClassifyRequest) -> ClassifyResponse: ...
    async def batch_classify(self, request: BatchClassifyRequest) -> BatchClassifyResponse: ...
    def stream_classify(self, request: AsyncIterable[ClassifyRequest]) -> AsyncIterator[ClassifyResult]: ...
    async def rank(self, request: RankRequest) -> RankResponse: ...
    async def score_stance(self, request: ScoreStanceRequest) -> ScoreStanceResponse: ...
    async def get_info(self, request: GetInfoRequest) -> GetInfoResponse: ...


@dataclass(frozen=True, slots=True)
class ListModelsRequest:
    pass


@dataclass(frozen=True, slots=True)
class ListModelsResponse:
    models: tuple[ModelInfo, ...]


@dataclass(frozen=True, slots=True)
class RetrieveRequest:
    queries: tuple[Query, ...]
    bank: str = ""
    tags: tuple[str, ...] = ()
    entry_ids: tuple[str, ...] = ()
    top_k: int = 0
    method: RetrievalMethod | None = None
    relevant_only: bool = False


@dataclass(frozen=True, slots=True)
class RetrieveResponse:
    rankings: tuple[Ranking, ...]
    bank: BankVersion
    model: str


class RetrieverService(Protocol):
    async def retrieve(self, request: RetrieveRequest) -> RetrieveResponse: ...
    async def list_models(self, request: ListModelsRequest) -> ListModelsResponse: ...


@dataclass(frozen=True, slots=True)
class ScoreRequest:
    pairs: tuple[Pair, ...]
    model: str = ""
    screened: bool = False


@dataclass(frozen=True, slots=True)
class ScoreResponse:
    scores: tuple[Score, ...]
    model: str
    thresholds: Mapping[str, float]


class StanceService(Protocol):
    async def score(self, request: ScoreRequest) -> ScoreResponse: ...
    async def list_models(self, request: ListModelsRequest) -> ListModelsResponse: ...


@dataclass(frozen=True, slots=True)
class CreateEntryRequest:
    entry: Entry
    bank: str = ""


@dataclass(frozen=True, slots=True)
class GetEntryRequest:
    id: str
    bank: str = ""


@dataclass(frozen=True, slots=True)
class ListEntriesRequest:
    bank: str = ""
    page_size: int = 0
    page_token: str = ""


@dataclass(frozen=True, slots=True)
class ListEntriesResponse:
    entries: tuple[Entry, ...]
    next_page_token: str


@dataclass(frozen=True, slots=True)
class FieldMask:
    paths: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class UpdateEntryRequest:
    entry: Entry
    update_mask: FieldMask = FieldMask()
    bank: str = ""


@dataclass(frozen=True, slots=True)
class DeleteEntryRequest:
    id: str
    bank: str = ""
    etag: str = ""


@dataclass(frozen=True, slots=True)
class DeleteEntryResponse:
    revision: int


@dataclass(frozen=True, slots=True)
class ImportEntriesRequest:
    entries: tuple[Entry, ...]
    bank: str = ""
    validate_only: bool = False


@dataclass(frozen=True, slots=True)
class ImportEntriesResponse:
    created: int
    updated: int
    unchanged: int
    revision: int


@dataclass(frozen=True, slots=True)
class ListBanksRequest:
    pass


@dataclass(frozen=True, slots=True)
class ListBanksResponse:
    banks: tuple[Bank, ...]


class BankService(Protocol):
    async def create_entry(self, request: CreateEntryRequest) -> Entry: ...
    async def get_entry(self, request: GetEntryRequest) -> Entry: ...
    async def list_entries(self, request: ListEntriesRequest) -> ListEntriesResponse: ...
    async def update_entry(self, request: UpdateEntryRequest) -> Entry: ...
    async def delete_entry(self, request: DeleteEntryRequest) -> DeleteEntryResponse: ...
    async def import_entries(self, request: ImportEntriesRequest) -> ImportEntriesResponse: ...
    async def list_banks(self, request: ListBanksRequest) -> ListBanksResponse: ...
