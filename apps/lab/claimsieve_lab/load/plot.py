"""Draws a report's throughput, latency and time by stage, with the steps in order of rate."""

from collections.abc import Sequence
from math import nan
from pathlib import Path
from typing import TYPE_CHECKING

from claimsieve_lab.load.report import Report, StepReport

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SUFFIXES = (".png", ".svg")


def draw(report: Report, path: Path) -> None:
    # Slow to import. A bare Figure needs no display, and leaves the caller's pyplot state alone.
    from matplotlib.figure import Figure

    plan = report.plan
    steps = sorted(report.steps, key=lambda step: (step.concurrency is not None, step.offered_rate))
    figure = Figure(figsize=(14, 4.8), dpi=110, layout="constrained")
    title = f"{plan.server}, {plan.call} calls"
    if report.highest_rate:
        title += f": {report.highest_rate:,.10g} posts/s meets the goal"
    figure.suptitle(title)
    throughput, latency, stages = panels = [figure.add_subplot(1, 3, column) for column in (1, 2, 3)]
    _throughput(throughput, steps)
    _latency(latency, steps)
    _stages(stages, steps)
    if goal := plan.latency_goal_ms:
        latency.axhline(goal, color="black", linestyle="--", linewidth=1, label=f"p{plan.percentile:g} goal")
    for axes in panels:
        axes.set_xticks(range(len(steps)), [step.label for step in steps], rotation=40, ha="right")
        axes.set_xlim(-0.7, len(steps) - 0.3)
        axes.set_axisbelow(True)
        axes.grid(axis="y", alpha=0.3)
        axes.legend(fontsize="small", loc="upper center", bbox_to_anchor=(0.5, -0.22), ncols=5, frameon=False)
    figure.savefig(path)


def _throughput(axes: "Axes", steps: Sequence[StepReport]) -> None:
    places = range(len(steps))
    axes.bar(places, [step.offered_rate for step in steps], 0.7, color="lightgrey", label="offered")
    axes.bar(places, [step.achieved_rate for step in steps], 0.45, label="achieved")
    axes.set(title="Throughput", ylabel="posts a second")


def _latency(axes: "Axes", steps: Sequence[StepReport]) -> None:
    # A closed loop is not a further point on the open loop's curve, so no line leads to it.
    joined = sum(step.concurrency is None for step in steps)
    for name in ("max", "p99", "p95", "p50"):
        values = [getattr(step.latency_ms, name, nan) for step in steps]
        [points] = axes.plot(values, "o", label=name)
        axes.plot(values[:joined], color=points.get_color())
    axes.set(title="Latency", ylabel="ms")
    if any(step.latency_ms for step in steps):
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter("{x:,g}")


def _stages(axes: "Axes", steps: Sequence[StepReport]) -> None:
    below = [0.0] * len(steps)
    for name in ("prepare", "retrieve", "stance"):
        values = [getattr(step.server_ms, f"{name}_ms", 0.0) for step in steps]
        axes.bar(range(len(steps)), values, 0.7, below, label=name)
        below = [base + value for base, value in zip(below, values, strict=True)]
    axes.set(title="Mean time in the server", ylabel="ms")
