"""Text a line at a time, with look-ahead, in bounded memory."""

import io
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Self

from claimsieve import limits
from claimsieve.errors import InvalidArgumentError
from claimsieve.files.columns import Column, missing_column, sole_required
from claimsieve.files.rows import Cells

# Room for a post, its context and its extra text at their limits, with each character a 12-byte JSON escape.
ROW_CHARS = 40 * limits.POST_CHARS
TOO_LONG = f"the row is longer than {ROW_CHARS:,} characters; check the file's format and line breaks"
NOT_UTF8 = "the text is not UTF-8; save the file as UTF-8 (in Excel, 'CSV UTF-8')"

_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")


class Lines:
    """Lines keep their endings. One that is too long comes in pieces of ROW_CHARS."""

    def __init__(self, pieces: Iterable[str]) -> None:
        self._pieces = iter(pieces)
        self._waiting: deque[str] = deque()
        self.number = 1

    @classmethod
    def decode(cls, stream: io.BufferedReader) -> Self:
        # Bad bytes are escaped, not raised, so that they fail their own row only.
        text = io.TextIOWrapper(stream, encoding="utf-8-sig", errors="surrogateescape", newline="")
        return cls(iter(lambda: text.readline(ROW_CHARS), ""))

    def ahead(self) -> Iterator[str]:
        yield from self._waiting
        for piece in self._pieces:
            self._waiting.append(piece)
            yield piece

    def peek(self) -> str:
        """The next line, or "" at the end."""
        return self._waiting[0] if self._waiting else next(self.ahead(), "")

    def next_piece(self) -> str:
        return self._waiting.popleft() if self._waiting else next(self._pieces, "")

    def skip(self, count: int = 1) -> None:
        for _ in range(count):
            while is_cut(self.next_piece()):
                pass
        self.number += count

    def skip_blank(self) -> str:
        """Move to the next line that has text, and peek at it."""
        while (line := self.peek()).isspace() and not is_cut(line):
            self.skip()
        return line


def is_cut(line: str) -> bool:
    return len(line) >= ROW_CHARS and line[-1] not in "\r\n"


def undecodable(text: str) -> bool:
    return not text.isascii() and _ESCAPED_BYTE.search(text) is not None


def line_error(line: str) -> str:
    return TOO_LONG if is_cut(line) else NOT_UTF8 if undecodable(line) else ""


def read_lines(lines: Lines, columns: Sequence[Column]) -> Iterator[Cells]:
    sole = sole_required(columns)
    if sole is None:
        names = " and ".join(column.name for column in columns if column.required)
        raise InvalidArgumentError(f"one text a line cannot give {names}; use CSV or JSON Lines")
    for column in columns:
        if column.chosen is not None:
            raise missing_column((), column)
    while line := lines.skip_blank():
        error = line_error(line)
        yield Cells(lines.number, {} if error else {sole.name: line.rstrip("\r\n")}, error)
        lines.skip()
