"""Cuts a source of items into batches, without reading far ahead.

If the source fails, the items that it gave before are yielded first.
"""

import asyncio
import threading
import time
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")

_REFILL_SECONDS = 0.002


@dataclass(frozen=True, slots=True)
class ChunkLimit(Generic[T]):
    """An item that is over the limit by itself gets a chunk of its own."""

    items: int
    characters: int
    size: Callable[[T], int]


@dataclass(frozen=True, slots=True)
class Piped(Generic[T]):
    """Items whose source may block, as a pipe does. They are read on a thread of their own."""

    items: Iterable[T]


def chunks(items: Iterable[T], limit: ChunkLimit[T], seconds: float | None = None) -> Iterator[tuple[T, ...]]:
    """With `seconds`, a chunk also ends once its source has been read for that long."""
    chunk: list[T] = []
    characters, began = 0, time.monotonic()
    try:
        for item in items:
            size = limit.size(item)
            if chunk and characters + size > limit.characters:
                yield tuple(chunk)
                chunk, characters, began = [], 0, time.monotonic()
            chunk.append(item)
            characters += size
            if len(chunk) == limit.items or (seconds is not None and time.monotonic() - began > seconds):
                yield tuple(chunk)
                chunk, characters, began = [], 0, time.monotonic()
    except Exception:
        if chunk:
            yield tuple(chunk)
        raise
    if chunk:
        yield tuple(chunk)


async def async_chunks(
    items: Iterable[T] | AsyncIterable[T] | Piped[T], limit: ChunkLimit[T]
) -> AsyncGenerator[tuple[T, ...], None]:
    """From a pipe or an async source, a chunk is whatever has arrived, so no item waits for the next."""
    if isinstance(items, Iterable):
        for chunk in chunks(items, limit):
            yield chunk
        return
    inbox: _Inbox[T] = _Inbox(2 * limit.items)
    stop = inbox.fill_on_thread(items.items) if isinstance(items, Piped) else inbox.fill(items)
    try:
        while arrived := await inbox.take(limit.items):
            for chunk in chunks(arrived, limit):
                yield chunk
            if len(arrived) < limit.items:
                # Lets the source catch up, so that the next chunk is not a single item.
                await asyncio.sleep(_REFILL_SECONDS)
    finally:
        stop()


class _Inbox(Generic[T]):
    """A bounded queue that takes no lock for an item, which would cost as much as reading a row."""

    def __init__(self, places: int) -> None:
        self._places = places
        self._items: deque[T] = deque()
        self._arrived = asyncio.Event()
        self._on_room: Callable[[], None] = lambda: None
        self._ended = False
        self._error: Exception | None = None

    async def take(self, most: int) -> list[T]:
        """Empty at the end."""
        while not (self._ended or self._items):
            await self._arrived.wait()
            self._arrived.clear()
        taken = [self._items.popleft() for _ in range(min(most, len(self._items)))]
        self._on_room()
        if self._error and not taken:
            raise self._error
        return taken

    def fill(self, items: AsyncIterable[T]) -> Callable[[], object]:
        """Returns the function that stops it."""
        room = asyncio.Event()
        self._on_room = room.set

        async def read() -> None:
            try:
                async for item in items:
                    self._items.append(item)
                    self._arrived.set()
                    while len(self._items) >= self._places:
                        await room.wait()
                        room.clear()
            except Exception as error:
                self._error = error
            finally:
                self._ended = True
                self._arrived.set()

        return asyncio.create_task(read()).cancel

    def fill_on_thread(self, items: Iterable[T]) -> Callable[[], object]:
        """Returns the function that stops it."""
        loop, room = asyncio.get_running_loop(), threading.Event()
        self._on_room = room.set

        def wake() -> None:
            # The loop is closed if the job has failed in the meantime.
            with suppress(RuntimeError):
                loop.call_soon_threadsafe(self._arrived.set)

        def read() -> None:
            try:
                for item in items:
                    self._items.append(item)
                    if len(self._items) == 1:
                        wake()
                    while len(self._items) >= self._places and not self._ended:
                        room.wait()
                        room.clear()
                    if self._ended:
                        return
            except Exception as error:
                self._error = error
            finally:
                self._ended = True
                wake()

        def stop() -> None:
            self._ended = True
            room.set()

        # A daemon, because a pipe that stays open would otherwise keep the program from exiting.
        threading.Thread(target=read, daemon=True).start()
        return stop
