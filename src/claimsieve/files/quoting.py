"""Splits delimited text into cells.

The csv module cannot go back: after a stray quote it swallows the rows that follow into one cell.
Here a record is only looked at, and the caller skips as many lines as it turned out to have.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from claimsieve import limits
from claimsieve.files.lines import TOO_LONG, Lines, is_cut

# Far enough past the limit on posts that a post which is too long is reported as just that.
_MULTILINE_CHARS = 10 * limits.POST_CHARS
_UNCLOSED = 'a quote is not closed; end the cell with " and write each quote inside it as ""'


@dataclass(frozen=True, slots=True)
class Dialect:
    # A line break, for a single column: it never occurs inside a line.
    separator: str
    # Spaces around cells are layout, as in "id, text".
    padded: bool = False
    # Much TSV is written with no quoting at all, so a quote may be plain text.
    bare_quotes: bool = False


class Split(NamedTuple):
    cells: list[str]
    lines: int = 1
    error: str = ""


def split_record(lines: Lines, dialect: Dialect, width: int = 0) -> Split:
    """Split the next record. `width` is the header's, once that is known."""
    first = lines.peek()
    if is_cut(first):
        return Split([], error=TOO_LONG)
    plain = first.rstrip("\r\n").split(dialect.separator)
    if dialect.padded:
        plain = [cell.strip(" ") for cell in plain]
    if '"' not in first:
        return Split(plain)
    quoted = _split_quoted(lines.ahead(), dialect)
    if dialect.bare_quotes and len(plain) == width and not _fits(quoted, lines, dialect, width):
        return Split(plain)
    if quoted.lines > 1 and width and any(quoted.cells[width:]):
        return Split([], error=_UNCLOSED)
    return quoted


def _fits(quoted: Split, lines: Lines, dialect: Dialect, width: int) -> bool:
    if quoted.error or len(quoted.cells) != width:
        return False
    # Two stray quotes can pair up across lines. Then each of those lines is a whole row.
    rest = [line for line in islice(lines.ahead(), 1, quoted.lines) if line.strip()]
    return width == 1 or not rest or any(line.count(dialect.separator) != width - 1 for line in rest)


def _split_quoted(ahead: Iterator[str], dialect: Dialect) -> Split:
    cells: list[str] = []
    line, at, count, size = next(ahead), 0, 1, 0
    while True:
        end = _cell_end(line, at, dialect)
        cell = line[at:end].strip(" ") if dialect.padded else line[at:end]
        if cell.startswith('"'):
            parts, start = [], line.index('"', at) + 1
            while (close := _closing_quote(line, start)) < 0:
                parts.append(line[start:])
                line, start, count = next(ahead, ""), 0, count + 1
                size += len(line)
                if not line or size > _MULTILINE_CHARS:
                    return Split(cells, error=_UNCLOSED)
            after = _cell_end(line, close + 1, dialect)
            if not line[close + 1 : after].strip(" "):
                cell, end = "".join([*parts, line[start:close]]).replace('""', '"'), after
            elif parts:
                return Split(cells, error=_UNCLOSED)
            # Otherwise the quotes are the author's, as in: "Safe" they said.
        cells.append(cell)
        if end == len(line) or line[end] in "\r\n":
            return Split(cells, count)
        at = end + 1


def _cell_end(line: str, start: int, dialect: Dialect) -> int:
    end = -1 if dialect.separator == "\n" else line.find(dialect.separator, start)
    return end if end >= 0 else len(line.rstrip("\r\n"))


def _closing_quote(line: str, start: int) -> int:
    while (at := line.find('"', start)) >= 0 and line.startswith('""', at):
        start = at + 2
    return at
