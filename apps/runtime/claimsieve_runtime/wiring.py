"""Wires the services together, in this process or over gRPC."""

import asyncio
import getpass
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import TYPE_CHECKING, Any, TypeVar

from claimsieve import caller, calls
from claimsieve.batching import gather
from claimsieve.errors import InvalidArgumentError
from claimsieve_runtime.bank_files import BankFile

if TYPE_CHECKING:
    from pydantic_settings import BaseSettings

T = TypeVar("T")
S = TypeVar("S", bound="BaseSettings")


class Service(StrEnum):
    GATEWAY = auto()
    RETRIEVER = auto()
    STANCE = auto()


def settings(kind: type[S], **flags: Any) -> S:
    """Flags that were given win over the environment."""
    from pydantic import ValidationError

    try:
        return kind(**{name: value for name, value in flags.items() if value not in (None, "")})
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0])
        raise InvalidArgumentError(
            problem["msg"], f"--{name.replace('_', '-')}" if flags.get(name) else f"CLAIMSIEVE_{name.upper()}"
        ) from None


@dataclass(frozen=True, slots=True)
class Services:
    gateway: calls.GatewayService
    banks: calls.BankService | None
    """None over a bank file, where edits would never be used."""


async def start_retriever(
    device: str | None,
    bank: BankFile | None,
    *,
    allow_starter: bool,
    embedder: str = "",
    wait_for_models: bool = True,
) -> tuple[calls.RetrieverService, calls.BankService | None]:
    from claimsieve_retriever import startup
    from claimsieve_retriever.settings import RetrieverSettings

    chosen = settings(RetrieverSettings, device=device, embedder=embedder)
    if bank:
        return await startup.over_entries(
            chosen, bank.name, bank.entries, wait_for_models=wait_for_models
        ), None
    return await startup.over_store(chosen, allow_starter=allow_starter, wait_for_models=wait_for_models)


async def start_stance(device: str | None, model: str, *, serving: bool = False) -> calls.StanceService:
    """A server's `model` is only its default. A command's is the only one that judges, as in a request."""
    from claimsieve_stance.scorer import Scorer
    from claimsieve_stance.settings import StanceSettings

    chosen = settings(StanceSettings, device=device, stance_model=model)
    scorer = Scorer(chosen, wait_for_models=not serving, default_only=bool(model) and not serving)
    await scorer.start()
    return scorer


UNUSED: Any = object()
"""Stands in for the stage that a one-stage command does not load."""


async def local_services(
    device: str | None = None,
    bank: BankFile | None = None,
    model: str = "",
    *,
    retriever: bool = True,
    stance: calls.StanceService | bool = True,
    embedder: str = "",
) -> Services:
    """`stance` says whether to load the stance models, or is a service to use instead."""
    from claimsieve.text import warm_up
    from claimsieve_gateway.gateway import Gateway

    starting: list[Any] = [
        start_stance(device, model) if stance is True else asyncio.sleep(0, stance or UNUSED),
        start_retriever(device, bank, allow_starter=True, embedder=embedder)
        if retriever
        else asyncio.sleep(0, (UNUSED, None)),
        asyncio.to_thread(warm_up),
    ]
    scorer, (searcher, banks), _ = await gather(*starting)
    return Services(Gateway(searcher, scorer), banks)


def remote(server: str, protocol: Callable[..., T]) -> AbstractAsyncContextManager[T]:
    from claimsieve.rpc.remote import connected

    return connected(server, protocol)


@asynccontextmanager
async def open_gateway(
    server: str | None,
    device: str | None,
    bank: BankFile | None = None,
    model: str = "",
    **stages: Any,
) -> AsyncIterator[calls.GatewayService]:
    if server is None:
        yield (await local_services(device, bank, model, **stages)).gateway
    elif bank:
        raise InvalidArgumentError(
            "a server cannot read it; store it there with `bank import --server`", "--bank"
        )
    elif device or stages.get("embedder"):
        raise InvalidArgumentError("a server has chosen its own", "--device" if device else "--embedder")
    else:
        async with remote(server, calls.GatewayService) as gateway:
            yield gateway


def open_for_batches(
    server: str | None, device: str | None, bank: BankFile | None, model: str = "", workers: int = 1
) -> AbstractAsyncContextManager[calls.BatchService]:
    if workers == 1:
        return open_gateway(server, device, bank, model)
    if server:
        raise InvalidArgumentError("a server has chosen its own", "--workers")
    from claimsieve_runtime.pool import open_pool

    return open_pool(workers, device, bank, model)


def user_name() -> str:
    # A container's user may have no name.
    with suppress(KeyError, OSError):
        return getpass.getuser()
    return ""


@asynccontextmanager
async def open_banks(server: str | None) -> AsyncIterator[calls.BankService]:
    caller.current.set(caller.Caller(user_name()))
    if server is None:
        from claimsieve_retriever.bank.editor import BankEditor
        from claimsieve_retriever.bank.store import BankStore
        from claimsieve_retriever.settings import RetrieverSettings

        chosen = settings(RetrieverSettings)
        yield BankEditor(BankStore(chosen.home, chosen.database_url.get_secret_value()))
    else:
        async with remote(server, calls.BankService) as banks:
            yield banks
