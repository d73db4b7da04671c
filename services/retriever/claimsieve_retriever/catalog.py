"""Where a search gets its snapshot: a stored bank's latest revision, or a bank that never changes."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from claimsieve.errors import InvalidArgumentError
from claimsieve.types import DEFAULT_BANK, Entry, State
from claimsieve_retriever.bank import rules
from claimsieve_retriever.bank.files import STARTER, load_entries
from claimsieve_retriever.claim_vectors import ClaimVectors
from claimsieve_retriever.index.snapshot import Snapshot, wordings_of

if TYPE_CHECKING:
    from claimsieve_retriever.bank.store import BankStore

# Past this, searching the added rows and skipping the dead ones costs more than a rebuild saves.
_EDITED_ROWS = 4_096


@dataclass(frozen=True, slots=True)
class OpenBank:
    name: str
    snapshot: Snapshot
    starter: bool = False


class Catalog(Protocol):
    async def open(self, name: str) -> OpenBank: ...


async def _apply(
    old: Snapshot, revision: int, changed: Mapping[str, Entry | None], vectors: ClaimVectors
) -> Snapshot:
    active = [entry for entry in changed.values() if entry and entry.state is State.ACTIVE]
    added = await asyncio.to_thread(wordings_of, active)
    embedded = await vectors.sentences([wording.cleaned for wording in added])
    new = await asyncio.to_thread(old.edited, revision, changed, added, embedded)
    return await asyncio.to_thread(new.compacted) if new.edited_rows > _EDITED_ROWS else new


class FixedBank:
    def __init__(self, name: str, entries: Sequence[Entry], vectors: ClaimVectors) -> None:
        self._name = name
        self._entries = {entry.id: entry for entry in map(rules.checked, entries)}
        self._vectors = vectors
        self._snapshot: asyncio.Task[Snapshot] | None = None

    async def open(self, name: str) -> OpenBank:
        if name:
            raise InvalidArgumentError("cannot be chosen while a bank file is in use", "bank")
        if self._snapshot is None:
            self._snapshot = asyncio.create_task(_apply(Snapshot(), 0, self._entries, self._vectors))
        return OpenBank(self._name, await asyncio.shield(self._snapshot))


class StoredBanks:
    """Asks the database for the revision on every call, so it also sees other processes' edits at once."""

    def __init__(self, store: "BankStore", vectors: ClaimVectors, *, allow_starter: bool) -> None:
        self._store = store
        self._vectors = vectors
        self._allow_starter = allow_starter
        self._starter: FixedBank | None = None
        self._snapshots: dict[str, Snapshot] = {}
        self._refreshing: dict[str, asyncio.Task[None]] = {}

    async def open(self, name: str) -> OpenBank:
        bank = rules.bank_name(name)
        revisions = self._store.revisions()
        if self._allow_starter and not revisions and not name:
            self._starter = self._starter or FixedBank("starter", load_entries(STARTER), self._vectors)
            return OpenBank("starter", (await self._starter.open("")).snapshot, starter=True)
        if bank not in revisions and bank != DEFAULT_BANK:
            raise rules.no_bank(bank)
        while bank not in self._snapshots or self._snapshots[bank].revision < revisions.get(bank, 0):
            if bank not in self._refreshing or self._refreshing[bank].done():
                self._refreshing[bank] = asyncio.create_task(self._refresh(bank))
            # A caller who gives up must not stop the refresh that the next one needs.
            await asyncio.shield(self._refreshing[bank])
        return OpenBank(bank, self._snapshots[bank])

    async def _refresh(self, bank: str) -> None:
        old = self._snapshots.get(bank) or Snapshot()
        delta = await asyncio.to_thread(self._store.since, bank, old.revision)
        self._snapshots[bank] = await _apply(old, delta.revision, delta.entries, self._vectors)
