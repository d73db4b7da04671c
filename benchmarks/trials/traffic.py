"""Steady calls in the background, each kept with its outcome."""

import asyncio
import itertools
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass

from claimsieve import ClaimsieveError


@dataclass(frozen=True, slots=True)
class Call:
    post: str
    began: float
    seconds: float
    outcome: str
    """The verdict, or the name of the status in capitals."""

    @property
    def failed(self) -> bool:
        return self.outcome.isupper()


@asynccontextmanager
async def traffic(
    classify: Callable[[str], Awaitable], posts: Sequence[str], rate: float
) -> AsyncIterator[list[Call]]:
    """An open loop: calls start on time, however slow the answers. The list is complete after the block."""
    made: list[Call] = []
    stop = asyncio.Event()

    async def one(post: str) -> None:
        began = time.perf_counter()
        try:
            outcome = str((await classify(post)).verdict)
        except ClaimsieveError as error:
            outcome = error.code
        made.append(Call(post, began, time.perf_counter() - began, outcome))

    async def run() -> None:
        start = time.perf_counter()
        async with asyncio.TaskGroup() as calls:
            for number, post in enumerate(itertools.cycle(posts)):
                await asyncio.sleep(start + number / rate - time.perf_counter())
                if stop.is_set():
                    return
                calls.create_task(one(post))

    running = asyncio.create_task(run())
    try:
        yield made
    finally:
        stop.set()
        await running
