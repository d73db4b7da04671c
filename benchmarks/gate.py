"""Measures the share of posts that pass the embedder's gate: python benchmarks/gate.py DATA_FOLDER"""

import argparse
import asyncio
from pathlib import Path

import harness
from claimsieve.files import read_entries
from claimsieve.models.embedder import Embedder
from claimsieve.models.prepare import load
from claimsieve.text import split_passages
from claimsieve_retriever.bank.files import STARTER, load_entries
from claimsieve_retriever.catalog import FixedBank
from claimsieve_retriever.claim_vectors import ClaimVectors
from claimsieve_retriever.settings import RetrieverSettings
from verdicts import share

POSTS = 5_000


async def main(data: Path) -> None:
    settings = RetrieverSettings()
    embedder = Embedder(load(settings.embedder_recipe(), settings))
    records = read_entries(data / "checkthat2020_task2/verified_claims.docs.tsv.gz", claim_column="vclaim")
    broad = harness.all_active([record.value.claim for record in records if record.value])
    streams = {
        "everyday": harness.everyday(data)[-POSTS:],
        "political": harness.distinct_posts(data / "real_posts/debate_2020.jsonl.gz")[:POSTS],
    }
    for entries in (load_entries(STARTER), broad[::10], broad):
        bank = await FixedBank("measured", entries, ClaimVectors(embedder, settings.home)).open("")
        snapshot = bank.index.active
        for name, posts in streams.items():
            read = embedder.gate.read_posts([part.text for post in posts for part in split_passages(post)])
            passed = share(snapshot.gate_index.passing(read, snapshot.alive))
            harness.show(f"{name} posts passed, with {len(entries):,} entries", passed)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    asyncio.run(main(parser.parse_args().data))
