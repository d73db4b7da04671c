"""Seeded 95% intervals.

Every measure is written as a function of sums over items. A resample is then a vector of weights,
and all the resamples together are one matrix product.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

RESAMPLES = 2_000
# With fewer clusters than this, a cluster bootstrap's own noise outweighs what it corrects.
ENOUGH_CLAIMS = 20

_TAIL = 0.025
_WEIGHTS_AT_ONCE = 4_000_000


@dataclass(frozen=True, slots=True)
class Estimate:
    value: float | None
    low: float | None
    high: float | None
    # For a share: how many, of how many.
    count: int | None = None
    of: int | None = None

    def scaled(self, factor: float) -> Self:
        value, low, high = (None if x is None else x * factor for x in (self.value, self.low, self.high))
        return replace(self, value=value, low=low, high=high)


@dataclass(frozen=True, slots=True)
class Sums:
    """Totals over the items as they are, and with a leading axis over the resamples."""

    observed: Floats
    resampled: Floats

    def estimate(self, measure: Callable[[Floats], Floats]) -> Estimate:
        """`measure` must allow leading axes, and give NaN where it is undefined."""
        value, values = float(measure(self.observed)), measure(self.resampled)
        if np.isnan(value):
            return Estimate(None, None, None)
        low, high = np.nanquantile(values, [_TAIL, 1 - _TAIL])
        return Estimate(value, float(low), float(high))


def ratio(top: ArrayLike, bottom: ArrayLike, empty: float = np.nan) -> Floats:
    top, bottom = np.broadcast_arrays(np.asarray(top, float), np.asarray(bottom, float))
    quotient: Floats = np.divide(top, bottom, out=np.full(top.shape, empty, float), where=bottom != 0)
    return quotient


class Bootstrap:
    """Posts on one claim tend to succeed or fail together, so whole claims are drawn if there are enough."""

    def __init__(self, claims: Sequence[str], item: str, seed: int, *, items: Sequence[str] = ()) -> None:
        """`claims` has one for each row. `items` says which rows are the same item, if any are."""
        by_claim = len(set(claims)) >= ENOUGH_CLAIMS
        self.unit = "claim" if by_claim else item
        keys: Sequence[object] = claims if by_claim else items or range(len(claims))
        numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
        self._clusters = np.array([numbers[key] for key in keys])
        self._seed = seed

    def sums(self, values: ArrayLike) -> Sums:
        """The first axis of `values` is the rows."""
        items = np.asarray(values, float)
        size = int(self._clusters.max()) + 1
        totals = np.zeros((size, items[0].size))
        np.add.at(totals, self._clusters, items.reshape(len(items), -1))
        # Clusters with equal totals are interchangeable, and a million everyday posts come in two kinds.
        kinds, counts = np.unique(totals, axis=0, return_counts=True)
        random, step = np.random.default_rng(self._seed), max(_WEIGHTS_AT_ONCE // len(kinds), 1)
        parts = [
            random.multinomial(size, counts / size, min(step, RESAMPLES - start)) @ kinds
            for start in range(0, RESAMPLES, step)
        ]
        return Sums(items.sum(axis=0), np.concatenate(parts).reshape(RESAMPLES, *items.shape[1:]))

    def mean(self, values: ArrayLike) -> Estimate:
        """Of values from 0 to 1."""
        return self._average(np.asarray(values, float), np.ones(len(self._clusters)))

    def share(self, hits: ArrayLike, among: ArrayLike = True) -> Estimate:
        eligible = np.broadcast_to(np.asarray(among, float), self._clusters.shape)
        counted = np.asarray(hits, float) * eligible
        return replace(self._average(counted, eligible), count=int(counted.sum()), of=int(eligible.sum()))

    def _average(self, values: Floats, eligible: Floats) -> Estimate:
        sums = self.sums(np.stack([values, eligible], axis=1))
        estimate = sums.estimate(lambda total: ratio(total[..., 0], total[..., 1]))
        if estimate.value not in (0, 1):
            return estimate
        # Resampling none of 12 always gives none. The exact binomial bound says how little that proves.
        bound = float(_TAIL ** (1 / eligible.sum()))
        return replace(estimate, low=bound) if estimate.value else replace(estimate, high=1 - bound)
