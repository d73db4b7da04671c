"""How soon an edit is live on two retrievers over PostgreSQL, under load.

Usage: make trial NAME="edits PUBLIC_DATA_FOLDER ENTRIES"

The bank is that of large_bank.py, and shares its embeddings under build/.
"""

import asyncio
import itertools
import sys
import time
import uuid
from contextlib import AsyncExitStack, ExitStack
from pathlib import Path

import harness
from claimsieve import AsyncClient, calls
from claimsieve.types import Entry
from claimsieve_retriever.bank.editor import BankEditor
from claimsieve_retriever.bank.store import BankStore
from harness import all_active
from large_bank import wordings
from support.postgres import running_postgres
from support.processes import ROOT, Cli
from trials.outcome import expect, finish
from trials.traffic import traffic

EDITS = 20
POSTS_A_SECOND = 20


async def live_after(client: AsyncClient, claim: str, entry_id: str, since: float) -> float:
    """Asks for no revision, so this is the time that the replica takes by itself."""
    while entry_id not in [match.id for match in (await client.rank([claim], 1))[0].matches]:
        await asyncio.sleep(0.05)
    return time.perf_counter() - since


async def measure(addresses: list[str], posts: list[str], target: float) -> None:
    async with AsyncExitStack() as stack:
        clients = [await stack.enter_async_context(AsyncClient(address, retries=0)) for address in addresses]
        turns, waits = itertools.cycle(clients), []
        async with traffic(lambda post: next(turns).classify(post), posts, POSTS_A_SECOND) as made:
            for number in range(EDITS):
                await asyncio.sleep(1)
                entry = Entry(
                    f"new-{number}", f"Lighthouse {uuid.uuid4().int % 10**6} was sold to a cheese maker."
                )
                began = time.perf_counter()
                _, *seconds = await asyncio.gather(
                    clients[number % 2].bank.create_entry(calls.CreateEntryRequest(entry)),
                    *(live_after(client, entry.claim, entry.id, began) for client in clients),
                )
                waits.append(max(seconds))
    expect(
        "live on both: median, slowest",
        f"{sorted(waits)[EDITS // 2]:.2f} s, {max(waits):.2f} s",
        max(waits) <= target,
    )
    failed = sum(call.failed for call in made)
    expect("failed calls", f"{failed} of {len(made):,}", not failed)


def main(data: Path, count: int) -> None:
    with running_postgres() as database, ExitStack() as stack:
        url, home = database.new_database(), ROOT / "build/bank-250000"
        entries = all_active(wordings(data, count))
        asyncio.run(BankEditor(BankStore(home, url)).import_entries(calls.ImportEntriesRequest(entries)))
        cli = Cli(home, {"CLAIMSIEVE_DATABASE_URL": url, "CLAIMSIEVE_CACHE_SIZE": 0, "CLAIMSIEVE_THREADS": 1})
        stance, *retrievers = (
            stack.enter_context(cli.serving(name)).address for name in ("stance", "retriever", "retriever")
        )
        gateways = [
            stack.enter_context(cli.serving("gateway", "--retriever", retriever, "--stance", stance)).address
            for retriever in retrievers
        ]
        asyncio.run(measure(gateways, harness.firehose(data, 2_000), 1 if count <= 10_000 else 5))
    finish()


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
