"""Reads bank files."""

from collections.abc import Iterator
from dataclasses import fields, replace
from functools import partial
from pathlib import Path

from claimsieve.errors import InvalidArgumentError
from claimsieve.files.cells import cell_array, cell_choice, cell_list, cell_text, unguard
from claimsieve.files.columns import Column, name_key
from claimsieve.files.dates import cell_date
from claimsieve.files.reader import read_rows, records
from claimsieve.files.rows import Record, Row
from claimsieve.types import Entry, FactCheck, Severity, State

CLAIM_ALIASES = ("misconception", "vclaim", "statement", "myth")
LIST_SEPARATORS = {"variants": "|", "tags": ",;|"}

_CHECK_FIELDS = [field.name for field in fields(FactCheck)]
_CHECK_KEYS = {name_key(name): name for name in _CHECK_FIELDS} | {"license": "licence", "link": "url"}


def entry_columns(claim_column: str | None = None, id_column: str | None = None) -> tuple[Column, ...]:
    return (
        Column("id", ("entry_id", "claim_id", "vclaim_id"), chosen=id_column, flag="--id-column"),
        Column("claim", (*CLAIM_ALIASES, "text"), required=True, chosen=claim_column, flag="--claim-column"),
        Column("variants", nested=True),
        Column("correction"),
        Column("tags", nested=True),
        Column("severity"),
        Column("state"),
        Column("false_from"),
        Column("false_until"),
        Column("fact_checks", nested=True),
    )


def read_entries(
    path: str | Path,
    *,
    claim_column: str | None = None,
    id_column: str | None = None,
    format: str | None = None,
) -> Iterator[Record[Entry]]:
    rows = read_rows(path, entry_columns(claim_column, id_column), format=format)
    return records(map(_unguarded, rows), _to_entry)


def _unguarded(row: Row) -> Row:
    if row.format not in ("csv", "tsv"):
        return row
    return replace(row, values={name: unguard(row.text(name)) for name in row.values})


def _to_entry(row: Row) -> Entry:
    if not row.text("claim").strip():
        raise InvalidArgumentError("is empty; write the claim or remove the row", "claim")
    return Entry(
        id=row.text("id") if row.text("id").strip() else "",
        claim=row.text("claim"),
        variants=row.read("variants", partial(cell_list, separators=LIST_SEPARATORS["variants"])),
        correction=row.text("correction"),
        tags=row.read("tags", partial(cell_list, separators=LIST_SEPARATORS["tags"])),
        severity=row.read("severity", partial(cell_choice, Severity)),
        state=row.read("state", partial(cell_choice, State)),
        false_from=row.read("false_from", cell_date),
        false_until=row.read("false_until", cell_date),
        fact_checks=row.read("fact_checks", _fact_checks),
    )


def _fact_checks(value: object) -> tuple[FactCheck, ...]:
    items = [value] if isinstance(value, dict) else cell_array(value)
    if items is None:
        items = [value] if cell_text(value).strip() else []
    return tuple(map(_fact_check, items))


def _fact_check(item: object) -> FactCheck:
    if not isinstance(item, dict):
        raise InvalidArgumentError(
            'must be a JSON array of objects, like [{"publisher": "...", "url": "..."}]'
        )
    values = {}
    for key, value in item.items():
        name = _CHECK_KEYS.get(name_key(str(key)))
        if name is None:
            raise InvalidArgumentError(f"has the unknown key {key!r}; use {', '.join(_CHECK_FIELDS)}")
        values[name] = cell_text(value)
    day = cell_date(values.pop("date", None))
    return FactCheck(date=day, **values)
