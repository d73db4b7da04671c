"""Some of a bank's entries, ready to search.

A row is one wording of an entry. An edit makes a new snapshot that marks the old rows dead and
appends new ones, so searches in progress are not disturbed and nothing large is rebuilt.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from claimsieve.models.gate import Gate, GateText
from claimsieve.models.runtime import Floats
from claimsieve.text import (
    SUPPORTED_LANGUAGES,
    canonical_url,
    clean,
    content_terms,
    language_of,
    primary_subtag,
    terms,
    title_language,
)
from claimsieve.types import Entry, PageRole
from claimsieve_retriever.index.dense import DenseIndex, Rows
from claimsieve_retriever.index.gate_index import GateIndex
from claimsieve_retriever.index.lexical import LexicalIndex
from claimsieve_retriever.index.periods import Periods

Mask = NDArray[np.bool_]

# From here the gate reads only the rows that a search finds, which spares a large bank's memory and start.
_NO_GATE_INDEX_FROM = 30_000


@dataclass(frozen=True, slots=True)
class Wording:
    entry: Entry
    original: str
    cleaned: str
    """Empty if the index's embedder does not read it. Such a row is never searched."""
    language: str
    claim_language: str
    pages: tuple[tuple[str, PageRole], ...] = ()
    """On an entry's first wording, the canonical URLs that the entry lists."""


def wordings_of(entries: Collection[Entry]) -> list[Wording]:
    return [wording for entry in entries for wording in _wordings(entry)]


def claim_language(entry: Entry, cleaned: str) -> str:
    declared = primary_subtag(entry.language)
    return language_of(cleaned) if declared in ("", "und") else declared


def _wordings(entry: Entry) -> Iterator[Wording]:
    claim = clean(entry.claim) or entry.claim
    language = claim_language(entry, claim)
    yield Wording(entry, entry.claim, claim, language, language, _pages(entry))
    for variant in entry.variants:
        cleaned = clean(variant) or variant
        # A variant may be worded as a denial, so it is of no use without a claim that can be judged.
        own = title_language(cleaned, language) if language in SUPPORTED_LANGUAGES else language
        yield Wording(entry, variant, cleaned, own, language)


def _pages(entry: Entry) -> tuple[tuple[str, PageRole], ...]:
    """A page that is listed both ways is a fact-check, so that sharing it accuses nobody."""
    roles = {canonical_url(url): PageRole.APPEARANCE for url in entry.links}
    roles |= {canonical_url(check.url): PageRole.FACT_CHECK for check in entry.fact_checks}
    return tuple((page, role) for page, role in roles.items() if page)


def _by_language(old: Mapping[str, Mask], added: Sequence[str], alive: Mask) -> dict[str, Mask]:
    """`added` has the languages of the rows that `old` lacks."""
    languages = np.array(added, np.str_)
    none = np.zeros(len(alive) - len(added), np.bool_)
    masks = {
        code: np.concatenate([old.get(code, none), languages == code]) & alive for code in {*old, *added}
    }
    return {code: mask for code, mask in masks.items() if mask.any()}


@dataclass(frozen=True)
class Snapshot:
    wordings: Sequence[Wording] = ()
    rows_of: Mapping[str, range] = field(default_factory=dict)
    """The live rows, by entry id."""
    alive: Mask = field(default_factory=lambda: np.zeros(0, np.bool_))
    lexical: LexicalIndex = field(default_factory=LexicalIndex.empty)
    dense: DenseIndex | None = None
    edited_rows: int = 0
    """Rows added or killed since the indexes were built."""
    multilingual: bool = False
    """Whether its embedder reads several languages."""
    rows_by_language: Mapping[str, Mask] = field(default_factory=dict)
    """The live rows of each language that has any."""
    rows_by_claim_language: Mapping[str, Mask] = field(default_factory=dict)
    """The same, by the language of each row's claim."""
    claims: Mask = field(default_factory=lambda: np.zeros(0, np.bool_))
    """Each entry's first row."""
    read: Mask = field(default_factory=lambda: np.zeros(0, np.bool_))
    """The rows that its embedder reads."""
    gate: Gate | None = None
    """Its embedder's."""
    gate_index: GateIndex | None = None

    def terms(self, cleaned: str, languages: Sequence[str]) -> list[str]:
        return content_terms(cleaned, languages) if self.multilingual else terms(cleaned, languages[0])

    def edited(self, removed: Collection[str], added: Sequence[Wording], vectors: Floats) -> "Snapshot":
        """`removed` must include the entries that `added` replaces."""
        rows_of = dict(self.rows_of)
        alive = np.concatenate([self.alive, np.ones(len(added), np.bool_)])
        dead = [row for entry_id in removed for row in rows_of.pop(entry_id, ())]
        alive[dead] = False
        claims = np.concatenate([self.claims, np.zeros(len(added), np.bool_)])
        for row, wording in enumerate(added, len(self.wordings)):
            first = rows_of[wording.entry.id].start if wording.entry.id in rows_of else row
            rows_of[wording.entry.id] = range(first, row + 1)
            claims[first] = True
        dense = self.dense
        if added:
            dense = dense.extended(vectors) if dense else DenseIndex.build(vectors)
        read = np.concatenate([self.read, np.array([bool(wording.cleaned) for wording in added], np.bool_)])
        texts = (self.terms(wording.cleaned, [wording.language]) for wording in added)
        edited_rows = self.edited_rows + len(dead) + len(added) if self.dense else 0
        return Snapshot(
            wordings=[*self.wordings, *added],
            rows_of=rows_of,
            alive=alive,
            lexical=self.lexical.extended(texts, alive & read),
            dense=dense,
            edited_rows=edited_rows,
            multilingual=self.multilingual,
            rows_by_language=_by_language(self.rows_by_language, [row.language for row in added], alive),
            rows_by_claim_language=_by_language(
                self.rows_by_claim_language, [row.claim_language for row in added], alive
            ),
            claims=claims,
            read=read,
            gate=self.gate,
            gate_index=self._gate_index(added, vectors),
        )

    def _gate_index(self, added: Sequence[Wording], vectors: Floats) -> GateIndex | None:
        if self.gate is None or len(self.wordings) + len(added) >= _NO_GATE_INDEX_FROM:
            return None
        index = self.gate_index or GateIndex.empty(self.gate)
        return index.extended([wording.cleaned for wording in added], vectors)

    def gate_admits(self, post: GateText, rows: Rows) -> Mask:
        """Whether the post reaches the gate's threshold with each row. `rows` must be in ascending order."""
        if self.gate_index:
            return self.gate_index.admits(post, rows)
        assert self.gate is not None
        assert self.dense is not None
        claims = self.gate.read_claims([self.wordings[row].cleaned for row in rows], self.dense.vectors(rows))
        return self.gate.scores(post, *claims) >= self.gate.threshold

    def compacted(self) -> "Snapshot":
        rows = np.flatnonzero(self.alive)
        assert self.dense is not None
        wordings = [self.wordings[row] for row in rows.tolist()]
        return Snapshot(multilingual=self.multilingual, gate=self.gate).edited(
            (), wordings, self.dense.vectors(rows)
        )

    def entries(self) -> list[Entry]:
        return [self.wordings[rows.start].entry for rows in self.rows_of.values()]

    def select(self, tags: Collection[str], entry_ids: Collection[str]) -> Mask:
        allowed = self.alive
        if tags:
            allowed = allowed & self._mask([row for tag in tags for row in self._rows_by_tag.get(tag, ())])
        if entry_ids:
            allowed = allowed & self._mask([row for key in entry_ids for row in self.rows_of.get(key, ())])
        return allowed

    def count_entries(self, allowed: Mask) -> int:
        if allowed is self.alive:
            return len(self.rows_of)
        return int(np.count_nonzero(allowed & self.claims))

    def _mask(self, rows: list[int]) -> Mask:
        mask = np.zeros_like(self.alive)
        mask[rows] = True
        return mask

    @cached_property
    def _rows_by_tag(self) -> Mapping[str, list[int]]:
        rows = defaultdict(list)
        for row, wording in enumerate(self.wordings):
            for tag in wording.entry.tags:
                rows[tag].append(row)
        return rows

    @cached_property
    def rows_by_page(self) -> Mapping[str, list[tuple[int, PageRole]]]:
        """Dead rows included."""
        rows = defaultdict(list)
        for row, wording in enumerate(self.wordings):
            for page, role in wording.pages:
                rows[page].append((row, role))
        return dict(rows)

    @cached_property
    def periods(self) -> Periods:
        return Periods([wording.entry for wording in self.wordings])
