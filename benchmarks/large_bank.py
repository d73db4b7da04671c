"""Retrieval from 250,000 entries: latency, recall against exact search, memory, and the cost of an edit.

Usage: python benchmarks/large_bank.py PUBLIC_DATA_FOLDER [ENTRIES]

No public bank is that large. This one has CheckThat!'s claims, then real sentences from the other sets, then
halves of those joined anew. It is kept under build/, since embedding it takes minutes.
"""

import asyncio
import random
import re
import sys
import time
from pathlib import Path

import numpy as np

import harness
from claimsieve import Client
from claimsieve.files import write_entries
from claimsieve.models.embedder import Embedder
from claimsieve.models.prepare import load
from claimsieve.text import clean
from claimsieve_retriever.claim_vectors import ClaimVectors
from claimsieve_retriever.settings import RetrieverSettings
from harness import Product, all_active, distinct_posts, show

QUERIES = 500
SOURCES = {
    "checkthat2020_task2/verified_claims.docs.tsv.gz": "vclaim",
    "constraint2021/Constraint_Train.csv.gz": "tweet",
    "fnc1/train_bodies.csv.gz": "articleBody",
    "arc/arc_bodies.csv.gz": "articleBody",
    "ira_trolls/sample.jsonl.gz": "text",
}


def wordings(data: Path, count: int) -> list[str]:
    texts = (
        clean(text)
        for name, column in SOURCES.items()
        for text in distinct_posts(data / name, text_column=column)
    )
    sentences = (sentence for text in texts for sentence in re.split(r"(?<=[.!?])\s+|\n", text))
    found = {
        sentence.casefold(): sentence
        for sentence in sentences
        if 6 <= len(re.findall(r"\w+", sentence)) <= 45 and len(sentence) < 400
    }
    real, chance = [sentence.split() for sentence in found.values()], random.Random(0)
    while len(found) < count:
        first, second = chance.sample(real, 2)
        joined = " ".join(first[: len(first) // 2] + second[len(second) // 2 :])
        found[joined.casefold()] = joined
    return list(found.values())[:count]


async def exact_top_five(home: Path, claims: list[str], posts: list[str]) -> list[set[str]]:
    settings = RetrieverSettings(home=home, device="cpu")
    embedder = Embedder(load(settings.embedder_recipe(), settings))
    vectors = await ClaimVectors(embedder, home).sentences([clean(claim) or claim for claim in claims])
    found = await embedder.embed([clean(post) for post in posts])
    return [{claims[row] for row in np.argpartition(-(vectors @ query.vector), 5)[:5]} for query in found]


def main(data: Path, count: int) -> None:
    product = Product(Path(__file__).parent.parent / f"build/bank-{count}")
    product.home.mkdir(parents=True, exist_ok=True)
    claims = wordings(data, count)
    posts = [post for post in harness.on_topic(data) if len(clean(post)) <= 360][:QUERIES]
    bank = product.home / "bank.jsonl"
    write_entries(all_active(claims), bank)
    show("import", f"{product.run('bank', 'import', bank).seconds:.1f} s")
    show("first use, which embeds what is new", f"{product.run('retrieve', posts[0]).seconds:.1f} s")
    exact = asyncio.run(exact_top_five(product.home, claims, posts))
    start = time.perf_counter()
    with product.serving() as (address, process_id), Client(address) as client:
        show("start-up", f"{time.perf_counter() - start:.1f} s")
        waits = []
        for post in posts:
            start = time.perf_counter()
            client.rank([post])
            waits.append(1000 * (time.perf_counter() - start))
        show(
            "Rank through gRPC, p50 and p95",
            f"{np.percentile(waits, 50):.1f} and {np.percentile(waits, 95):.1f} ms",
        )
        found = client.rank(posts, retrieval_method="dense")
        same = [
            len(right & {match.claim for match in ranking.matches})
            for right, ranking in zip(exact, found, strict=True)
        ]
        show("share of exact dense search's top 5", f"{np.mean(same) / 5:.1%}")
        client.classify_batch(posts[:100])
        claim = "The lighthouse at Port Ellery was sold to a cheese maker."
        product.run("bank", "add", claim, "--id", "edit", "--no-check")
        start = time.perf_counter()
        [ranking] = client.rank(["they sold the Port Ellery lighthouse"])
        show(
            "the first call after an edit",
            f"{time.perf_counter() - start:.2f} s, found {ranking.matches[0].id!r}",
        )
        product.run("bank", "remove", "edit")
        show("peak memory of all three services", f"{harness.peak_mb(process_id):,.0f} MB")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 250_000)
