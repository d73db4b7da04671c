"""Reads a million posts in each streamed format, with no model: `python benchmarks/reading.py [ROWS]`.

Each file is read in a process of its own.
Memory is flat if the peak after a tenth of the rows is the final peak.
"""

import csv
import json
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from multiprocessing import get_context
from pathlib import Path

from claimsieve.files import read_posts
from claimsieve.files.source import zstd

NAMES = ("posts.csv", "posts.jsonl", "posts.json", "posts.parquet", "tweets.jsonl.zst", "chat.txt")
FIELDS = ("id", "text", "time", "author")


def posts(count: int) -> Iterator[dict[str, str]]:
    for number in range(count):
        text = f'Post {number} says that the "reservoir" was poisoned, and that the council is hiding it.'
        yield dict(zip(FIELDS, (str(number), text, "2024-03-25T12:00:00Z", f"u{number % 999}"), strict=True))


def write(path: Path, count: int) -> None:
    rows = posts(count)
    if path.suffix == ".parquet":
        import pyarrow.parquet

        schema = pyarrow.schema([(name, pyarrow.string()) for name in FIELDS])
        with pyarrow.parquet.ParquetWriter(path, schema) as parquet:
            while batch := list(islice(rows, 100_000)):
                parquet.write_table(pyarrow.Table.from_pylist(batch, schema))
    elif path.suffix == ".zst":
        with zstd.open(path, "wt") as packed:
            for row in rows:
                tweet = {"id_str": row["id"], "text": "Cut", "extended_tweet": {"full_text": row["text"]}}
                packed.write(json.dumps(tweet | {"created_at": "Mon Mar 25 12:00:00 +0000 2024"}) + "\n")
    else:
        with path.open("w", newline="") as file:
            if path.suffix == ".csv":
                csv.writer(file).writerow(FIELDS)
                csv.writer(file).writerows(row.values() for row in rows)
            elif path.suffix == ".txt":
                file.writelines(f"25/03/24, 12:00 - {row['author']}: {row['text']}\n" for row in rows)
            elif path.suffix == ".jsonl":
                file.writelines(json.dumps(row) + "\n" for row in rows)
            else:
                file.writelines(("," if at else "[") + json.dumps(row) + "\n" for at, row in enumerate(rows))
                file.write("]")


def peak_mib() -> int:
    """Linux only. `ru_maxrss` would include the peak of the parent process, which writes the files."""
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) // 1024


def measure(path: Path, count: int) -> str:
    start, early, good = time.process_time(), 0, 0
    for good, _ in enumerate((record for record in read_posts(path) if record.value), 1):
        if good == count // 10:
            early = peak_mib()
    rate = good / (time.process_time() - start)
    return f"| `{path.name}` | {good:,} | {rate:,.0f} | {early} | {peak_mib()} |"


def main(count: int) -> None:
    print("| File | Posts | Posts a CPU second | Peak MiB at a tenth | At the end |\n|---|---|---|---|---|")
    for name in NAMES:
        with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, get_context("spawn")) as pool:
            write(path := Path(folder, name), count)
            print(pool.submit(measure, path, count).result(), flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
