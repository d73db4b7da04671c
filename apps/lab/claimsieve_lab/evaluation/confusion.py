"""Measures of a confusion matrix: labels in rows, answers in columns, both in the order of `Stance`.

Each takes any number of leading axes, so that it scores all of a bootstrap's resamples at once.
"""

from collections.abc import Sequence

import numpy as np

from claimsieve.types import Stance
from claimsieve_lab.evaluation.bootstrap import Floats, ratio

POSITION = {stance: position for position, stance in enumerate(Stance)}

# FNC-1 gives a quarter of a point for telling related from unrelated, and the rest for the right stance.
_FNC_POINTS = np.array([[1, 0.25, 0.25, 0], [0.25, 1, 0.25, 0], [0.25, 0.25, 1, 0], [0, 0, 0, 0.25]])
_MERGE = np.eye(len(Stance))[[POSITION[Stance.UNRELATED if s is Stance.DISCUSS else s] for s in Stance]]


def cells(labels: Sequence[Stance], answers: Sequence[Stance]) -> Floats:
    """A matrix for each item, which add up to the confusion matrix."""
    matrices = np.zeros((len(labels), len(Stance), len(Stance)))
    matrices[np.arange(len(labels)), [POSITION[s] for s in labels], [POSITION[s] for s in answers]] = 1
    return matrices


def merged(matrix: Floats) -> Floats:
    """With `discuss` counted as `unrelated`."""
    return _MERGE.T @ matrix @ _MERGE


def _right(matrix: Floats) -> Floats:
    return np.diagonal(matrix, axis1=-2, axis2=-1)


def accuracy(matrix: Floats) -> Floats:
    return ratio(_right(matrix).sum(axis=-1), matrix.sum(axis=(-2, -1)))


def each_precision(matrix: Floats) -> Floats:
    return ratio(_right(matrix), matrix.sum(axis=-2))


def each_recall(matrix: Floats) -> Floats:
    return ratio(_right(matrix), matrix.sum(axis=-1))


def each_f1(matrix: Floats) -> Floats:
    return ratio(2 * _right(matrix), matrix.sum(axis=-1) + matrix.sum(axis=-2), empty=0)


def precision(matrix: Floats, stance: Stance) -> Floats:
    return each_precision(matrix)[..., POSITION[stance]]


def recall(matrix: Floats, stance: Stance) -> Floats:
    return each_recall(matrix)[..., POSITION[stance]]


def f1(matrix: Floats, stance: Stance) -> Floats:
    return macro_f1(matrix, (stance,))


def macro_f1(matrix: Floats, classes: Sequence[Stance] = tuple(Stance)) -> Floats:
    """Leaves out a class that nothing is labelled with, whose F1 could only be zero."""
    counted = (matrix.sum(axis=-1) > 0) & np.array([stance in classes for stance in Stance])
    return ratio((each_f1(matrix) * counted).sum(axis=-1), counted.sum(axis=-1))


def mcc(matrix: Floats) -> Floats:
    labelled, answered, total = matrix.sum(axis=-1), matrix.sum(axis=-2), matrix.sum(axis=(-2, -1))
    covariance = _right(matrix).sum(axis=-1) * total - (labelled * answered).sum(axis=-1)
    variances = (total**2 - (labelled**2).sum(axis=-1)) * (total**2 - (answered**2).sum(axis=-1))
    return ratio(covariance, np.sqrt(variances), empty=0)


def fnc_weighted(matrix: Floats) -> Floats:
    return ratio((matrix * _FNC_POINTS).sum(axis=(-2, -1)), matrix.sum(axis=-1) @ _FNC_POINTS.diagonal())
