"""Short ways to call a bank service."""

from dataclasses import replace

from claimsieve import calls
from claimsieve.types import Bank, Entry, Revision


async def create(editor: calls.BankService, entry: Entry, bank: str = "") -> Entry:
    return await editor.create_entry(calls.CreateEntryRequest(entry, bank))


async def update(editor: calls.BankService, entry: Entry, *paths: str, bank: str = "") -> Entry:
    return await editor.update_entry(calls.UpdateEntryRequest(entry, calls.FieldMask(paths), bank))


async def import_all(
    editor: calls.BankService, *entries: Entry, **options: object
) -> calls.ImportEntriesResponse:
    return await editor.import_entries(calls.ImportEntriesRequest(entries, **options))


async def listed(editor: calls.BankService) -> tuple[Entry, ...]:
    return (await editor.list_entries(calls.ListEntriesRequest(page_size=1_000))).entries


async def banks(editor: calls.BankService) -> tuple[Bank, ...]:
    return (await editor.list_banks(calls.ListBanksRequest())).banks


async def get(editor: calls.BankService, entry_id: str) -> Entry:
    return await editor.get_entry(calls.GetEntryRequest(entry_id))


async def contents(editor: calls.BankService) -> dict[str, Entry]:
    return {entry.id: replace(entry, revision=0, etag="") for entry in await listed(editor)}


async def history(editor: calls.BankService, entry_id: str = "") -> tuple[Revision, ...]:
    return (await editor.list_revisions(calls.ListRevisionsRequest(id=entry_id, page_size=1_000))).revisions
