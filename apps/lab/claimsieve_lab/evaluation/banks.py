"""The bank that an evaluation runs against, and how its entries line up with the labels."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from claimsieve.bank_rules import entry_id
from claimsieve.errors import InvalidArgumentError
from claimsieve.files import Column, entry_columns, read_rows
from claimsieve.types import Entry
from claimsieve_lab.evaluation.cases import RELEVANT, Case, Label, wording_key
from claimsieve_retriever.bank.files import load_entries

log = logging.getLogger(__name__)


def read_bank(
    path: Path, *, variant_column: str | None = None, variants: bool = True, rating_column: str | None = None
) -> list[Entry]:
    """A fact-check's title often words the claim as people post it, so it is matched as a variant."""
    entries = load_entries(path, rating_column=rating_column)
    if not variants:
        return entries
    titles = defaultdict(list)
    column = Column("title", chosen=variant_column, flag="--variant-column")
    for row in read_rows(path, (*entry_columns(), column)):
        if any(map(str.isalnum, row.plain("title"))):
            titles[entry_id(Entry(row.text("id"), row.text("claim")))].append(row.plain("title"))
    return [replace(entry, variants=(*entry.variants, *titles[entry.id])) for entry in entries]


def own_bank(cases: Sequence[Case]) -> list[Entry]:
    """Every claim that the labels name, whatever the stance to it."""
    claims = {wording_key(label.claim): label.claim for case in cases for label in case.labels}
    return [Entry(entry_id(Entry(claim=claim)), claim) for claim in claims.values()]


def aligned(cases: Sequence[Case], entries: Sequence[Entry]) -> list[Case]:
    """Gives each label its entry's id. Wording goes first, since two files may number their claims apart."""
    by_id = {entry.id: entry for entry in entries}
    by_wording = {wording_key(variant): entry for entry in entries for variant in entry.variants}
    by_wording |= {wording_key(entry.claim): entry for entry in entries}

    def find(label: Label) -> Entry | None:
        return by_wording.get(wording_key(label.claim)) or by_id.get(label.claim_id)

    def in_bank(label: Label) -> Label:
        entry = find(label)
        return replace(label, claim_id=entry.id, claim=label.claim or entry.claim) if entry else label

    found = {label.key: bool(find(label)) for case in cases for label in case.labelled(RELEVANT)}
    if found and not any(found.values()):
        raise InvalidArgumentError("holds none of the labelled claims, by wording or by id", "--bank")
    if missing := sum(not present for present in found.values()):
        log.warning("%d of %d labelled claims are not in the bank, and count as missed.", missing, len(found))
    return [replace(case, labels=tuple(map(in_bank, case.labels))) for case in cases]
