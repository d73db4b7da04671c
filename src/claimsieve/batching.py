"""Lets many callers share a model's batches.

Items are grouped by padded length. Bulk calls take turns, so each delays a small call by one batch.
A caller that is cancelled has its waiting items dropped. Backfill has a queue and threads of its own.
"""

import asyncio
from collections import deque
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Generic, TypeVar

from claimsieve import background, caller
from claimsieve.errors import ResourceExhaustedError

Item = TypeVar("Item")
Result = TypeVar("Result")

_INLINE_CHARS = 4_000
# One post's worth of items, which finishes soonest one batch at a time on all the cores.
_FEW = 6
# Well over what a gateway lets through, so this stops only those that get past one.
_WAITING_ITEMS = 50_000
_RETRY_SECONDS = 1.0


@dataclass(frozen=True, slots=True)
class BatchPolicy:
    token_budget: int
    """The most that rows times width may come to. A longer item runs alone."""
    step: int
    """Lengths are rounded up to a multiple of this."""
    mix_widths: bool
    """Whether shorter items may be padded further to fill a batch."""
    lanes: int = 1
    """How many batches may run at once when there is a backlog."""

    def width(self, length: int) -> int:
        return max(-(-length // self.step), 1) * self.step


@dataclass(slots=True)
class _Call(Generic[Item, Result]):
    items: Sequence[Item]
    waiting: dict[int, list[int]]
    """Positions of the items not yet in a batch, by width."""
    results: dict[int, Result]
    done: asyncio.Future[None]


class Batcher(Generic[Item, Result]):
    """`run` gets a batch and its width, on one of the batcher's threads, and returns a result an item."""

    def __init__(self, run: Callable[[list[Item], int], Sequence[Result]], policy: BatchPolicy) -> None:
        self._live = _Queue(run, policy, ThreadPoolExecutor(policy.lanes, "batcher"))
        self._backfill = _Queue(run, policy, background.idle_threads(policy.lanes), behind=self._live)

    async def submit(self, items: Sequence[Item], lengths: Sequence[int]) -> list[Result]:
        queue = self._backfill if caller.current.get().backfill else self._live
        return await queue.submit(items, lengths) if items else []


class _Queue(Generic[Item, Result]):
    def __init__(
        self,
        run: Callable[[list[Item], int], Sequence[Result]],
        policy: BatchPolicy,
        threads: ThreadPoolExecutor,
        behind: "_Queue[Item, Result] | None" = None,
    ) -> None:
        self._run = run
        self._policy = policy
        self._threads = threads
        self._behind = behind
        self._calls: deque[_Call[Item, Result]] = deque()
        self._workers: list[asyncio.Task[None]] = []
        self._items = 0

    async def submit(self, items: Sequence[Item], lengths: Sequence[int]) -> list[Result]:
        if self._items >= _WAITING_ITEMS:
            raise ResourceExhaustedError("the model's queue is full", _RETRY_SECONDS)
        call: _Call[Item, Result] = _Call(items, {}, {}, asyncio.get_running_loop().create_future())
        for position, length in enumerate(lengths):
            call.waiting.setdefault(self._policy.width(length), []).append(position)
        self._calls.append(call)
        self._workers = [worker for worker in self._workers if not worker.done()]
        backlog = len(items) + len(self._calls) > _FEW
        while len(self._workers) < (self._policy.lanes if backlog else 1):
            self._workers.append(asyncio.create_task(self._work()))
        self._items += len(items)
        try:
            await call.done
        finally:
            self._items -= len(items)
        return [call.results[position] for position in range(len(items))]

    async def _work(self) -> None:
        loop = asyncio.get_running_loop()
        while self._drop_finished():
            if self._behind and (live := [worker for worker in self._behind._workers if not worker.done()]):
                await asyncio.wait(live)
                continue
            batch, width = self._take()
            items = [call.items[position] for call, position in batch]
            try:
                results = await loop.run_in_executor(self._threads, self._run, items, width)
            except Exception as error:
                for call, _ in batch:
                    if not call.done.done():
                        call.done.set_exception(error)
                continue
            for (call, position), result in zip(batch, results, strict=True):
                call.results[position] = result
                if len(call.results) == len(call.items) and not call.done.done():
                    call.done.set_result(None)

    def _drop_finished(self) -> bool:
        self._calls = deque(call for call in self._calls if call.waiting and not call.done.done())
        return bool(self._calls)

    def _take(self) -> tuple[list[tuple[_Call[Item, Result], int]], int]:
        width = max(self._calls[0].waiting)
        rows = max(self._policy.token_budget // width, 1)
        widths = range(width, 0, -self._policy.step) if self._policy.mix_widths else (width,)
        batch: list[tuple[_Call[Item, Result], int]] = []
        for candidate in widths:
            for call in self._calls:
                positions = call.waiting.get(candidate)
                while positions and len(batch) < rows:
                    batch.append((call, positions.pop()))
                if positions == []:
                    del call.waiting[candidate]
            if len(batch) == rows:
                break
        # A small call keeps its place until it is done, rather than queue anew for each of its widths.
        if len(self._calls[0].items) > _FEW:
            self._calls.rotate(-1)
        return batch, width


async def off_loop(work: Callable[[], Result], characters: int) -> Result:
    """Runs text processing on a thread, unless it is so short that the hand-over would cost more."""
    return work() if characters <= _INLINE_CHARS else await on_thread(work)


async def on_thread(work: Callable[[], Result]) -> Result:
    threads = background.idle_thread() if caller.current.get().backfill else None
    return await asyncio.get_running_loop().run_in_executor(threads, work)


async def gather(*work: Awaitable[Result]) -> list[Result]:
    """asyncio.gather, except that one failure cancels the rest."""
    if len(work) == 1:
        return [await work[0]]
    tasks = [asyncio.ensure_future(item) for item in work]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()


async def in_order(work: AsyncIterable[Awaitable[Result]], window: int) -> AsyncIterator[Result]:
    """Runs up to `window` jobs at once and yields their results in order, reading no further ahead."""
    started: asyncio.Queue[asyncio.Future[Result] | None] = asyncio.Queue()
    room = asyncio.Semaphore(window)

    async def feed() -> None:
        try:
            await room.acquire()
            async for job in work:
                started.put_nowait(asyncio.ensure_future(job))
                await room.acquire()
        finally:
            started.put_nowait(None)

    feeder = asyncio.create_task(feed())
    try:
        while (task := await started.get()) is not None:
            yield await task
            room.release()
        await feeder
    finally:
        feeder.cancel()
        while not started.empty():
            if (task := started.get_nowait()) is not None and not task.cancel() and not task.cancelled():
                task.exception()  # Read, so that asyncio does not log it as lost.
