"""Prints the posts a second of `claimsieve.open`, as a user's program would get them.

Usage: python benchmarks/library_rate.py WORKERS WARM_UP_POSTS POSTS

As with the peer, loading the models and indexing the bank are not timed.
"""

import json
import sys
import time
from pathlib import Path

import claimsieve


def main(workers: str, *files: str) -> None:
    warm_up, posts = (
        [json.loads(line)["text"] for line in Path(file).read_text(encoding="utf-8").splitlines()]
        for file in files
    )
    with claimsieve.open(workers=int(workers)) as sieve:
        list(sieve.classify_many(warm_up))
        start = time.perf_counter()
        print(sum(not result.error for result in sieve.classify_many(posts)) / (time.perf_counter() - start))


if __name__ == "__main__":
    main(*sys.argv[1:])
