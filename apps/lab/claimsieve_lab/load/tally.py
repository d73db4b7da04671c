"""What one step's calls came to, in one process or in all. Times are seconds from the step's start."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Self

from claimsieve.v1.gateway_pb2 import ClassifyResponse
from claimsieve_lab.load.latencies import Histogram, Trend

Outcome = ClassifyResponse | str
"""A post's answer, or the name of the status that it failed with."""

_LARGEST_WINS = ("sending_ended", "last_answer", "cpu_share", "ran_out")


@dataclass(slots=True)
class Tally:
    sent: int = 0
    repeats: int = 0
    dropped: int = 0
    missed: int = 0
    verdicts: Counter[int] = field(default_factory=Counter)
    errors: Counter[str] = field(default_factory=Counter)
    latencies: Histogram = field(default_factory=Histogram)
    trend: Trend = field(default_factory=Trend)
    lags: Histogram = field(default_factory=Histogram)
    prepare_ms: float = 0
    retrieve_ms: float = 0
    stance_ms: float = 0
    total_ms: float = 0
    sending_ended: float = 0
    last_answer: float = 0
    cpu_share: float = 0
    ran_out: bool = False

    def record(self, outcomes: Sequence[Outcome], planned: float, ended: float) -> None:
        """Counts one call. Failures stay out of the latencies, which quick refusals would flatter."""
        answered = 0
        for outcome in outcomes:
            if isinstance(outcome, str):
                self.errors[outcome] += 1
                continue
            answered += 1
            self.verdicts[outcome.verdict] += 1
            timings = outcome.timings
            self.prepare_ms += timings.prepare_ms
            self.retrieve_ms += timings.retrieve_ms
            self.stance_ms += timings.stance_ms
            self.total_ms += timings.total_ms
        if answered:
            self.latencies.add(ended - planned, answered)
            self.trend.add(planned, ended - planned)
            self.last_answer = ended

    def __add__(self, other: Self) -> Self:
        merged = {}
        for name in (item.name for item in fields(self)):
            ours, theirs = getattr(self, name), getattr(other, name)
            merged[name] = max(ours, theirs) if name in _LARGEST_WINS else ours + theirs
        return type(self)(**merged)
