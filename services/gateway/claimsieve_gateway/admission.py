"""A bounded queue in front of the pipeline, which absorbs a burst and sheds an overload.

About half a second's work runs at once, and the rest waits in order. A queue that overflows is no burst, and
would stay full and slow for as long as it lasts. So everyone in it is refused, and until a second has passed
with no refusal, nobody queues: a call either runs at once or is refused at once.
"""

import asyncio
import random
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from claimsieve.errors import ResourceExhaustedError

_WINDOW_SECONDS = 1.0
# So that one call's stance overlaps the next one's retrieval, however large they are.
_FEWEST_CALLS = 2


@dataclass(frozen=True, slots=True, eq=False)
class _Waiter:
    posts: int
    patient: bool
    turn: asyncio.Future[bool]


class Gate:
    def __init__(self, running_posts: int, queued_calls: int) -> None:
        self._least = running_posts
        self._places = queued_calls
        self._waiters: deque[_Waiter] = deque()
        self._impatient = 0
        self._calls = 0
        self.running = 0
        self._finished: deque[tuple[float, int]] = deque()
        self._finished_posts = 0
        self._shedding_until = 0.0

    @property
    def waiting(self) -> int:
        return len(self._waiters)

    def refuse_if_shedding(self) -> None:
        """Lets a call be refused before it is read, which costs an overloaded server less."""
        if time.monotonic() < self._shedding_until and (self._waiters or not self._has_room()):
            raise self._shed()

    @asynccontextmanager
    async def admitted(self, posts: int, *, patient: bool = False) -> AsyncIterator[None]:
        """A patient caller is never refused. It is for a stream, which is held back by not being read."""
        if not self._waiters and self._has_room():
            self._start(posts)
        else:
            await self._wait(_Waiter(posts, patient, asyncio.get_running_loop().create_future()))
        try:
            yield
            # Only answers count, or quick failures would pass for capacity.
            self._finished.append((time.monotonic(), posts))
            self._finished_posts += posts
        finally:
            self._end(posts)

    async def _wait(self, waiter: _Waiter) -> None:
        if not waiter.patient and (
            self._impatient >= self._places or time.monotonic() < self._shedding_until
        ):
            raise self._shed()
        self._waiters.append(waiter)
        self._impatient += not waiter.patient
        try:
            admitted = await waiter.turn
        except asyncio.CancelledError:
            if not waiter.turn.cancelled() and waiter.turn.result():
                self._end(waiter.posts)
            elif waiter in self._waiters:
                self._waiters.remove(waiter)
                self._impatient -= not waiter.patient
            raise
        if not admitted:
            raise _refusal()

    def _shed(self) -> ResourceExhaustedError:
        self._shedding_until = time.monotonic() + _WINDOW_SECONDS
        if self._impatient:
            for waiter in self._waiters:
                if not waiter.patient and not waiter.turn.done():
                    waiter.turn.set_result(False)
            self._waiters, self._impatient = deque(waiter for waiter in self._waiters if waiter.patient), 0
        return _refusal()

    def _has_room(self) -> bool:
        while self._finished and self._finished[0][0] < time.monotonic() - _WINDOW_SECONDS:
            self._finished_posts -= self._finished.popleft()[1]
        return self._calls < _FEWEST_CALLS or self.running < max(self._least, self._finished_posts / 2)

    def _start(self, posts: int) -> None:
        self._calls += 1
        self.running += posts

    def _end(self, posts: int) -> None:
        self._calls -= 1
        self.running -= posts
        while self._has_room() and self._waiters:
            waiter = self._waiters.popleft()
            self._impatient -= not waiter.patient
            if not waiter.turn.done():
                self._start(waiter.posts)
                waiter.turn.set_result(True)


def _refusal() -> ResourceExhaustedError:
    # Spread out, so that those who were refused together do not come back together.
    return ResourceExhaustedError("the server is overloaded", random.uniform(0.5, 1.5) * _WINDOW_SECONDS)
