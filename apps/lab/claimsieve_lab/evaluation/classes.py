"""Measures of a confusion matrix over any labels: right ones in rows, answers in columns."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from claimsieve_lab.evaluation import confusion
from claimsieve_lab.evaluation.bootstrap import Bootstrap, Estimate, Floats, Sums
from claimsieve_lab.evaluation.result import Evaluation

_MEASURES = {"precision": confusion.each_precision, "recall": confusion.each_recall, "f1": confusion.each_f1}


def matrices(labels: Sequence[str], right: Sequence[str], answers: Sequence[str], seed: int) -> Sums:
    cells = np.zeros((len(right), len(labels), len(labels)))
    cells[np.arange(len(right)), [labels.index(x) for x in right], [labels.index(x) for x in answers]] = 1
    return Bootstrap([""] * len(right), "post", seed).sums(cells)


def of_class(sums: Sums, at: int) -> dict[str, Estimate]:
    return {name: sums.estimate(partial(_column, measure, at)) for name, measure in _MEASURES.items()}


def add_measures(
    found: Evaluation, labels: Sequence[str], right: Sequence[str], answers: Sequence[str], seed: int
) -> None:
    """Macro averages leave out a label that no post has."""
    sums = matrices(labels, right, answers, seed)
    present = sums.observed.sum(axis=1) > 0
    found.counts["posts"] = len(right)
    found.metrics |= {
        "macro_f1": sums.estimate(lambda matrix: confusion.each_f1(matrix)[..., present].mean(axis=-1)),
        "macro_recall": sums.estimate(
            lambda matrix: np.nanmean(confusion.each_recall(matrix)[..., present], axis=-1)
        ),
        "accuracy": sums.estimate(confusion.accuracy),
        "mcc": sums.estimate(confusion.mcc),
    }
    counts = sums.observed.astype(int).tolist()
    found.confusion = {
        label: dict(zip(labels, row, strict=True)) for label, row in zip(labels, counts, strict=True)
    }
    found.breakdowns["classes"] = {
        label: {"posts": sum(counts[at]), **of_class(sums, at)} for at, label in enumerate(labels)
    }


def _column(measure: Callable[[Floats], Floats], at: int, matrix: Floats) -> Floats:
    return measure(matrix)[..., at]
