"""One revision of a bank: the entries that decide verdicts and, indexed apart, those that must not.

In one index, a shadow entry could push an active one off the shortlist, or lower its relevance.
"""

import asyncio
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from itertools import count

import numpy as np
from numpy.typing import NDArray

from claimsieve.models.on_demand import NotReadyError, OnDemand
from claimsieve.types import Audience, Entry, State, in_utc
from claimsieve_retriever.claim_vectors import ClaimVectors
from claimsieve_retriever.index.marks import Marks
from claimsieve_retriever.index.snapshot import Mask, Snapshot, Wording, wordings_of

# Past this, searching the added rows and skipping the dead ones costs more than a rebuild saves.
_EDITED_ROWS = 4_096

_serials = count()


@dataclass(frozen=True, slots=True)
class Layer:
    snapshot: Snapshot
    allowed: Mask
    tokens: Callable[[str], NDArray[np.int8]]
    shadow: bool = False

    def allowed_on(self, day: int | None) -> Mask:
        """`day` is an ordinal. None ignores the entries' dates."""
        return self.allowed if day is None else self.snapshot.periods.narrowed(self.allowed, day)

    def claim(self, entry_id: str, allowed: Mask) -> Wording | None:
        rows = self.snapshot.rows_of.get(entry_id)
        return self.snapshot.wordings[rows.start] if rows and allowed[rows.start] else None


def days_of(
    times: Iterable[datetime | None], layers: Sequence[Layer], audience: Audience | None
) -> list[int | None]:
    """The day to search on for each post. For the cache, posts that meet the same entries get one day."""
    now = datetime.now(UTC)

    def day_of(time: datetime | None) -> int:
        day = in_utc(time or now).toordinal()
        return max((layer.snapshot.periods.last_change(day) for layer in layers), default=day)

    return [None if audience is Audience.EDITOR else day_of(time) for time in times]


def in_languages(
    layers: Iterable[Layer], languages: Collection[str], *, of_claim: bool = False
) -> list[Layer]:
    """The layers with only their rows in these languages, and without those that have none.

    With `of_claim`, it is the language of a row's claim that counts.
    """
    narrowed = []
    for layer in layers:
        by_language = layer.snapshot.rows_by_claim_language if of_claim else layer.snapshot.rows_by_language
        masks = [rows for language, rows in by_language.items() if language in languages]
        if len(masks) == len(by_language):
            narrowed.append(layer)
        elif masks and (allowed := layer.allowed & np.logical_or.reduce(masks)).any():
            narrowed.append(replace(layer, allowed=allowed))
    return narrowed


def _not_begun() -> "OnDemand[BankIndex]":
    return OnDemand("The bank's multilingual index")


@dataclass(frozen=True)
class BankIndex:
    revision: int = 0
    stamp: str = ""
    active: Snapshot = field(default_factory=Snapshot)
    unpublished: Snapshot = field(default_factory=Snapshot)
    marks: Marks = field(default_factory=Marks)
    aliases: Mapping[str, str] = field(default_factory=dict)
    vectors: ClaimVectors | None = None
    """None until there is an entry."""
    multilingual: "OnDemand[BankIndex]" = field(default_factory=_not_begun, compare=False)
    """The same revision under the multilingual embedder. Once it is begun, edits keep it up."""
    serial: int = field(default_factory=lambda: next(_serials))
    """Tells indexes apart for caches. A restored bank may use a revision's number again."""

    async def edited(
        self, revision: int, stamp: str, changed: Mapping[str, Entry | None], vectors: ClaimVectors
    ) -> "BankIndex":
        kept = _searched(changed.values())
        marks = await self.marks.edited(changed, kept, vectors)
        aliases = {alias: entry_id for alias, entry_id in self.aliases.items() if entry_id not in changed}
        aliases |= {alias: entry.id for entry in kept for alias in entry.aliases}
        active, unpublished = [
            await _edited(snapshot, changed, [e for e in kept if (e.state is State.ACTIVE) == live], vectors)
            for snapshot, live in ((self.active, True), (self.unpublished, False))
        ]
        new = BankIndex(revision, stamp, active, unpublished, marks, aliases, vectors)
        previous = self.multilingual

        async def edit_multilingual() -> BankIndex:
            old = await previous.result(wait=True)
            assert old.vectors is not None
            return await old.edited(revision, stamp, changed, old.vectors)

        if previous.value or previous.running:
            new.multilingual.begin(edit_multilingual)
            # Both indexes take an edit at once. But no edit waits for the first build, or fails with it.
            with suppress(NotReadyError):
                await new.multilingual.result(wait=previous.value is not None)
        return new

    async def embed_ahead(self, entries: Collection[Entry | None]) -> None:
        """Stores the vectors that `edited` will need for these entries."""
        if self.vectors:
            rows = await asyncio.to_thread(_wordings_for, self.vectors, _searched(entries))
            await self.vectors.sentences([row.cleaned for row in rows])
        if self.multilingual.value:
            await self.multilingual.value.embed_ahead(entries)

    async def reindexed(self, vectors: ClaimVectors) -> "BankIndex":
        """The same entries under another embedder."""
        live, unlisted = await asyncio.to_thread(lambda: (self.active.entries(), self.unpublished.entries()))
        by_entry = self.marks.by_entry
        marked = [replace(e, examples=by_entry[e.id].examples) for e in live + unlisted if e.id in by_entry]
        return replace(
            self,
            active=await _edited(Snapshot(), (), live, vectors),
            unpublished=await _edited(Snapshot(), (), unlisted, vectors),
            marks=await Marks().edited((), marked, vectors),
            vectors=vectors,
            multilingual=_not_begun(),
            serial=next(_serials),
        )

    def with_active(self, starter: "BankIndex") -> "BankIndex":
        """This bank's drafts and shadow entries, beside the starter bank's active ones.

        Marks and aliases go by id, so those that would touch a starter entry are left out.
        """
        taken = starter.active.rows_of
        return replace(
            self,
            active=starter.active,
            marks=replace(
                self.marks,
                by_entry={key: own for key, own in self.marks.by_entry.items() if key not in taken},
            ),
            aliases={
                alias: key for alias, key in self.aliases.items() if taken.keys().isdisjoint((alias, key))
            },
            multilingual=_not_begun(),
            serial=next(_serials),
        )

    def layers(
        self, audience: Audience | None, tags: Collection[str], entry_ids: Collection[str]
    ) -> list[Layer]:
        """Those with something to search."""
        ids = [self.aliases.get(entry_id, entry_id) for entry_id in entry_ids]
        layers: list[Layer] = []
        if self.vectors is None:
            return layers
        tokens = self.vectors.tokens
        if audience is not Audience.PREVIEW or ids:
            layers.append(Layer(self.active, self.active.select(tags, ids), tokens))
        if audience and self.unpublished.rows_of:
            allowed, traffic = self.unpublished.select(tags, ids), audience is Audience.TRAFFIC
            layers.append(
                Layer(self.unpublished, allowed & self._in_shadow if traffic else allowed, tokens, traffic)
            )
        return [layer for layer in layers if layer.allowed.any()]

    @cached_property
    def _in_shadow(self) -> Mask:
        return np.array([row.entry.state is State.SHADOW for row in self.unpublished.wordings], np.bool_)


def _wordings_for(vectors: ClaimVectors, entries: Collection[Entry]) -> list[Wording]:
    return [row if vectors.takes(row.language) else replace(row, cleaned="") for row in wordings_of(entries)]


def _searched(entries: Iterable[Entry | None]) -> list[Entry]:
    return [entry for entry in entries if entry and entry.state is not State.RETIRED]


async def _edited(
    old: Snapshot, changed: Collection[str], entries: list[Entry], vectors: ClaimVectors
) -> Snapshot:
    if not entries and old.rows_of.keys().isdisjoint(changed):
        return old
    if not old.wordings:
        old = Snapshot(multilingual=vectors.multilingual, gate=vectors.gate)
    # Dead rows linger, and must not keep a purged post in memory.
    bare = [
        replace(e, examples=(), counter_examples=()) if e.examples or e.counter_examples else e
        for e in entries
    ]
    added = await asyncio.to_thread(_wordings_for, vectors, bare)
    embedded = await vectors.sentences([wording.cleaned for wording in added])
    new = await asyncio.to_thread(old.edited, changed, added, embedded)
    return await asyncio.to_thread(new.compacted) if new.edited_rows > _EDITED_ROWS else new
