"""Times every command and call on a small input and on one ten times its size.

Usage: python benchmarks/scaling.py PUBLIC_DATA_FOLDER
"""

import asyncio
import json
import statistics
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

import harness
from claimsieve import AsyncClient, Pair, calls
from claimsieve.types import Entry
from harness import Product, show, write_lines

LABELLED = Path(__file__).parent.parent / "training/pairs/validation-written.jsonl"


def commands(data: Path, product: Product, folder: Path) -> None:
    def timed(name: str, *arguments: object, **settings: str) -> None:
        finished = product.run(*arguments, **settings)
        show(name, f"{finished.seconds:.1f} s, {finished.peak_mb:,.0f} MB")

    timed("models prepare", "models", "prepare", model_cache=str(folder / "models"))
    product.run("classify", "Embeds the starter bank.")
    timed("--help", "--help")
    timed("models list", "models", "list")
    timed("classify, one post", "classify", "Vaccines cause autism")
    stream, pairs = (
        harness.firehose(data, 20_000),
        LABELLED.read_text(encoding="utf-8").splitlines(keepends=True),
    )
    articles = "\n\n".join(
        harness.distinct_posts(data / "fnc1/competition_test_bodies.csv.gz", text_column="articleBody")
    )
    claims = harness.distinct_posts(
        data / "checkthat2020_task2/verified_claims.docs.tsv.gz", text_column="vclaim"
    )
    for scale in (1, 10):
        posts = write_lines(folder / "posts.jsonl", "text", stream[: 2_000 * scale])
        timed(f"classify, {2_000 * scale:,} posts", "classify", "--input", posts)
        timed(f"retrieve, {2_000 * scale:,} posts", "retrieve", "--input", posts)
        long = write_lines(folder / "long.jsonl", "text", [articles[: 20_000 * scale]])
        timed(f"classify, one post of {20_000 * scale:,} characters", "classify", "--input", long)
        (folder / "pairs.jsonl").write_text("".join(pairs[: 100 * scale]), encoding="utf-8")
        timed(f"stance, {100 * scale:,} pairs", "stance", "--input", folder / "pairs.jsonl")
        timed(
            f"evaluate stance, {100 * scale:,} pairs", "evaluate", "stance", "--input", folder / "pairs.jsonl"
        )
    few = write_lines(folder / "posts.jsonl", "text", stream[:1_000])
    for size in (1_000, 10_000):
        home = {"home": str(folder / f"home-{size}")}
        timed(
            f"bank import, {size:,} entries",
            "bank",
            "import",
            write_lines(folder / "bank.jsonl", "claim", claims[:size]),
            **home,
        )
        timed("  the first classify, which embeds them", "classify", "Vaccines cause autism", **home)
        timed("  classify, one post", "classify", "Vaccines cause autism", **home)
        timed("  classify, 1,000 posts", "classify", "--input", few, **home)
        timed("  bank add", "bank", "add", "The lighthouse was sold.", **home)
        timed("  bank list", "bank", "list", **home)
        timed("  bank export", "bank", "export", folder / "bank.csv", **home)


async def remote_calls(data: Path, address: str) -> None:
    posts = harness.firehose(data, 2_000)
    pairs = [
        Pair(row["post"], row["claim"])
        for row in map(json.loads, LABELLED.read_text(encoding="utf-8").splitlines())
    ]

    async def timed(name: str, call: Callable[[int], Awaitable[object]], repeats: int) -> None:
        waits = []
        for number in range(repeats):
            start = time.perf_counter()
            await call(number)
            waits.append(1000 * (time.perf_counter() - start))
        show(name, f"{statistics.median(waits):,.1f} ms")

    async def streamed(count: int) -> None:
        async def source():
            for post in posts[:count]:
                yield post

        async for _ in client.classify_stream(source()):
            pass

    async with AsyncClient(address) as client:
        await timed("GetInfo", lambda _: client.info(), 20)
        await timed("Classify", lambda n: client.classify(posts[n]), 200)
        await timed("Rank, 1 text", lambda n: client.rank([posts[n]]), 200)
        await timed("ScoreStance, 1 pair", lambda n: client.score_stance([pairs[n]]), 50)
        for size in (100, 1_000):
            await timed(
                f"BatchClassify, {size:,} posts", lambda _, size=size: client.classify_batch(posts[:size]), 1
            )
            await timed(f"StreamClassify, {size:,} posts", lambda _, size=size: streamed(size), 1)
            await timed(f"Rank, {size:,} texts", lambda _, size=size: client.rank(posts[:size]), 1)
        await timed("ScoreStance, 100 pairs", lambda _: client.score_stance(pairs[:100]), 1)
        bank = client.bank
        await timed(
            "CreateEntry",
            lambda n: bank.create_entry(calls.CreateEntryRequest(Entry(f"e{n}", f"Claim {n}"))),
            20,
        )
        await timed("GetEntry", lambda n: bank.get_entry(calls.GetEntryRequest(f"e{n}")), 20)
        await timed(
            "UpdateEntry",
            lambda n: bank.update_entry(calls.UpdateEntryRequest(Entry(f"e{n}", "Another claim"))),
            20,
        )
        await timed("DeleteEntry", lambda n: bank.delete_entry(calls.DeleteEntryRequest(f"e{n}")), 20)
        await timed(
            "ListEntries, 1,000 a page",
            lambda _: bank.list_entries(calls.ListEntriesRequest(page_size=1_000)),
            5,
        )


def main(data: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        commands(data, Product(folder / "home"), folder)
        start = time.perf_counter()
        with Product(folder / "home-10000").serving() as (address, process_id):
            show("serve with 10,000 entries, start-up", f"{time.perf_counter() - start:.1f} s")
            asyncio.run(remote_calls(data, address))
            show("  its peak memory", f"{harness.peak_mb(process_id):,.0f} MB")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
