"""Whether probabilities mean what they say: expected calibration error, and the bins behind it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from claimsieve_lab.evaluation.bootstrap import Bootstrap, Estimate, ratio

BINS = 10


@dataclass(frozen=True, slots=True)
class Bin:
    predicted: float
    observed: float
    count: int


def calibration(
    probabilities: ArrayLike, outcomes: ArrayLike, bootstrap: Bootstrap, among: ArrayLike = True
) -> tuple[Estimate, list[Bin]]:
    predicted = np.asarray(probabilities, float)
    bins = np.digitize(predicted, np.linspace(0, 1, BINS + 1)[1:-1], right=True)
    values = np.stack([predicted, np.asarray(outcomes, float), np.ones(len(predicted))], axis=1)
    spread = np.zeros((len(predicted), BINS, 3))
    spread[np.arange(len(predicted)), bins] = values * np.asarray(among, bool).reshape(-1, 1)
    sums = bootstrap.sums(spread)
    error = sums.estimate(
        lambda total: ratio(np.abs(total[..., 0] - total[..., 1]).sum(axis=-1), total[..., 2].sum(axis=-1))
    )
    return error, [Bin(said / n, seen / n, int(n)) for said, seen, n in sums.observed.tolist() if n]
