"""Sends one process's part of a step, in a closed or an open loop."""

import asyncio
import time
from collections.abc import Sequence

from claimsieve_lab.load.feed import Feed
from claimsieve_lab.load.plan import Plan, Step
from claimsieve_lab.load.senders import Sender
from claimsieve_lab.load.tally import Tally

# How long after a step's end a late generator may go on catching up.
_GRACE_SECONDS = 1
# The most overdue calls that are started between two turns of the event loop.
_BURST = 32
# When nothing may be repeated, the warm-up must leave most of the posts for the steps.
_WARM_UP_SHARE = 0.1


class Generator:
    """`start` is on the clock of time.perf_counter, which all of a machine's processes share."""

    def __init__(
        self, plan: Plan, process: int, feed: Feed, senders: Sequence[Sender], step: Step, start: float
    ) -> None:
        self._plan = plan
        self._process = process
        self._feed = feed
        self._senders = senders
        self._step = step
        self._start = start
        self._tally = Tally()
        self._in_flight = 0

    async def run(self) -> Tally:
        """Returns once every call has been answered or has timed out."""
        feed, tally = self._feed, self._tally
        if not self._plan.repeat:
            feed.limit = int(len(feed.requests) * (_WARM_UP_SHARE if self._step.warm_up else 1))
        await asyncio.sleep(-self._now())
        taken, repeats = feed.taken, feed.repeats
        began, cpu = time.perf_counter(), time.process_time()
        async with asyncio.TaskGroup() as calls:
            if self._step.rate is None:
                for lane in range(self._plan.share(self._plan.closed_loop_calls, self._process)):
                    calls.create_task(self._closed_loop(self._senders[lane % len(self._senders)]))
            else:
                await self._open_loop(self._step.rate, calls)
        tally.sent, tally.repeats = feed.taken - taken, feed.repeats - repeats
        tally.cpu_share = (time.process_time() - cpu) / (time.perf_counter() - began)
        return tally

    def _now(self) -> float:
        return time.perf_counter() - self._start

    async def _closed_loop(self, sender: Sender) -> None:
        while (now := self._now()) < self._step.seconds:
            if self._feed.empty:
                self._tally.ran_out = True
                break
            outcomes = await sender.send(self._feed.take(self._plan.posts_per_call))
            self._tally.record(outcomes, now, self._now())
        self._tally.sending_ended = min(now, self._step.seconds)

    async def _open_loop(self, rate: float, calls: asyncio.TaskGroup) -> None:
        plan, tally, size = self._plan, self._tally, self._plan.posts_per_call
        most_in_flight = plan.share(plan.max_in_flight, self._process)
        # The processes take turns, so that together they send evenly and not in bursts.
        turns = range(self._process, self._step.calls(size), plan.processes)
        for done, turn in enumerate(turns):
            if self._feed.empty:
                tally.ran_out = True
                return
            planned = turn * size / rate
            # Yields even when late, or no answer would be read until the generator had caught up.
            if (early := planned - self._now()) > 0 or done % _BURST == 0:
                await asyncio.sleep(early)
            if self._now() > self._step.seconds + _GRACE_SECONDS:
                tally.missed = (len(turns) - done) * size
                return
            if self._in_flight >= most_in_flight:
                tally.dropped += size
                tally.lags.add(self._now() - planned)
                continue
            self._in_flight += 1
            sender = self._senders[done % len(self._senders)]
            calls.create_task(self._planned_call(sender, self._feed.take(size), planned))

    async def _planned_call(self, sender: Sender, requests: Sequence[bytes], planned: float) -> None:
        self._tally.lags.add(self._now() - planned)
        outcomes = await sender.send(requests)
        self._in_flight -= 1
        self._tally.record(outcomes, planned, self._now())
