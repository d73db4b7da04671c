"""One way in for every format: a path and the wanted columns give numbered rows."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import TypeVar

from claimsieve.errors import InvalidArgumentError
from claimsieve.files.columns import Column, match_header
from claimsieve.files.delimited import read_delimited
from claimsieve.files.documents import read_document
from claimsieve.files.formats import find_format
from claimsieve.files.objects import read_json_lines, read_lines
from claimsieve.files.parquet import read_parquet
from claimsieve.files.paths import with_chosen_paths
from claimsieve.files.platform_posts import is_left_out, reads_platforms, with_platform_fields
from claimsieve.files.rows import Record, Row
from claimsieve.files.source import Progress, Source, Warn, opened
from claimsieve.files.whatsapp import read_chat
from claimsieve.files.workbooks import read_workbook

log = logging.getLogger(__name__)

T = TypeVar("T")

# Each gives its rows' lines, sources and errors.
_READERS: dict[str, Callable[[Source, Sequence[Column]], Iterator[Row]]] = {
    "csv": read_delimited,
    "tsv": read_delimited,
    "jsonl": read_json_lines,
    "json": read_document,
    "xlsx": read_workbook,
    "parquet": read_parquet,
    "whatsapp": read_chat,
    "lines": read_lines,
}
# JSON has no header. If this many objects at the start all lack a column, the file lacks it.
_OBJECTS_TRIED = 100
_PROBLEMS_SHOWN = 20


def read_rows(
    path: str | Path,
    columns: Sequence[Column],
    *,
    format: str | None = None,
    on_progress: Progress | None = None,
    encoding: str | None = None,
    warn: Warn = log.warning,
) -> Iterator[Row]:
    """`on_progress` gets the bytes read and the total. It is not called for a pipe."""
    with opened(path, encoding, warn) as source:
        for row in rows_in(source, find_format(source, path, format, columns), columns):
            if on_progress and row.number % 100 == 1:
                source.report(on_progress)
            yield row
        if on_progress:
            source.report(on_progress)


def rows_in(source: Source, format: str, columns: Sequence[Column]) -> Iterator[Row]:
    rows = _READERS[format](source, columns)
    if not reads_platforms(columns):
        return _with_values(rows, format, columns)
    posts = (row for row in rows if row.error or not is_left_out(row.source))
    return with_platform_fields(_with_values(posts, format, columns), columns)


def _with_values(rows: Iterator[Row], format: str, columns: Sequence[Column]) -> Iterator[Row]:
    match = lru_cache(maxsize=256)(partial(match_header, columns=columns))
    held: list[Row] = []
    mismatch, matched = "", False
    for number, row in enumerate(rows, 1):
        record = with_chosen_paths(row.source, columns)
        headings, problem = match(tuple(record))
        values = {**row.values, **{name: record[heading] for name, heading in headings.items()}}
        held.append(Row(row.line, row.source, row.error or problem, values, headings, number, format))
        if not row.error:
            mismatch, matched = mismatch or problem, matched or not problem
        if matched or not mismatch:
            yield from held
            held.clear()
        elif len(held) >= _OBJECTS_TRIED:
            break
    if held:
        raise InvalidArgumentError(mismatch)


def to_record(row: Row, build: Callable[[Row], T]) -> Record[T]:
    """An InvalidArgumentError from `build` becomes the row's error."""
    try:
        return Record(row.line, row.id, None if row.error else build(row), row.error)
    except InvalidArgumentError as error:
        return Record(row.line, row.plain("id") or str(row.number), None, str(error))


def refuse_bad_rows(path: str | Path, problems: Sequence[tuple[int, str]]) -> None:
    """For files that are used whole or not at all. `problems` holds each bad row's line and error."""
    if problems:
        shown = [f"  line {line}: {error}" for line, error in problems[:_PROBLEMS_SHOWN]]
        more = [f"  and {len(problems) - _PROBLEMS_SHOWN:,} more"] if len(problems) > _PROBLEMS_SHOWN else []
        raise InvalidArgumentError("\n".join([f"{path} was not used:", *shown, *more]))


def read_whole(path: str | Path, rows: Iterable[Row], build: Callable[[Row], T]) -> list[T]:
    """Every row's value, or one error that names the bad lines."""
    records = [to_record(row, build) for row in rows]
    refuse_bad_rows(path, [(record.line, record.error) for record in records if record.value is None])
    values = [record.value for record in records if record.value is not None]
    if not values:
        raise InvalidArgumentError(f"{path} has no rows")
    return values
