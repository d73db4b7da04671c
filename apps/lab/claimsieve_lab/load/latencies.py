"""Summaries of latencies that take constant memory and add up across processes. All times are seconds."""

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import Self

# Each bucket is 0.2% wider than the last, which is the most that a percentile is overstated by.
_LOG_STEP = math.log(1.002)
_SHORTEST = 1e-6


@dataclass(slots=True)
class Histogram:
    buckets: Counter[int] = field(default_factory=Counter)
    longest: float = 0

    def add(self, seconds: float, count: int = 1) -> None:
        self.buckets[math.ceil(math.log(max(seconds, _SHORTEST)) / _LOG_STEP)] += count
        self.longest = max(self.longest, seconds)

    def __add__(self, other: Self) -> Self:
        return type(self)(self.buckets + other.buckets, max(self.longest, other.longest))

    def percentile(self, percent: float) -> float:
        """By nearest rank. 0 if there are no values."""
        left = math.ceil(round(self.buckets.total() * percent / 100, 6))
        for bucket in sorted(self.buckets):
            left -= self.buckets[bucket]
            if left <= 0:
                return min(math.exp(bucket * _LOG_STEP), self.longest)
        return 0


@dataclass(slots=True)
class Trend:
    """The sums behind a least-squares line of latency against the time of sending."""

    count: int = 0
    times: float = 0
    squares: float = 0
    latencies: float = 0
    products: float = 0

    def add(self, time: float, latency: float) -> None:
        self.count += 1
        self.times += time
        self.squares += time * time
        self.latencies += latency
        self.products += time * latency

    def __add__(self, other: Self) -> Self:
        return type(self)(
            self.count + other.count,
            self.times + other.times,
            self.squares + other.squares,
            self.latencies + other.latencies,
            self.products + other.products,
        )

    @property
    def slope(self) -> float:
        spread = self.count * self.squares - self.times**2
        return (self.count * self.products - self.times * self.latencies) / spread if spread > 0 else 0
