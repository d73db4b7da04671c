"""BankService's logic, on top of the store."""

import asyncio
import base64
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from claimsieve import caller, calls, limits
from claimsieve.errors import AbortedError, AlreadyExistsError, InvalidArgumentError, NotFoundError
from claimsieve.types import Entry
from claimsieve_retriever.bank import rules
from claimsieve_retriever.bank.store import BankStore, Edit

T = TypeVar("T")

_DEFAULT_PAGE = 100
_LARGEST_PAGE = 1_000


class BankEditor:
    def __init__(self, store: BankStore) -> None:
        self._store = store

    async def create_entry(self, request: calls.CreateEntryRequest) -> Entry:
        entry = rules.checked(request.entry)

        def create(edit: Edit) -> Entry:
            if edit.stored([entry.id]):
                raise AlreadyExistsError(f"entry {entry.id!r} exists already")
            return edit.put(entry)

        return await self._edit(request.bank, "create", create)

    async def get_entry(self, request: calls.GetEntryRequest) -> Entry:
        limits.required(request.id, limits.ID_CHARS, "id")
        return _found(
            await asyncio.to_thread(self._store.get, rules.bank_name(request.bank), request.id), request.id
        )

    async def list_entries(self, request: calls.ListEntriesRequest) -> calls.ListEntriesResponse:
        if request.page_size < 0:
            raise InvalidArgumentError(f"is negative; it must be from 1 to {_LARGEST_PAGE:,}", "page_size")
        size = min(request.page_size or _DEFAULT_PAGE, _LARGEST_PAGE)
        try:
            after = base64.b64decode(request.page_token, validate=True).decode()
        except ValueError:
            raise InvalidArgumentError("is not a token that ListEntries gave out", "page_token") from None
        found = await asyncio.to_thread(self._store.page, rules.bank_name(request.bank), after, size + 1)
        token = base64.b64encode(found[size - 1].id.encode()).decode() if len(found) > size else ""
        return calls.ListEntriesResponse(tuple(found[:size]), token)

    async def update_entry(self, request: calls.UpdateEntryRequest) -> Entry:
        change, paths = request.entry, request.update_mask.paths
        limits.required(change.id, limits.ID_CHARS, "entry.id")
        names = rules.EDITABLE if paths == ("*",) else paths or rules.fields_set(change)
        if not set(names) <= set(rules.EDITABLE):
            raise InvalidArgumentError(f"may name only {', '.join(rules.EDITABLE)}", "update_mask")

        def update(edit: Edit) -> Entry:
            stored = _current(edit, change.id, change.etag)
            entry = rules.checked(rules.merged(stored, change, names))
            return stored if entry == stored else edit.put(entry)

        return await self._edit(request.bank, "update", update)

    async def delete_entry(self, request: calls.DeleteEntryRequest) -> calls.DeleteEntryResponse:
        limits.required(request.id, limits.ID_CHARS, "id")

        def delete(edit: Edit) -> calls.DeleteEntryResponse:
            edit.remove(_current(edit, request.id, request.etag).id)
            return calls.DeleteEntryResponse(edit.revision)

        return await self._edit(request.bank, "delete", delete)

    async def import_entries(self, request: calls.ImportEntriesRequest) -> calls.ImportEntriesResponse:
        limits.required_items(request.entries, limits.IMPORT_ENTRIES, "entries")

        def import_all(edit: Edit) -> calls.ImportEntriesResponse:
            given = _by_id(request.entries)
            stored = edit.stored(list(given))
            for entry_id, (position, change) in given.items():
                old = stored.get(entry_id)
                entry = rules.merged(old, change, rules.fields_set(change)) if old else change
                if (entry := rules.checked(entry, f"entries[{position}]")) != old:
                    edit.put(entry)
            changed, created = len(edit.pending), len(given) - len(stored)
            if request.validate_only:
                edit.pending.clear()
            revision = edit.revision if edit.pending else edit.revision - 1
            return calls.ImportEntriesResponse(created, changed - created, len(given) - changed, revision)

        return await self._edit(request.bank, "import", import_all)

    async def list_banks(self, request: calls.ListBanksRequest) -> calls.ListBanksResponse:
        return calls.ListBanksResponse(tuple(await asyncio.to_thread(self._store.banks)))

    async def _edit(self, bank: str, action: str, change: Callable[[Edit], T]) -> T:
        def transact() -> T:
            with self._store.edit(rules.bank_name(bank), caller.current.get().name, action) as edit:
                return change(edit)

        return await asyncio.to_thread(transact)


def _found(entry: Entry | None, entry_id: str) -> Entry:
    if entry is None:
        raise NotFoundError(f"the bank has no entry {entry_id!r}")
    return entry


def _current(edit: Edit, entry_id: str, etag: str) -> Entry:
    entry = _found(edit.stored([entry_id]).get(entry_id), entry_id)
    if etag and etag != entry.etag:
        raise AbortedError(f"entry {entry_id!r} has changed since it was read; read it again")
    return entry


def _by_id(entries: Sequence[Entry]) -> dict[str, tuple[int, Entry]]:
    given: dict[str, tuple[int, Entry]] = {}
    for position, entry in enumerate(entries):
        entry = replace(entry, id=rules.entry_id(entry))
        first, earlier = given.setdefault(entry.id, (position, entry))
        if earlier != entry:
            raise InvalidArgumentError(
                f"repeats the id of entries[{first}] with other values", f"entries[{position}]"
            )
    return given
