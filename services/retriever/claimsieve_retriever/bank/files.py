"""Reads a bank file whole. A bank with rows missing would give wrong answers, so any bad row stops it."""

from dataclasses import replace
from pathlib import Path

from claimsieve import limits
from claimsieve.errors import InvalidArgumentError
from claimsieve.files import read_entries, refuse_bad_rows
from claimsieve.types import Entry
from claimsieve_retriever.bank import rules

STARTER = Path(__file__).parent / "starter.jsonl"


def load_entries(
    path: str | Path,
    *,
    claim_column: str | None = None,
    id_column: str | None = None,
    format: str | None = None,
) -> list[Entry]:
    """Entries come back as the file gave them, apart from their ids."""
    entries: dict[str, tuple[int, Entry]] = {}
    problems: list[tuple[int, str]] = []
    for record in read_entries(path, claim_column=claim_column, id_column=id_column, format=format):
        try:
            if record.value is None:
                raise InvalidArgumentError(record.error)
            entry = replace(record.value, id=rules.checked(record.value, "").id)
            line, earlier = entries.setdefault(entry.id, (record.line, entry))
            # Without ids, rows whose claims differ only in case or spacing are one entry.
            if entry != (earlier if record.value.id else replace(earlier, claim=entry.claim)):
                raise InvalidArgumentError(
                    f"repeats the {'id' if record.value.id else 'claim'} of line {line} with other values"
                )
        except InvalidArgumentError as error:
            problems.append((record.line, str(error)))
        limits.at_most(entries, limits.IMPORT_ENTRIES, str(path))
    refuse_bad_rows(path, problems)
    return [entry for _, entry in entries.values()]
