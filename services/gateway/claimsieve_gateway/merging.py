"""Joins calls that arrive together into one, since a stage costs much less for each item of a batch.

A call never waits for company. It is joined by those that arrive in the same turn of the event loop, or, if
earlier groups are still running, before one of them ends.
"""

import asyncio
import contextvars
from collections.abc import Awaitable, Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar

from claimsieve import caller
from claimsieve.errors import NotFoundError, ResourceExhaustedError, UnavailableError

Key = TypeVar("Key", bound=Hashable)
Item = TypeVar("Item")
Result = TypeVar("Result")

_LARGEST_GROUP = 128
# Two, so that one group's Python work overlaps the other's time in a model.
_GROUPS_AT_ONCE = 2
# The longest that a group waits for earlier ones, which may be stuck on a replica that has gone.
_HOLD_SECONDS = 0.02
# No one item causes these, and trying each alone would only add to the load.
_COMMON_ERRORS = (NotFoundError, ResourceExhaustedError, UnavailableError)


class _SplitError(Exception):
    """The group failed in a way that may be one item's fault."""


@dataclass(slots=True)
class _Member(Generic[Item, Result]):
    item: Item
    who: caller.Caller
    answer: asyncio.Future[Result]


@dataclass(slots=True)
class _Group(Generic[Item, Result]):
    task: asyncio.Task[None] = field(init=False)
    members: list[_Member[Item, Result]] = field(default_factory=list)
    waiting: int = 0


class Merger(Generic[Key, Item, Result]):
    """`run` gets items that have one key and one priority, and returns a result for each."""

    def __init__(self, run: Callable[[Sequence[Item], Key], Awaitable[Sequence[Result]]]) -> None:
        self._run = run
        self._open: dict[tuple[Key, bool], _Group[Item, Result]] = {}
        self._running: dict[tuple[Key, bool], set[asyncio.Task[None]]] = {}

    async def submit(self, item: Item, key: Key) -> Result:
        """A caller that is cancelled leaves at once. Its group is cancelled when the last one has left."""
        who = caller.current.get()
        lane = key, who.backfill
        if (group := self._open.get(lane)) is None or len(group.members) == _LARGEST_GROUP:
            group = self._open[lane] = _Group()
            group.task = asyncio.create_task(self._work(lane, group), context=contextvars.Context())
        member: _Member[Item, Result] = _Member(item, who, asyncio.get_running_loop().create_future())
        group.members.append(member)
        group.waiting += 1
        try:
            return await member.answer
        except _SplitError:
            pass
        finally:
            group.waiting -= 1
            if not group.waiting:
                self._close(lane, group)
                group.task.cancel()
        [result] = await self._run([item], key)
        return result

    async def _work(self, lane: tuple[Key, bool], group: _Group[Item, Result]) -> None:
        if len(earlier := self._running.get(lane, ())) >= _GROUPS_AT_ONCE:
            await asyncio.wait(set(earlier), timeout=_HOLD_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        self._close(lane, group)
        members = [member for member in group.members if not member.answer.done()]
        running = self._running.setdefault(lane, set())
        running.add(group.task)
        try:
            await self._answer(members, lane[0])
        finally:
            running.remove(group.task)
            if not running:
                del self._running[lane]
            for member in members:
                member.answer.cancel()

    async def _answer(self, members: Sequence[_Member[Item, Result]], key: Key) -> None:
        if not members:
            return
        deadlines = [member.who.deadline for member in members]
        latest = None if None in deadlines else max(filter(None, deadlines), default=None)
        # The inner service's log and trace can name only one request, which is the first.
        caller.current.set(replace(members[0].who, deadline=latest))
        try:
            results = await self._run([member.item for member in members], key)
        except Exception as error:
            shared = len(members) == 1 or isinstance(error, _COMMON_ERRORS)
            for member in members:
                if not member.answer.done():
                    member.answer.set_exception(error if shared else _SplitError())
            return
        for member, result in zip(members, results, strict=True):
            if not member.answer.done():
                member.answer.set_result(result)

    def _close(self, lane: tuple[Key, bool], group: _Group[Item, Result]) -> None:
        if self._open.get(lane) is group:
            del self._open[lane]
