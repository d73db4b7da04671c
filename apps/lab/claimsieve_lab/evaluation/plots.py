"""Plots as inline SVG. They go into the page unescaped, so they must hold no text of the user's."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from claimsieve_lab.evaluation import wording
from claimsieve_lab.evaluation.calibration import Bin
from claimsieve_lab.evaluation.result import Evaluation

# Okabe and Ito's colours, which stay apart for colour-blind readers.
_COLOURS = ("#0072b2", "#d55e00", "#e69f00", "#009e73")
_GREY = "#8a93a0"
_RELIABILITY = {
    "top_label": ("Reliability of the top label", "Probability of the answer", "Share right"),
    "agree": ("Reliability of P(agree)", "Probability of agree", "Share labelled agree"),
    "score": ("Reliability of score", "Score", "Share of spreaders"),
}
_EVERYDAY = "everyday_spreads_per_1000"


@dataclass(frozen=True, slots=True)
class Plot:
    title: str
    caption: str
    svg: str


def plots(found: Evaluation) -> Iterator[Plot]:
    if found.kind == "retrieval":
        yield _hits(found)
    if found.kind == "pipeline":
        if rates := [key for key in found.curve if key not in ("threshold", _EVERYDAY)]:
            yield _by_threshold(found, rates, "Other thresholds", "Share")
        if _EVERYDAY in found.curve:
            yield _by_threshold(found, [_EVERYDAY], "False alarms on everyday posts", "Per 1,000")
    for name, bins in found.reliability.items():
        if bins:
            yield _reliability(bins, *_RELIABILITY[name])


def _hits(found: Evaluation) -> Plot:
    axes = _axes("k", "Hits@k")
    _lines(axes, found, "k", [key for key in found.curve if key != "k"], marker="o")
    axes.set(xticks=found.curve["k"], ylim=(0, 1.03))
    return _plot(axes, "Hits by depth", "The share of posts with a right claim among the first k.")


def _by_threshold(found: Evaluation, keys: Sequence[str], title: str, unit: str) -> Plot:
    axes = _axes("Threshold", unit)
    _lines(axes, found, "threshold", keys)
    axes.axvline(float(str(found.settings["threshold"])), color=_GREY, linestyle="--", linewidth=1)
    axes.set_xlim(0, 1)
    axes.set_ylim(bottom=0)
    return _plot(axes, title, "Posts whose score reaches each threshold. The dashed line is this run's.")


def _reliability(bins: Sequence[Bin], title: str, predicted: str, observed: str) -> Plot:
    axes = _axes(predicted, observed)
    x, y, counts = np.array([(item.predicted, item.observed, item.count) for item in bins]).T
    axes.plot([0, 1], [0, 1], color=_GREY, linestyle="--", linewidth=1)
    axes.plot(x, y, color=_COLOURS[0], linewidth=1)
    axes.scatter(x, y, s=12 + 220 * counts / counts.max(), color=_COLOURS[0], alpha=0.7, clip_on=False)
    axes.set(xlim=(0, 1), ylim=(0, 1))
    return _plot(axes, title, "Points below the diagonal are too high. Larger points hold more.")


def _axes(x: str, y: str) -> Axes:
    axes = Figure(figsize=(5.2, 3.8), layout="constrained").subplots()
    axes.set(xlabel=x, ylabel=y, axisbelow=True)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(_GREY)
    axes.grid(color="#e8ebef")
    return axes


def _lines(axes: Axes, found: Evaluation, x: str, keys: Sequence[str], marker: str = "") -> None:
    across = np.array(found.curve[x], float)
    for key, colour in zip(keys, _COLOURS, strict=False):
        values = np.array(found.curve[key], float)
        axes.plot(across, values, color=colour, marker=marker, label=wording.title(key), clip_on=False)
    if len(keys) > 1:
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, frameon=False, fontsize=8.5)


def _plot(axes: Axes, title: str, caption: str) -> Plot:
    figure, drawn = axes.get_figure(root=True), io.StringIO()
    assert figure is not None
    # The salt keeps the ids of one page's plots apart, and the same from run to run.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": title}):
        figure.savefig(drawn, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    svg = drawn.getvalue()
    return Plot(title, caption, svg[svg.index("<svg") :])
