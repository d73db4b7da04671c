"""A report as tables that fit a terminal of 80 columns."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import astuple

from rich import box
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from claimsieve.types import Timings
from claimsieve_lab.load.report import Percentiles, Report, StepReport

_LATENCY = ("p50", "p95", "p99", "max")


def tables(report: Report) -> Iterator[RenderableType]:
    plan = report.plan

    def table(title: str, headings: Sequence[str], cells: Callable[[StepReport], Sequence[str]]) -> Table:
        shown = Table(
            title=title, title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False, padding=(0, 1, 0, 0)
        )
        shown.add_column("load", no_wrap=True)
        for heading in headings:
            shown.add_column(heading, justify="right", overflow="fold")
        for step in report.steps:
            shown.add_row(step.label, *map(Text, cells(step)))
        return shown

    goal = ["goal"] if plan.latency_goal_ms else []
    yield table("Posts a second, and latency in ms", ["offered", "achieved", *_LATENCY, *goal], _speed)
    yield table("Posts", ["sent", "unsent", "repeats", "verdicts", "errors"], _posts)
    yield table(
        "Mean time in the server, in ms",
        ["prepare", "retrieve", "stance", "total"],
        lambda step: _four(step.server_ms),
    )
    if plan.edits_per_second:
        yield table("Bank edits, and their latency in ms", ["made", *_LATENCY, "errors"], _edits)
    if plan.latency_goal_ms and (plan.rates or plan.find_rate):
        wanted = f"p{plan.percentile:g} within {plan.latency_goal_ms:,g} ms"
        found = f"{report.highest_rate:,.10g} posts/s" if report.highest_rate else "none of those tried"
        yield Text(f"Highest rate with {wanted}: {found}", "bold")


def _speed(step: StepReport) -> list[str]:
    cells = [_number(step.offered_rate), _number(step.achieved_rate), *_four(step.latency_ms)]
    return [*cells, step.goal.reason or "met"] if step.goal else cells


def _posts(step: StepReport) -> list[str]:
    counts = (f"{step.sent:,}", f"{step.dropped + step.missed:,}", f"{step.repeat_share:.0%}")
    return [*counts, _counts(step.verdicts), _counts(step.errors)]


def _edits(step: StepReport) -> list[str]:
    assert step.edits is not None
    return [f"{step.edits.made:,}", *_four(step.edits.latency_ms), _counts(step.edits.errors)]


def _four(times: Percentiles | Timings | None) -> list[str]:
    return [_number(value) for value in astuple(times)] if times else ["-"] * 4


def _number(value: float) -> str:
    return f"{value:,.{0 if value >= 1000 else 1}f}"


def _counts(counts: Mapping[str, int]) -> str:
    return "\n".join(f"{name} {count:,}" for name, count in counts.items()) or "none"
