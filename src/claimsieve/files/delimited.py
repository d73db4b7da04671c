"""CSV and TSV: finds the separator, and splits each row with the csv module.

After a stray quote, one csv reader would swallow the rows that follow into one cell. Each row therefore
has a reader of its own, which only looks ahead.
"""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice, tee

from claimsieve.errors import InvalidArgumentError
from claimsieve.files.columns import Column, name_key, named, names_required
from claimsieve.files.rows import Row
from claimsieve.files.source import NOT_UTF8, ROW_CHARS, Lines, Source, line_error, look_ahead, undecodable
from claimsieve.files.tables import TITLE_ROWS, Cells, filled, find_header, table_rows

_SEPARATORS = ",\t;|"
# For a single column. Half a surrogate pair is never in decoded text, so it separates nothing.
_NO_SEPARATOR = "\ud800"
_SEPARATOR_LINE = re.compile(r'"?sep=([^\r\n])"?[,;\t]*\s*', re.IGNORECASE)
_UNCLOSED = 'a quote is not closed; end the cell with " and write each quote inside it as ""'

# This also ends the search for a closing quote.
csv.field_size_limit(max(csv.field_size_limit(), ROW_CHARS + 1))


def has_header(start: list[str], columns: Sequence[Column]) -> bool:
    """Tells a table from a list of texts."""
    for at, _, cells in _splits(start, _SEPARATORS):
        # Below the first line, a lone word such as "text" is more likely a post than a header.
        if names_required(cells, columns) and (at == 0 or len(named(cells, columns)) > 1):
            return True
        # A table whose text has another name should get the error that lists its columns.
        if at == 0 and (_SEPARATOR_LINE.fullmatch(start[0]) or (cells[1:] and "id" in map(name_key, cells))):
            return True
    return False


def read_delimited(source: Source, columns: Sequence[Column]) -> Iterator[Row]:
    start, lines = source.arrived(), tee(source.lines(), 1)[0]
    declared = start and _SEPARATOR_LINE.fullmatch(start[0])
    if declared:
        next(line for _, line in lines if line.strip())
    separator, padded = _dialect(start[bool(declared) :], declared[1] if declared else _SEPARATORS, columns)
    header, found = find_header((cells for _, cells, _ in _split(lines, separator, padded, 0)), columns)
    if not found and any(map(undecodable, header)):
        raise InvalidArgumentError(NOT_UTF8)
    if len(header) == 1:
        separator, padded = _NO_SEPARATOR, False
    rows = _checked(_split(lines, separator, padded, len(header)), header, separator, columns)
    return table_rows(header, rows, columns)


def _splits(start: list[str], separators: str) -> Iterator[tuple[int, str, list[str]]]:
    for at, line in enumerate(start[: TITLE_ROWS + 1]):
        for separator in separators:
            yield at, separator, next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def _dialect(start: list[str], separators: str, columns: Sequence[Column]) -> tuple[str, bool]:
    """The separator that makes a line most like a header, and whether spaces pad it, as in "id, text"."""

    def merit(split: tuple[int, str, list[str]]) -> tuple[int, ...]:
        at, _, cells = split
        return len(cells) > 1, names_required(cells, columns), len(named(cells, columns)), -at, len(cells)

    if not start:
        return separators[0], False
    at, separator, _ = max(_splits(start, separators), key=merit)
    before, _, after = start[at].partition(separator)
    return separator, before.endswith(" ") or after.startswith(" ")


def _split(lines: Lines, separator: str, padded: bool, width: int) -> Iterator[Cells]:
    """`width` is the header's, or 0 before that is known."""
    for number, line in lines:
        cells, error = line.rstrip("\r\n").split(separator), line_error(line)
        if padded:
            cells = [cell.strip(" ") for cell in cells]
        if '"' in line and len(line) < ROW_CHARS:
            quoted, count = _split_quoted(line, lines, separator, padded)
            more = [text for _, text in islice(look_ahead(lines), count - 1) if text.strip()]
            # Much TSV is written with no quoting at all. Two stray quotes can then pair up across rows.
            whole_rows = more and all(text.count(separator) == width - 1 for text in more)
            is_bare = separator in "\t|" and len(cells) == width and (len(quoted) != width or whole_rows)
            if quoted and not is_bare and not (more and width and any(quoted[width:])):
                cells, error = quoted, error or next(filter(None, map(line_error, more)), "")
                list(islice(lines, count - 1))
            elif not is_bare:
                error = _UNCLOSED
        yield number, cells, error


def _split_quoted(line: str, lines: Lines, separator: str, padded: bool) -> tuple[list[str], int]:
    """The cells, or none if the quoting is broken, and the number of lines that they take."""
    texts = chain([line], (text for _, text in look_ahead(lines)))
    reader = csv.reader(texts, delimiter=separator, skipinitialspace=padded, strict=True)
    try:
        return next(reader), reader.line_num
    except csv.Error:
        pairs_up = reader.line_num == 1 and line.count('"') % 2 == 0
        return _split_loosely(line, separator, padded) if pairs_up else [], 1


def _split_loosely(line: str, separator: str, padded: bool) -> list[str]:
    """Only quotes around a whole cell count. In `"Safe" they said` they are the author's own."""
    mark = re.escape(separator)
    cell = rf'{mark}(?: *"((?:[^"]|"")*+)" *(?={mark}|$)|([^{mark}]*))'
    cells = re.findall(cell, separator + line.rstrip("\r\n"))
    return [quoted.replace('""', '"') or bare.strip(" " if padded else "") for quoted, bare in cells]


def _checked(
    rows: Iterator[Cells], header: list[str], separator: str, columns: Sequence[Column]
) -> Iterator[Cells]:
    """Gives an error to each row whose cells may have shifted."""
    width, first_width = len(header), 0
    needed = next((count for count in range(width) if names_required(header[:count], columns)), width)
    named_width = max((at + 1 for at, name in enumerate(header) if name.strip()), default=0)
    for line, cells, error in rows:
        if filled(cells):
            first_width = first_width or len(cells)
            # Some writers end every row with a separator. In one row alone, it means that cells have shifted.
            if len(cells) == first_width and not filled(cells[width:]):
                cells = cells[:width]
            if not needed <= len(cells) <= width:
                cause = repr(separator) if len(cells) > width else "a line break"
                counts = f"the header has {width} cells and this row {len(cells)}"
                error = error or f"{counts}; put quotes around text that holds {cause}"
            # A sentence that was split at a comma and then saved by a spreadsheet runs on under no name.
            elif len(cells) > named_width and re.match(r" \S", cells[named_width]):
                error = error or "text runs on past the last named column; put quotes around it"
        yield line, cells[:width], error
