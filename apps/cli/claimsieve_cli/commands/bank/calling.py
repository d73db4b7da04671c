"""Calls to the bank service, here or on a server."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import TypeVar

from claimsieve import calls
from claimsieve.types import Entry, State
from claimsieve_runtime import wiring

T = TypeVar("T")

PAGE = 1_000


def call(server: str | None, work: Callable[[calls.BankService], Awaitable[T]]) -> T:
    async def run() -> T:
        async with wiring.open_banks(server) as banks:
            return await work(banks)

    return asyncio.run(run())


async def pages(
    banks: calls.BankService, bank: str, state: State | None = None, search: str = ""
) -> AsyncIterator[Sequence[Entry]]:
    token = None
    while token != "":
        page = await banks.list_entries(calls.ListEntriesRequest(bank, PAGE, token or "", state, search))
        token = page.next_page_token
        yield page.entries


async def diff_pages(
    banks: calls.BankService, bank: str, start: int | None, end: int | None = None, entry_id: str = ""
) -> AsyncIterator[calls.DiffRevisionsResponse]:
    """At least one. The first fixes the two revisions, so that later writes do not move them."""
    token = None
    while token != "":
        page = await banks.diff_revisions(
            calls.DiffRevisionsRequest(start, end, bank, entry_id, PAGE, token or "")
        )
        token, start, end = page.next_page_token, page.from_revision, page.to_revision
        yield page


async def all_entries(banks: calls.BankService, bank: str) -> list[Entry]:
    """As they were at one revision: whatever changed while the pages were read is put back."""
    start = (await banks.diff_revisions(calls.DiffRevisionsRequest(bank=bank, page_size=1))).to_revision
    found = {entry.id: entry async for entries in pages(banks, bank) for entry in entries}
    async for page in diff_pages(banks, bank, start):
        for change in page.changes:
            if change.before:
                found[change.id] = change.before
            else:
                found.pop(change.id, None)
    return [found[entry_id] for entry_id in sorted(found)]
