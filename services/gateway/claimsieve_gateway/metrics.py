"""What a gateway counts. Labels hold operators' names for things, and never anything from a post."""

import time
from collections import OrderedDict, deque
from collections.abc import Sequence

from prometheus_client import Counter, Gauge, Histogram

from claimsieve.calls import ClassifyResponse
from claimsieve.telemetry.calls import SECONDS
from claimsieve.telemetry.traces import annotate
from claimsieve.types import ClassifyOptions, Stance

# A bank may have a million entries. Those that have gone longest without a match lose their series.
_ENTRY_SERIES = 2_000
_RECENT_SECONDS = 60
_STAGES = ("prepare", "retrieve", "stance")

POSTS = Counter("claimsieve_posts", "Posts admitted, by token and queue.", ["token", "queue"])
RUNNING = Gauge("claimsieve_running_posts", "Posts in progress.", ["queue"])
WAITING = Gauge("claimsieve_queued_calls", "Calls that wait for their turn.", ["queue"])
TOKENS_SOUND = Gauge("claimsieve_tokens_file_sound", "0 while the tokens file cannot be read.")
_BY_STAGE = Histogram("claimsieve_stage_seconds", "A call's time in each stage.", ["stage"], buckets=SECONDS)
STAGE_SECONDS = {stage: _BY_STAGE.labels(stage) for stage in ("queue", *_STAGES)}
_VERDICTS = Counter("claimsieve_verdicts", "Posts by their verdict.", ["bank", "verdict"])
_SPREAD = Counter("claimsieve_entry_matches", "Posts that agree with an entry.", ["bank", "entry", "state"])

_series: OrderedDict[tuple[str, str, str], None] = OrderedDict()
_by_second: deque[list[int]] = deque(maxlen=_RECENT_SECONDS)


def record(responses: Sequence[ClassifyResponse], options: ClassifyOptions) -> None:
    """For posts that were classified together."""
    second = int(time.monotonic())
    if not _by_second or _by_second[-1][0] != second:
        _by_second.append([second, 0])
    _by_second[-1][1] += len(responses)
    for first in responses[:1]:
        times = {f"{stage}_ms": getattr(first.timings, f"{stage}_ms") for stage in _STAGES}
        annotate(posts=len(responses), bank=first.bank.name, revision=first.bank.revision, **times)
        for stage, milliseconds in zip(_STAGES, times.values(), strict=True):
            STAGE_SECONDS[stage].observe(milliseconds / 1000)
    # A trial accuses nobody, and a rescan of old posts is no surge.
    for response in () if options.preview or options.entries else responses:
        _VERDICTS.labels(response.bank.name, response.verdict).inc()
        for state, matches in (("active", response.matches), ("shadow", response.shadow_matches)):
            for match in matches:
                if match.stance is Stance.AGREE and not options.backfill:
                    _count((response.bank.name, match.id, state))


def recent_rate() -> float:
    """Posts a second over the last minute."""
    since = time.monotonic() - _RECENT_SECONDS
    return sum(posts for second, posts in _by_second if second >= since) / _RECENT_SECONDS


def _count(labels: tuple[str, str, str]) -> None:
    _SPREAD.labels(*labels).inc()
    _series[labels] = None
    _series.move_to_end(labels)
    if len(_series) > _ENTRY_SERIES:
        _SPREAD.remove(*_series.popitem(last=False)[0])
