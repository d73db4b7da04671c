"""The memory of all three services in one process, with the English models and then with both sets.

Usage: python benchmarks/language_memory.py PUBLIC_DATA_FOLDER

The bank and the posts are CheckThat! 2025's. Live and backfill calls run together, to open every session.
"""

import asyncio
import gzip
import json
import random
import sys
import tempfile
from pathlib import Path

from claimsieve import AsyncClient, calls
from claimsieve.bulk import Pace, classify_all, in_batches
from claimsieve.limits import post_size
from claimsieve.rpc.remote import Connection
from claimsieve.text import clean, languages_of
from claimsieve.types import ClassifyOptions, Post
from harness import Product, all_active, peak_mb, show

CLAIMS = 2_000
POSTS = 240


def sample(path: Path, field: str, count: int, *, english: bool) -> list[str]:
    with gzip.open(path, "rt", encoding="utf-8") as file:
        rows = [row for row in map(json.loads, file) if row["language"] == "en" or not english]
    texts = [row[field][:1_000] for row in rows]
    texts = [text for text in texts if not english or languages_of(clean(text)) == ("en",)]
    return random.Random(0).sample(texts, min(count, len(texts)))


async def load(address: str, data: Path, *, english: bool) -> list[str]:
    """Returns the models that are loaded afterwards."""
    claims = sample(data / "claims.jsonl.gz", "claim", CLAIMS, english=english)
    posts = [Post(text) for text in sample(data / "posts.jsonl.gz", "text", POSTS, english=english)]
    connection = Connection(address)
    gateway = connection.service(calls.GatewayService)

    async def send(part: list[Post], options: ClassifyOptions) -> None:
        batches = in_batches(part, post_size, lambda batch: classify_all(gateway, batch, options), Pace(32))
        async for _ in batches:
            pass

    async with AsyncClient(address, timeout=None) as client:
        await client.bank.import_entries(calls.ImportEntriesRequest(all_active(claims)))
        await asyncio.gather(
            send(posts[16:], ClassifyOptions()), send(posts[:16], ClassifyOptions(backfill=True))
        )
        await connection.aclose()
        return [model.name for model in (await client.info()).models if model.device]


def main(data: Path) -> None:
    with tempfile.TemporaryDirectory() as home, Product(Path(home)).serving() as (address, process_id):
        for english in (True, False):
            models = asyncio.run(load(address, data / "checkthat2025", english=english))
            show(f"Peak resident MB with {', '.join(models)}", round(peak_mb(process_id)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
