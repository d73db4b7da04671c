"""What the benchmarks share: their workloads, and running claimsieve as a user would, with its caches off."""

import json
import os
import random
import re
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from claimsieve.files import read_entries, read_posts
from claimsieve.types import Entry, State

CLAIMSIEVE = (sys.executable, "-m", "claimsieve_cli")
ON_TOPIC_SHARE = 0.05


def write_lines(path: Path, field: str, texts: Iterable[str]) -> Path:
    path.write_text("".join(json.dumps({field: text}) + "\n" for text in texts), encoding="utf-8")
    return path


def distinct_posts(path: Path, **options: str) -> list[str]:
    texts = (record.value.text.strip() for record in read_posts(path, **options) if record.value)
    return [text for text in dict.fromkeys(texts) if text]


def on_topic(data: Path, *, every_split: bool = False) -> list[str]:
    """COVID-19 posts. No model has seen the test split; a GPU needs the other two as well to be kept busy."""
    names = ["english_test_with_labels", *(["Constraint_Val", "Constraint_Train"] if every_split else [])]
    posts = (post for name in names for post in distinct_posts(data / "constraint2021" / f"{name}.csv.gz"))
    return list(dict.fromkeys(posts))


def everyday(data: Path) -> list[str]:
    return distinct_posts(data / "tweeteval/emoji/train_text.txt.gz", format="lines")


def firehose(data: Path, size: int) -> list[str]:
    topical = round(size * ON_TOPIC_SHARE)
    posts = on_topic(data)[:topical] + everyday(data)[topical - size :]
    random.Random(0).shuffle(posts)
    return posts


def circulating_claims(data: Path) -> list[str]:
    files = {
        "covmis/misinformation.csv": "mis",
        "stanceosaurus_en_claims.jsonl": None,
        "vaccinelies_covid19/misinfo.json": None,
        "vaccinelies_hpv/misinfo.json": None,
    }
    records = (
        record
        for name, column in files.items()
        for record in read_entries(data / "claim_lists" / name, claim_column=column)
    )
    return list(dict.fromkeys(record.value.claim.strip() for record in records if record.value))


def all_active(claims: list[str]) -> tuple[Entry, ...]:
    """As if published by hand, since an import would hold back those that are questions or reports."""
    return tuple(Entry(claim=claim, state=State.ACTIVE, edited_fields=("state",)) for claim in claims)


@dataclass(frozen=True)
class Finished:
    output: str
    seconds: float
    peak_mb: float


@dataclass(frozen=True)
class Product:
    home: Path
    device: str = "cpu"

    def environment(self, **settings: str) -> dict[str, str]:
        chosen = {"home": str(self.home), "device": self.device, "cache_size": "0", **settings}
        if self.device == "cuda":
            chosen["running_posts"] = "512"
        # An installed package has its bytecode, so compiling it must not count as start-up.
        own = {"PYTHONDONTWRITEBYTECODE": ""}
        return os.environ | own | {f"CLAIMSIEVE_{name.upper()}": value for name, value in chosen.items()}

    def run(self, *arguments: object, **settings: str) -> Finished:
        start = time.perf_counter()
        command = [*CLAIMSIEVE, *map(str, arguments)]
        with subprocess.Popen(
            command, env=self.environment(**settings), stdout=subprocess.PIPE, text=True
        ) as process:
            output = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"{' '.join(command)} failed")
        return Finished(output, time.perf_counter() - start, usage.ru_maxrss / 1024)

    @contextmanager
    def serving(self, *arguments: object, command: str = "serve") -> Iterator[tuple[str, int]]:
        """Yields the server's address and process id."""
        words = [*CLAIMSIEVE, command, "--port", "0", *map(str, arguments)]
        with subprocess.Popen(words, env=self.environment(), stderr=subprocess.PIPE, text=True) as server:
            try:
                for line in server.stderr:
                    if found := re.match(r"Serving .* on (\S+)", line):
                        yield found[1], server.pid
                        return
                    sys.stderr.write(line)
                raise SystemExit("the server did not start")
            finally:
                server.terminate()


def peak_mb(process_id: int) -> float:
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process_id}/status").read_text())[1]) / 1024


def show(name: str, value: object) -> None:
    print(f"{name:<64} {value}", flush=True)
