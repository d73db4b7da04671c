"""Reads bank files."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from enum import Enum, auto
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from claimsieve import limits
from claimsieve.errors import InvalidArgumentError
from claimsieve.files import bank_table
from claimsieve.files.cells import cell_array, cell_choice, cell_list, cell_share, cell_text, unguard
from claimsieve.files.columns import Column, is_unnamed, name_key
from claimsieve.files.dates import DateOrder, cell_date, order_shown, settled_order
from claimsieve.files.formats import find_format
from claimsieve.files.rating_column import NO_RATINGS, RATING, find_ratings
from claimsieve.files.reader import rows_in, to_record
from claimsieve.files.reviews import TITLE_CHARS, UNRATED, holds_reviews, read_reviews, review_day
from claimsieve.files.rows import Record, Row
from claimsieve.files.source import opened
from claimsieve.identifiers import language_tag
from claimsieve.types import Entry, Example, FactCheck, Severity, State

log = logging.getLogger(__name__)

CLAIM_ALIASES = (
    *("misconception", "vclaim", "statement", "myth"),
    *("afirmación", "afirmação", "alegação", "affirmation", "allégation", "Behauptung", "affermazione"),
    *("twierdzenie", "утверждение", "iddia", "ادعاء", "الادعاء", "दावा", "klaim", "说法", "說法"),
)
LIST_SEPARATORS = {"variants": "|", "tags": ",;|", "aliases": "|", "edited_fields": ",;|", "links": "| "}

# One fact-check, spread over a row. Other tools' files use these names for lists too, which are ignored.
_CHECK_COLUMNS = (
    Column("publisher", ("fact_checker", "checked_by", "organization", "organisation")),
    Column("url", ("link", "source_url", "review_url", "fact_check_url")),
    Column("source"),
    Column("licence", ("license",)),
)
# These describe a fact-check only in a file with ratings.
_REVIEW_COLUMNS = (
    Column("title", ("review_title", "fact_check_title")),
    Column("date", ("review_date", "fact_check_date", "date_published")),
    Column("explanation"),
)
_ONLY_IN_BANKS = (
    *("variants", "correction", "severity", "state", "false_from", "false_until", "threshold"),
    *("fact_checks", "examples", "counter_examples"),
)
_CHECK_FIELDS = [field.name for field in fields(FactCheck)]
_CHECK_KEYS = {name_key(name): name for name in _CHECK_FIELDS} | {"license": "licence", "link": "url"}
ENTRY_FIELDS = (
    *("id", "claim", "variants", "correction", "tags", "severity", "state", "false_from", "false_until"),
    *("fact_checks", "threshold", "examples", "counter_examples", "aliases", "edited_fields", "etag"),
    *("language", "links"),
)


def entry_columns(claim_column: str | None = None, id_column: str | None = None) -> tuple[Column, ...]:
    return (
        Column("id", ("entry_id", "claim_id", "vclaim_id"), chosen=id_column, flag="--id-column"),
        Column("claim", (*CLAIM_ALIASES, "text"), required=True, chosen=claim_column, flag="--claim-column"),
        *(Column(name, ("lang",) if name == "language" else ()) for name in ENTRY_FIELDS[2:]),
    )


class Origin(Enum):
    FEED = auto()
    """ClaimReview, or a response of the Fact Check API."""
    DUMP = auto()
    """A table of rated claims, with none of the columns that only a bank has."""
    OWN = auto()


@dataclass(frozen=True, slots=True)
class EntryFile:
    records: list[Record[Entry]]
    origin: Origin
    ignored: tuple[str, ...] = ()
    """The columns that have values but were not used, as they are named to the user."""


def read_entries(path: str | Path, **options: Any) -> Iterator[Record[Entry]]:
    """The records of `read_entry_file`."""
    yield from read_entry_file(path, **options).records


def read_entry_file(
    path: str | Path,
    *,
    claim_column: str | None = None,
    id_column: str | None = None,
    format: str | None = None,
    encoding: str | None = None,
    rating_column: str | None = None,
    is_rating: Callable[[str], bool] = lambda _: False,
    index_as_id: bool = True,
) -> EntryFile:
    """`is_rating` says whether a cell is one of the usual ratings, which helps to find their column.

    An unnamed first column is the id if no other is. If it holds numbers, that needs `index_as_id`.
    """
    known = [*entry_columns(claim_column, id_column), *_CHECK_COLUMNS, *_REVIEW_COLUMNS]
    unrated = (rating_column or "").casefold() == NO_RATINGS
    columns = known if unrated else [*known, replace(RATING, chosen=rating_column)]
    with opened(path, encoding, log.warning) as source:
        if holds_reviews(source.start):
            return EntryFile(list(read_reviews(source)), Origin.FEED)
        found_format = find_format(source, path, format, columns)
        rows = list(islice(rows_in(source, found_format, columns), limits.IMPORT_ENTRIES + 1))
        limits.at_most(rows, limits.IMPORT_ENTRIES, "")
        if found_format == "lines" and not format:
            bank_table.refuse_headerless_table([row.text("claim") for row in rows], is_rating)
        if not index_as_id and id_column is None and _has_row_numbers(rows):
            rows = [row._replace(values={**row.values, "id": ""}) for row in rows]
        others = bank_table.other_columns(rows)
        rated = not unrated and (rating_column is not None or any(_rating(row) for row in rows))
        if not (unrated or rated) and (heading := find_ratings(others, is_rating)) is not None:
            rows, rated = _read_as(rows, "rating", heading), True
            del others[heading]
    present = {name for row in rows for name in row.values}
    for name, fits in (("state", bank_table.holds_states), ("url", bank_table.holds_review_links)):
        heading = next((heading for heading, cells in others.items() if fits(heading, cells)), None)
        if heading and name not in present:
            rows = _read_as(rows, name, heading)
            del others[heading]
    rows = list(map(_unguarded, rows))
    ignored = [*others, *(column.name for column in _REVIEW_COLUMNS if column.name in present and not rated)]
    notes = [
        bank_table.described(heading, [column.name for column in (*known, RATING)]) for heading in ignored
    ]
    if rated and "date" in present:
        rows, unread = _with_review_days(rows)
        notes += [f"'date' in {unread:,} rows, where it is ambiguous or no date"] if unread else []
    order = _date_order(rows, "false_from", "false_until")
    return EntryFile(
        [to_record(row, partial(_to_entry, rated=rated, order=order)) for row in rows],
        Origin.DUMP if rated and present.isdisjoint(_ONLY_IN_BANKS) else Origin.OWN,
        tuple(notes),
    )


def _read_as(rows: list[Row], name: str, heading: str) -> list[Row]:
    return [row._replace(values={**row.values, name: row.source.get(heading)}) for row in rows]


def _has_row_numbers(rows: list[Row]) -> bool:
    """Whether the ids come from an unnamed column, and most are numbers."""
    ids = [cell for row in rows if is_unnamed(row.headings.get("id", "id")) and (cell := row.plain("id"))]
    return 2 * sum(cell.removesuffix(".0").isdecimal() for cell in ids) > len(ids)


def _date_order(rows: list[Row], *names: str) -> DateOrder | None:
    return settled_order(order_shown(row.plain(name)) for row in rows for name in names)


def _with_review_days(rows: list[Row]) -> tuple[list[Row], int]:
    """Also counts the dates that could not be read."""
    cells, order = [row.plain("date") for row in rows], _date_order(rows, "date")
    days = [review_day(cell, order) for cell in cells]
    dated = [row._replace(values={**row.values, "date": day}) for row, day in zip(rows, days, strict=True)]
    return dated, sum(map(bool, cells)) - sum(map(bool, days))


def _unguarded(row: Row) -> Row:
    # A workbook that was made from an exported CSV file still has its guards.
    if row.format not in ("csv", "tsv", "xlsx"):
        return row
    return row._replace(values={name: unguard(row.text(name)) for name in row.values})


def _to_entry(row: Row, rated: bool, order: DateOrder | None) -> Entry:
    if not row.text("claim").strip():
        raise InvalidArgumentError("is empty; write the claim or remove the row", "claim")
    return Entry(
        id=row.text("id") if row.text("id").strip() else "",
        claim=row.text("claim"),
        variants=_list(row, "variants"),
        correction=row.text("correction") or (_explanation(row) if rated else ""),
        tags=_list(row, "tags"),
        severity=row.read("severity", partial(cell_choice, Severity)),
        state=row.read("state", partial(cell_choice, State)),
        false_from=row.read("false_from", partial(cell_date, order=order)),
        false_until=row.read("false_until", partial(cell_date, order=order)),
        fact_checks=row.read("fact_checks", _fact_checks) + _spread_check(row, rated),
        threshold=row.read("threshold", cell_share),
        examples=row.read("examples", _posts),
        counter_examples=row.read("counter_examples", _posts),
        aliases=_list(row, "aliases"),
        edited_fields=_list(row, "edited_fields"),
        etag=row.text("etag").strip(),
        # Other tools write names such as "English". The language is then detected, as for an empty cell.
        language=language_tag(row.plain("language")),
        links=_list(row, "links"),
    )


def _list(row: Row, name: str) -> tuple[str, ...]:
    return row.read(name, partial(cell_list, separators=LIST_SEPARATORS[name])) if name in row.values else ()


def _explanation(row: Row) -> str:
    """Some dumps hold the whole article there, which is no correction."""
    text = row.plain("explanation")
    return text if len(text) <= limits.CORRECTION_CHARS else ""


def _rating(row: Row) -> str:
    value = row.values.get("rating")
    return str(value)[:200] if value and isinstance(value, list | dict) else row.plain("rating")


def _spread_check(row: Row, rated: bool) -> tuple[FactCheck, ...]:
    """In a file with ratings, an empty cell is an unclear rating and not the absence of one."""
    source = row.plain("source")
    linked = source.lower().startswith(("http://", "https://"))
    publisher = row.plain("publisher") or ("" if linked else source)
    url = row.plain("url") or (source if linked else "")
    rating, licence = (_rating(row) or UNRATED) if rated else "", row.plain("licence")
    # A spreadsheet turns the word into its own FALSE.
    rating = rating.capitalize() if rating.lower() in ("true", "false") else rating
    if not (publisher or url or rating or licence):
        return ()
    check = FactCheck(publisher, url, row.text("claim").strip(), rating, licence=licence)
    if not rated:
        return (check,)
    return (replace(check, date=row.read("date", cell_date), title=row.plain("title")[:TITLE_CHARS]),)


def _posts(value: object) -> tuple[Example, ...]:
    if value is None:
        return ()
    items = cell_array(value)
    posts = [item if isinstance(item, dict) else {"text": item} for item in items or cell_list(value, "|")]
    return tuple(Example(cell_text(post.get("id")), cell_text(post.get("text"))) for post in posts)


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
