"""The banks and streams on which claimsieve is timed beside the peer."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

import harness
from claimsieve.text import SUPPORTED_LANGUAGES, primary_subtag
from languages import rows

SMALL_BANK = 370
LARGE_BANK = 10_000


@dataclass(frozen=True)
class Workload:
    bank: str
    """A key of BANKS."""
    size: int
    """Posts for a run on two cores."""
    posts: Callable[[Path, int], list[str]]


def shuffled(items: Sequence) -> list:
    return random.Random(0).sample(items, len(items))


def first(posts: Sequence[str], count: int) -> list[str]:
    """Only a GPU needs so many that they repeat. The caches are off, so it gains nothing from that."""
    return list(islice(cycle(posts), count))


def mixed(topical: Sequence[str], background: Sequence[str], size: int) -> list[str]:
    count = round(size * harness.ON_TOPIC_SHARE)
    return shuffled(first(topical, count) + first(background, size - count))


def on_topic(data: Path, size: int) -> list[str]:
    return first(harness.on_topic(data, every_split=True), size)


def firehose(data: Path, size: int) -> list[str]:
    """The everyday tweets come from the end of their file, which is kept for reporting."""
    return mixed(on_topic(data, size), harness.everyday(data)[::-1], size)


def political(data: Path, size: int) -> list[str]:
    """Tweets sent during a presidential debate, on which no model was trained."""
    chatter = harness.distinct_posts(data / "real_posts/debate_2020.jsonl.gz", text_column="text")
    return mixed(on_topic(data, size), shuffled(chatter), size)


def is_foreign(row: dict) -> bool:
    return primary_subtag(row["language"]) in set(SUPPORTED_LANGUAGES) - {"en"}


def foreign_claims(data: Path) -> dict[str, str]:
    claims = shuffled(list(filter(is_foreign, rows(data / "checkthat2025/claims.jsonl.gz"))))
    return {row["id"]: row["claim"] for row in claims[:SMALL_BANK]}


def foreign_firehose(data: Path, size: int) -> list[str]:
    """Everyday posts in other languages, among which are posts that make the bank's claims."""
    ids = foreign_claims(data).keys()
    topical = (row for row in rows(data / "checkthat2025/posts.jsonl.gz") if ids & set(row["claim_ids"]))
    everyday = (row for row in rows(data / "streams/posts.jsonl.gz") if row["kind"] == "everyday")
    texts = (dict.fromkeys(row["text"] for row in part if is_foreign(row)) for part in (topical, everyday))
    return mixed(*(shuffled(list(part)) for part in texts), size)


def large_bank(data: Path) -> list[str]:
    checked = harness.distinct_posts(
        data / "checkthat2020_task2/verified_claims.docs.tsv.gz", text_column="vclaim"
    )
    return list(dict.fromkeys(harness.circulating_claims(data) + checked))[:LARGE_BANK]


BANKS: dict[str, Callable[[Path], list[str]]] = {
    "small": harness.circulating_claims,
    "large": large_bank,
    "foreign": lambda data: list(dict.fromkeys(foreign_claims(data).values())),
}
WORKLOADS = {
    "firehose": Workload("small", 10_000, firehose),
    "political": Workload("small", 2_500, political),
    "on-topic": Workload("small", 500, on_topic),
    "large-bank": Workload("large", 2_000, firehose),
    "political-large-bank": Workload("large", 1_000, political),
    "languages": Workload("foreign", 240, foreign_firehose),
}
