"""Services in child processes, on Unix sockets in a folder that only this user can open."""

import asyncio
import gc
import sys
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from functools import partial
from typing import TypeVar

from claimsieve import calls
from claimsieve.credentials import Credentials
from claimsieve.errors import FailedPreconditionError
from claimsieve.rpc.listening import UNIX
from claimsieve.rpc.remote import Connection
from claimsieve.rpc.server import Server
from claimsieve.rpc.settings import ServerSettings
from claimsieve.settings import Device, Settings
from claimsieve_runtime import children, wiring

T = TypeVar("T")

Start = Callable[[AsyncExitStack], Awaitable[object]]
"""Builds the service in the child. It must be picklable."""


class WorkerSettings(Settings):
    shared_stance: bool | None = None
    """Whether workers share one process for the stance models. By default they do on a GPU."""


@asynccontextmanager
async def in_children(
    protocol: type, start: Start, count: int, threads: int
) -> AsyncIterator[list[children.Child]]:
    if sys.platform == "win32":
        raise FailedPreconditionError("workers need Unix sockets, which gRPC lacks on Windows")
    with tempfile.TemporaryDirectory(prefix="claimsieve-") as folder:
        work = [partial(_serve, f"{UNIX}{folder}/{number}", protocol, start) for number in range(count)]
        async with children.running(work, threads) as started:
            yield started


@asynccontextmanager
async def shared_stance(settings: WorkerSettings, start: Start) -> AsyncIterator[children.Child | None]:
    """Processes take turns on a GPU, each with small batches and a copy of the models. One does better."""
    if not await asyncio.to_thread(_shares_stance, settings):
        yield None
        return
    async with in_children(calls.StanceService, start, 1, settings.threads) as [child]:
        yield child


async def connect(stack: AsyncExitStack, address: str, protocol: Callable[..., T]) -> T:
    connection = Connection(address, retries=0, credentials=Credentials(), direct=True)
    return (await stack.enter_async_context(aclosing(connection))).service(protocol)


def worker_settings(device: str | None) -> WorkerSettings:
    return wiring.settings(WorkerSettings, device=device)


def _shares_stance(settings: WorkerSettings) -> bool:
    if settings.shared_stance is not None:
        return settings.shared_stance
    from claimsieve.models.device import choose_target

    return choose_target(settings).device is Device.CUDA


async def _serve(address: str, protocol: type, start: Start, ready: children.Ready) -> None:
    # Not from the environment, whose ports and certificates are meant for the public server.
    settings = ServerSettings.model_construct(drain_seconds=0, grace_seconds=0, connection_seconds=2_000_000)
    server = Server(address, 0, settings, inner=True)
    async with AsyncExitStack() as stack, server.serving({protocol: await start(stack)}):
        gc.freeze()
        ready(address)
        await asyncio.Future()
