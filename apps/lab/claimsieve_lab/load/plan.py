"""What a load test is to do. Errors name the command's flags, which the fields mirror."""

import math
from dataclasses import dataclass
from enum import StrEnum, auto
from pathlib import Path

from claimsieve import limits
from claimsieve.errors import InvalidArgumentError

DEFAULT_CONCURRENCY = 16
DEFAULT_BATCH_SIZE = 32

# These only catch slips of the finger, before they cost all the memory or all the processes.
_MOST_SECONDS = 7 * 24 * 3600
_MOST_PROCESSES = 256
_MOST_CONNECTIONS = 10_000
_MOST_CALLS = 100_000
_RATES = (0.001, 1e9)


class Call(StrEnum):
    UNARY = auto()
    BATCH = auto()
    STREAM = auto()


@dataclass(frozen=True, slots=True, kw_only=True)
class Plan:
    """Rates are in posts a second and times in seconds. Rates and counts are totals over all processes."""

    input: str | Path
    server: str = "127.0.0.1:50051"
    call: Call = Call.UNARY
    batch_size: int | None = None
    concurrency: int | None = None
    """The calls that a closed loop keeps in flight. On streams, each post counts as a call."""
    rates: tuple[float, ...] = ()
    """One open-loop step for each."""
    find_rate: bool = False
    latency_goal_ms: float | None = None
    percentile: float = 99
    duration: float = 10
    """Of each step."""
    warm_up: float = 2
    connections: int | None = None
    processes: int = 1
    repeat: bool = True
    edits_per_second: float = 0
    bank_name: str = ""
    model: str = ""
    backfill: bool = False
    timeout: float = 30
    max_in_flight: int = 4_096
    """The calls in flight beyond which an open loop drops posts."""
    input_format: str | None = None
    text_column: str | None = None
    id_column: str | None = None

    def __post_init__(self) -> None:
        self._check_choices()
        self._check_numbers()

    @property
    def posts_per_call(self) -> int:
        return (self.batch_size or DEFAULT_BATCH_SIZE) if self.call == Call.BATCH else 1

    @property
    def connection_count(self) -> int:
        return self.connections or self.processes

    @property
    def closed_loop_calls(self) -> int:
        return self.concurrency or max(DEFAULT_CONCURRENCY, self.connection_count)

    def share(self, total: int, process: int) -> int:
        """One process's part of a total."""
        return len(range(process, total, self.processes))

    def _check_choices(self) -> None:
        if self.call not in tuple(Call):
            raise InvalidArgumentError(f"must be one of {', '.join(Call)}", "--call")
        if (self.concurrency is not None) + bool(self.rates) + self.find_rate > 1:
            raise InvalidArgumentError("give only one of --concurrency, --rate and --find-rate")
        if self.find_rate and self.latency_goal_ms is None:
            raise InvalidArgumentError("needs --latency-goal", "--find-rate")
        if self.batch_size is not None and self.call != Call.BATCH:
            raise InvalidArgumentError("needs --call batch", "--batch-size")

    def _check_numbers(self) -> None:
        _within(self.batch_size, 1, limits.BATCH_ITEMS, "--batch-size")
        _within(self.processes, 1, _MOST_PROCESSES, "--processes")
        _within(self.connections, self.processes, _MOST_CONNECTIONS, "--connections", "process")
        _within(self.concurrency, self.connection_count, _MOST_CALLS, "--concurrency", "connection")
        _within(self.max_in_flight, self.processes, _MOST_CALLS, "--max-in-flight", "process")
        for rate in self.rates:
            _within(rate, *_RATES, "--rate")
        _within(self.latency_goal_ms, 0.001, _MOST_SECONDS * 1000, "--latency-goal")
        _within(self.percentile, 1, 100, "--percentile")
        _within(self.duration, 0.01, _MOST_SECONDS, "--duration")
        _within(self.warm_up, 0, _MOST_SECONDS, "--warm-up")
        _within(self.timeout, 0.001, _MOST_SECONDS, "--timeout")
        _within(self.edits_per_second or None, *_RATES, "--edits-per-second")


@dataclass(frozen=True, slots=True)
class Step:
    """A spell of steady load. With no rate it is a closed loop."""

    rate: float | None
    seconds: float
    warm_up: bool = False

    def calls(self, posts_per_call: int) -> int:
        """How many an open loop plans."""
        assert self.rate is not None
        # Rounded first, or 1.1 s at 100 a second would plan 111.
        return max(math.ceil(round(self.seconds * self.rate / posts_per_call, 6)), 1)


def _within(value: float | None, least: float, most: float, flag: str, one_for_each: str = "") -> None:
    if value is not None and not least <= value <= most:
        why = f" (at least one for each {one_for_each})" if one_for_each else ""
        raise InvalidArgumentError(f"is {value}; it must be from {least:,} to {most:,.0f}{why}", flag)
