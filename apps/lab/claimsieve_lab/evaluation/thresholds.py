"""What other thresholds on `score` would have given."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from claimsieve_lab.evaluation.bootstrap import Floats

Flags = NDArray[np.bool_]

GRID = tuple(step / 100 for step in range(1, 100))


def curve(scores: Floats, groups: Mapping[str, Flags]) -> dict[str, list[float | None]]:
    """For each threshold of GRID, the share of each group that is flagged."""
    return {
        name: [float((scores[group] >= threshold).mean()) for threshold in GRID]
        for name, group in groups.items()
        if group.any()
    }


def precision_curve(scores: Floats, right: Flags) -> list[float | None]:
    flagged = (right[scores >= threshold] for threshold in GRID)
    return [float(posts.mean()) if len(posts) else None for posts in flagged]


def lowest_threshold(scores: Floats, right: Flags, precision: float) -> float | None:
    """Precision does not rise steadily with the threshold, so every distinct score is tried."""
    levels, level = np.unique(scores, return_inverse=True)
    flagged = np.bincount(level)[::-1].cumsum()[::-1]
    hits = np.bincount(level, weights=right)[::-1].cumsum()[::-1]
    # The gateway takes no threshold of zero, which would flag posts that match nothing.
    reaching = np.flatnonzero((hits / flagged >= precision) & (levels > 0))
    if not len(reaching):
        return None
    first = reaching[0]
    return _short_decimal(float(levels[first - 1]) if first else 0.0, float(levels[first]))


def _short_decimal(above: float, at_most: float) -> float:
    """Fit to be typed after --threshold, where rounding either way could change which posts are flagged."""
    for digits in range(3, 16):
        short = float(math.floor(at_most * 10**digits) / 10**digits)
        if above < short <= at_most:
            return short
    return at_most
