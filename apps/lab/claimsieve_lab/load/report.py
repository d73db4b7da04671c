"""The result of a load test. docs/load-testing.md describes each field."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

from claimsieve.files import to_plain
from claimsieve.types import BankVersion, Timings
from claimsieve_lab.load.plan import Plan
from claimsieve_lab.load.posts import Posts


@dataclass(frozen=True, slots=True)
class Percentiles:
    p50: float
    p95: float
    p99: float
    max: float


@dataclass(frozen=True, slots=True)
class GeneratorReport:
    lag_ms: Percentiles | None
    """How long after their planned time an open loop's calls were started."""
    cpu_share: float
    """Of one core, in the busiest process."""
    fell_behind: bool


@dataclass(frozen=True, slots=True)
class EditReport:
    made: int
    latency_ms: Percentiles | None
    errors: Mapping[str, int]
    left_behind: str | None
    """The id of the entry, if it could not be removed."""


@dataclass(frozen=True, slots=True)
class GoalReport:
    latency_ms: float | None
    """At the goal's percentile."""
    met: bool
    reason: str | None


@dataclass(frozen=True, slots=True)
class StepReport:
    """Counts are of posts, not calls. Every post that was sent is either answered or among the errors."""

    concurrency: int | None
    offered_rate: float
    achieved_rate: float
    seconds: float
    sent: int
    answered: int
    errors: Mapping[str, int]
    dropped: int
    """Not sent, because too many calls were in flight."""
    missed: int
    """Not sent, because the generator had not got to them when the step ended."""
    repeat_share: float
    ran_out: bool
    latency_ms: Percentiles | None
    latency_growth_ms_per_s: float | None
    verdicts: Mapping[str, int]
    server_ms: Timings | None
    generator: GeneratorReport
    edits: EditReport | None
    goal: GoalReport | None

    @property
    def label(self) -> str:
        if self.concurrency:
            return f"{self.concurrency:,} at once"
        return f"{self.offered_rate:,.10g}/s"


@dataclass(frozen=True, slots=True)
class Report:
    plan: Plan
    bank: BankVersion
    models: Mapping[str, str]
    posts: Posts
    steps: tuple[StepReport, ...]
    highest_rate: float | None
    """The highest open-loop rate that met the latency goal."""
    warnings: tuple[str, ...]
    interrupted: bool

    def to_json(self) -> str:
        return json.dumps(to_plain(self), indent=2, default=str) + "\n"
