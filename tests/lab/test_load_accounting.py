"""The load tester's arithmetic, with no server."""

import asyncio
import random
import time
from collections import Counter

import numpy as np
import pytest
from rich.console import Console

from claimsieve.errors import InvalidArgumentError
from claimsieve.types import BankVersion
from claimsieve.v1.gateway_pb2 import VERDICT_REFUTES, ClassifyResponse
from claimsieve_lab.load import generator
from claimsieve_lab.load.feed import Feed
from claimsieve_lab.load.latencies import Histogram
from claimsieve_lab.load.plan import Plan, Step
from claimsieve_lab.load.posts import Posts, read_feeds
from claimsieve_lab.load.report import Report
from claimsieve_lab.load.search import MOST_TRIES, next_rate
from claimsieve_lab.load.summary import summarise
from claimsieve_lab.load.tables import tables
from claimsieve_lab.load.tally import Tally

ANSWER = ClassifyResponse(verdict=VERDICT_REFUTES)
PLAN = Plan(input="", rates=(10,), latency_goal_ms=5_000)
STEP = Step(rate=10, seconds=10)


class Instant:
    async def send(self, requests):
        return [ANSWER] * len(requests)


async def generate(step, late_by=0.0):
    feed = Feed([b"post"], bytearray(1))
    run = generator.Generator(PLAN, 0, feed, [Instant()], step, time.perf_counter() - late_by).run()
    return summarise(PLAN, step, await asyncio.wait_for(run, 60), None)


def tally_of(latency_at, count=100, **counts):
    tally = Tally(sent=count, **counts)
    for planned in np.arange(count) / 10:
        tally.record([ANSWER], float(planned), float(planned + latency_at(planned)))
    return tally


def searched(limit, throughput):
    tried = {}
    while rate := next_rate(throughput, tried, least=1):
        tried[rate] = rate <= limit
    return tried


def test_merged_percentiles_agree_with_numpy():
    chance, halves = random.Random(1), (Histogram(), Histogram())
    values = [chance.lognormvariate(-4, 1) for _ in range(5_003)]
    for position, value in enumerate(values):
        halves[position % 2].add(value)
    for percent in (50, 95, 99, 99.9, 100):
        exact = np.percentile(values, percent, method="inverted_cdf")
        assert (halves[0] + halves[1]).percentile(percent) == pytest.approx(exact, rel=0.003)


async def test_latency_runs_from_the_planned_time_and_a_late_generator_says_so():
    step = await generate(Step(rate=100, seconds=0.1), late_by=0.3)
    assert step.answered == 10
    assert step.latency_ms.max >= 300
    assert step.generator.fell_behind


async def test_a_rate_beyond_the_generator_still_ends(monkeypatch):
    monkeypatch.setattr(generator, "_GRACE_SECONDS", 0)
    step = await generate(Step(rate=1e9, seconds=0.05))
    assert step.sent + step.dropped + step.missed == 50_000_000
    assert (step.generator.fell_behind, step.goal.reason) == (True, "unsent")


def test_the_rate_is_right_when_the_posts_run_out():
    step = summarise(PLAN, STEP, tally_of(lambda _: 0.01, count=25, ran_out=True), None)
    assert (step.seconds, step.achieved_rate, step.goal.reason) == (2.5, 10, "ran_out")


def test_a_backlog_lowers_the_achieved_rate():
    step = summarise(PLAN, STEP, tally_of(lambda planned: planned + 0.2), None)
    assert (step.offered_rate, step.achieved_rate) == (10, 5)


@pytest.mark.parametrize(
    ("tally", "reason"),
    [
        (tally_of(lambda _: 4), None),
        (tally_of(lambda _: 6), "latency"),
        (tally_of(lambda planned: planned / 5), "queueing"),
        (tally_of(lambda _: 1, dropped=1), "unsent"),
        (tally_of(lambda _: 1, errors=Counter(UNAVAILABLE=1)), "errors"),
        (Tally(ran_out=True), "ran_out"),
    ],
)
def test_the_goal(tally, reason):
    goal = summarise(PLAN, STEP, tally, None).goal
    assert (goal.met, goal.reason) == (reason is None, reason)


@pytest.mark.parametrize("limit", [40, 333, 700, 990, 9_000])
def test_the_search_comes_within_five_percent(limit):
    assert limit / 1.05 <= max(rate for rate, met in searched(limit, 1_000).items() if met) <= limit


@pytest.mark.parametrize(("limit", "throughput"), [(0, 1_000), (0, 2), (1e30, 1_000), (10, 0)])
def test_the_search_always_ends(limit, throughput):
    assert len(searched(limit, throughput)) <= MOST_TRIES


def test_a_process_with_more_calls_gets_more_posts(tmp_path):
    (tmp_path / "posts.txt").write_text("".join(f"post {number}\n" for number in range(30)))
    feeds, _ = read_feeds(Plan(input=tmp_path / "posts.txt", concurrency=3, processes=2))
    assert [len(feed.requests) for feed in feeds] == [20, 10]


def test_the_tables_fit_a_narrow_terminal():
    tally = tally_of(lambda _: 12.5)
    tally.errors["DEADLINE_EXCEEDED"] = 12_345
    steps = (summarise(PLAN, Step(12_500, 10), tally, None), summarise(PLAN, STEP, Tally(), None))
    report = Report(PLAN, BankVersion("default", 1, 1), {}, Posts(1, 0, 0), steps, None, (), False)
    console = Console(width=80, record=True)
    console.print(*tables(report))
    shown = console.export_text()
    for expected in ("12,500/s", "DEADLINE_EXCEEDED 12,345", "refutes 100", "none of those tried"):
        assert expected in shown


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"concurrency": 2, "rates": (5,)}, "only one of"),
        ({"find_rate": True}, "needs --latency-goal"),
        ({"batch_size": 8}, "needs --call batch"),
        ({"call": "batch", "batch_size": 1_001}, "--batch-size"),
        ({"rates": (5, 0)}, "--rate"),
        ({"rates": (float("nan"),)}, "--rate"),
        ({"duration": float("inf")}, "--duration"),
        ({"edits_per_second": -1}, "--edits-per-second"),
        ({"processes": 4, "connections": 2}, "one for each process"),
        ({"concurrency": 2, "connections": 4}, "one for each connection"),
    ],
)
def test_a_plan_that_cannot_be_run_is_refused(choices, message):
    with pytest.raises(InvalidArgumentError, match=message):
        Plan(input="", **choices)
