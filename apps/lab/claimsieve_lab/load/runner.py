"""Runs a plan from start to end. Progress is logged."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import nullcontext

from claimsieve.calls import ClassifyResponse
from claimsieve.client import Client
from claimsieve_lab.load import pool
from claimsieve_lab.load.caveats import caveats, rates_tried
from claimsieve_lab.load.edits import check_editable, editing
from claimsieve_lab.load.plan import Plan, Step
from claimsieve_lab.load.posts import read_feeds
from claimsieve_lab.load.report import Report, StepReport
from claimsieve_lab.load.search import next_rate
from claimsieve_lab.load.summary import summarise

log = logging.getLogger(__name__)

PROBE = "A load test is about to begin."
# A search tries no rate so low that a step would have fewer calls than this.
_FEWEST_CALLS = 5


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, after everything was cleaned up. The report has the steps that were complete."""

    def __init__(self, report: Report) -> None:
        super().__init__()
        self.report = report


def run(plan: Plan) -> Report:
    """Blocks until the test ends. Raises a ClaimsieveError if it cannot start; failed posts are counted."""
    feeds, posts = read_feeds(plan)
    probe = _probe(plan)
    if plan.edits_per_second:
        check_editable(probe.bank)
    log.info("Sending %s posts to %s, bank %r.", f"{posts.usable:,}", plan.server, probe.bank.name)
    steps: list[StepReport] = []

    def report(interrupted: bool) -> Report:
        highest = max((rate for rate, met in rates_tried(steps).items() if met), default=None)
        warnings = tuple(caveats(plan, probe.bank, posts, steps))
        return Report(plan, probe.bank, probe.models, posts, tuple(steps), highest, warnings, interrupted)

    try:
        with pool.started(plan, feeds) as workers:
            feeds.clear()  # The workers have their own copies.
            if plan.warm_up:
                log.info("Warming up for %g s.", plan.warm_up)
                workers.run(Step(plan.rates[0] if plan.rates else None, plan.warm_up, warm_up=True))
            for rate in _rates(plan, steps):
                steps.append(_measure(plan, workers, Step(rate, plan.duration), probe.bank.name))
                if steps[-1].ran_out:
                    break
    except KeyboardInterrupt:
        raise Interrupted(report(interrupted=True)) from None
    return report(interrupted=False)


def _probe(plan: Plan) -> ClassifyResponse:
    """Finds a wrong address, bank or model before any load is sent, and learns which bank answers."""
    with Client(plan.server, timeout=plan.timeout, retries=0) as client:
        return client.classify(PROBE, bank=plan.bank_name, stance_model=plan.model)


def _rates(plan: Plan, done: Sequence[StepReport]) -> Iterator[float | None]:
    """None is a closed loop. The caller adds to `done` before it asks for the next."""
    yield from plan.rates or (None,)
    least = _FEWEST_CALLS * plan.posts_per_call / plan.duration
    while plan.find_rate and (rate := next_rate(done[0].achieved_rate, rates_tried(done), least)):
        yield rate


def _measure(plan: Plan, workers: pool.Pool, step: Step, bank: str) -> StepReport:
    load = f"{step.rate:,.10g} posts/s" if step.rate else f"{plan.closed_loop_calls:,} at once"
    log.info("Offering %s for %g s.", load, step.seconds)
    with editing(plan, bank) if plan.edits_per_second else nullcontext() as edits:
        tally = workers.run(step)
    result = summarise(plan, step, tally, edits)
    latency = f", p99 {result.latency_ms.p99:,.1f} ms" if result.latency_ms else ""
    failed = result.sent - result.answered
    log.info("  %s posts/s answered%s, %s failed.", f"{result.achieved_rate:,.1f}", latency, f"{failed:,}")
    return result
