"""Which misconceptions a pile of posts spreads and refutes, and when. It keeps counts, not posts."""

import heapq
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import date, timedelta

from claimsieve.calls import ClassifyResponse
from claimsieve.types import BankVersion, Post, Stance, Verdict, in_utc

_QUOTES = 3
_BARS = 60
_PERIODS = {"day": 1, "week": 7, "four weeks": 28, "quarter": 91, "year": 364}


@dataclass(slots=True)
class EntryTally:
    id: str
    claim: str
    correction: str
    stances: Counter[str] = field(default_factory=Counter)
    quotes: list[tuple[float, str, str]] = field(default_factory=list)
    """The score, post's id and evidence of the surest spreaders."""


@dataclass(frozen=True, slots=True)
class Timeline:
    period: str
    bars: list[tuple[date, Counter[str]]]

    @property
    def tallest(self) -> int:
        return max(max(counts[Verdict.SPREADS], counts[Verdict.REFUTES]) for _, counts in self.bars) or 1


@dataclass(slots=True)
class Summary:
    verdicts: Counter[str] = field(default_factory=Counter)
    bank: BankVersion | None = None
    _entries: dict[str, EntryTally] = field(default_factory=dict)
    _days: defaultdict[date, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))

    def add(self, post: Post, response: ClassifyResponse) -> None:
        self.bank = response.bank
        self.verdicts[response.verdict] += 1
        if post.time:
            self._days[in_utc(post.time).date()][response.verdict] += 1
        for match in response.matches:
            tally = self._entries.setdefault(match.id, EntryTally(match.id, match.claim, match.correction))
            tally.stances[match.stance] += 1
            if match.stance is Stance.AGREE:
                tally.quotes = heapq.nlargest(
                    _QUOTES, [*tally.quotes, (match.probabilities.agree, post.id, match.evidence.text)]
                )

    @property
    def entries(self) -> list[EntryTally]:
        """The most spread first."""
        return sorted(
            self._entries.values(),
            key=lambda tally: (-tally.stances[Stance.AGREE], -tally.stances.total(), tally.id),
        )

    @property
    def undated(self) -> int:
        return self.verdicts.total() - sum(counts.total() for counts in self._days.values())

    @property
    def timeline(self) -> Timeline | None:
        if not self._days:
            return None
        first = min(self._days)
        span = (max(self._days) - first).days
        years = span // (364 * _BARS) + 1
        fitting = ((name, days) for name, days in _PERIODS.items() if span // days < _BARS)
        period, days = next(fitting, (f"{years} years", 364 * years))
        bars: list[Counter[str]] = [Counter() for _ in range(span // days + 1)]
        for day, counts in self._days.items():
            bars[(day - first).days // days] += counts
        return Timeline(
            period, [(first + timedelta(days * number), counts) for number, counts in enumerate(bars)]
        )
