"""Calls to the bank service, here or on a server."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import TypeVar

from claimsieve import calls
from claimsieve.types import Entry, State
from claimsieve_cli import backend

T = TypeVar("T")

PAGE = 1_000


def call(server: str | None, work: Callable[[calls.BankService], Awaitable[T]]) -> T:
    async def run() -> T:
        async with backend.open_banks(server) as banks:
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


async def all_entries(banks: calls.BankService, bank: str) -> list[Entry]:
    """As they were at one revision: whatever changed while the pages were read is put back."""
    start = (await banks.diff_revisions(calls.DiffRevisionsRequest(bank=bank, page_size=1))).to_revision
    found = {entry.id: entry async for entries in pages(banks, bank) for entry in entries}
    token, end = None, None
    while token != "":
        page = await banks.diff_revisions(calls.DiffRevisionsRequest(start, end, bank, "", PAGE, token or ""))
        for change in page.changes:
            found.pop(change.id, None)
            found |= {change.id: change.before} if change.before else {}
        token, end = page.next_page_token, page.to_revision
    return [found[entry_id] for entry_id in sorted(found)]
