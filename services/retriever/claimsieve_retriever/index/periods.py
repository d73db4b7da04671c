"""The days on which a snapshot's dated entries apply."""

from bisect import bisect_right
from collections.abc import Sequence
from datetime import date

import numpy as np
from numpy.typing import NDArray

from claimsieve.types import Entry


class Periods:
    def __init__(self, entries: Sequence[Entry]) -> None:
        """`entries` has the entry of each row."""
        dated = [(row, entry) for row, entry in enumerate(entries) if entry.false_from or entry.false_until]
        self._rows = np.array([row for row, _ in dated], np.int64)
        self._first = np.array([(entry.false_from or date.min).toordinal() for _, entry in dated], np.int64)
        self._last = np.array([(entry.false_until or date.max).toordinal() for _, entry in dated], np.int64)
        self._changes: list[int] = np.unique([0, *self._first, *(self._last + 1)]).tolist()

    def last_change(self, day: int) -> int:
        """The first day since which the same entries have applied. Days are ordinals."""
        return self._changes[bisect_right(self._changes, day) - 1]

    def narrowed(self, allowed: NDArray[np.bool_], day: int) -> NDArray[np.bool_]:
        """`allowed` without the rows that do not apply on that day."""
        if not len(self._rows):
            return allowed
        allowed = allowed.copy()
        allowed[self._rows[(day < self._first) | (day > self._last)]] = False
        return allowed
