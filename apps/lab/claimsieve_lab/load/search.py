"""Chooses the rates to try in a search for the highest that meets the latency goal."""

import math
from collections.abc import Mapping

MOST_TRIES = 10
_PRECISION = 1.05
# A server at full stretch has a queue, so the answer is usually below a closed loop's throughput.
_FIRST_SHARE = 0.7


def next_rate(throughput: float, tried: Mapping[float, bool], least: float) -> float | None:
    """`throughput` is a closed loop's, and `tried` says which rates met the goal. None ends the search."""
    if len(tried) >= MOST_TRIES or not throughput or settled(tried):
        return None
    good, bad = _bounds(tried)
    if good and bad:
        rate = math.sqrt(good * bad)
    elif good:
        rate = good * 2
    else:
        rate = max(bad / 2 if bad else throughput * _FIRST_SHARE, least)
    rate = float(f"{rate:.3g}")
    return None if rate in tried else rate


def settled(tried: Mapping[float, bool]) -> bool:
    good, bad = _bounds(tried)
    return bool(good and bad and bad <= good * _PRECISION)


def _bounds(tried: Mapping[float, bool]) -> tuple[float | None, float | None]:
    good = max((rate for rate, met in tried.items() if met), default=None)
    bad = min((rate for rate, met in tried.items() if not met), default=None)
    return good, bad
