"""Opens a path or standard input, decompresses it if need be, and decodes it a line at a time."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import groupby, islice, tee
from operator import itemgetter
from pathlib import Path
from typing import IO, Any

from claimsieve import limits
from claimsieve.errors import InvalidArgumentError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

Progress = Callable[[int, int | None], None]
Warn = Callable[[str], None]
# Each line has its number, and keeps its ending.
Lines = Iterator[tuple[int, str]]

# Room for a post, its context and its extra text at their limits, with each character a 12-byte JSON escape.
ROW_CHARS = 40 * limits.POST_CHARS
TOO_LONG = f"the row is longer than {ROW_CHARS:,} characters; check the file's format and line breaks"
NOT_UTF8 = (
    "the text cannot be decoded; give --encoding (--bank-encoding for --bank), or save the file as UTF-8"
)

_HEAD_BYTES = 2**16
# Reddit's dumps need a window of 2 GiB, which is more than zstd allows unless it is asked.
_LONG_WINDOW: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}
_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": partial(zstd.open, options=_LONG_WINDOW),
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
# UTF-32's mark starts like UTF-16's, so it comes first.
_MARKS = {
    "utf-8": (codecs.BOM_UTF8,),
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
}
# Bad bytes are escaped, not raised, so that they fail their own row only.
_ESCAPE = "surrogateescape"
_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")


class Source:
    """An open file. Read one of `stream`, `pieces` and `lines()`."""

    def __init__(self, stream: io.BufferedReader, encoding: str | None, warn: Warn) -> None:
        self.stream, self.warn = stream, warn
        # The first bytes, and their text, to tell the kind of file by. Of a pipe, what has arrived.
        self.head = stream.peek(1)
        marked = (name for name, marks in _MARKS.items() if self.head.startswith(marks))
        self.encoding = encoding or next(marked, None)
        try:
            self.start = self.head.decode(self.encoding or "utf-8", "replace").lstrip("\ufeff \t\r\n")
        except LookupError:
            raise InvalidArgumentError(
                f"{encoding!r} is no encoding; give --encoding, such as cp1251"
            ) from None
        self._text = io.TextIOWrapper(stream, self.encoding or "utf-8", _ESCAPE, newline="")
        # A line that is too long comes in several pieces, which share its number.
        self.pieces: Lines = tee(self._decode(), 1)[0]

    def lines(self) -> Lines:
        """A line that is too long is cut short, which `line_error` reports."""
        return (next(pieces) for _, pieces in groupby(self.pieces, itemgetter(0)))

    def preview(self) -> Iterator[str]:
        """The lines that have text. They are read again afterwards."""
        return (line for _, line in look_ahead(self.pieces) if line.strip())

    def arrived(self) -> list[str]:
        """The start of `preview` that needs no waiting. A pipe may send no more until it is answered."""
        count = sum(1 for line in re.split("[\r\n]", self.start) if line.strip())
        return list(islice(self.preview(), max(count, 1)))

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """Parquet and zip files have their index at the end, so any other stream is copied to a file."""
        if isinstance(self.stream, io.BufferedReader) and self.stream.seekable():
            yield self.stream
            return
        with tempfile.TemporaryFile() as file:
            shutil.copyfileobj(self.stream, file)
            file.seek(0)
            yield file

    def report(self, on_progress: Progress) -> None:
        """Gives the bytes read and the file's size. A pipe has neither."""
        with suppress(OSError):
            descriptor = self.stream.fileno()
            on_progress(os.lseek(descriptor, 0, os.SEEK_CUR), os.fstat(descriptor).st_size)

    def _decode(self) -> Lines:
        number = 1
        # Excel's plain CSV is Windows-1252. The first line that is not ASCII shows whether this file is.
        # JSON is UTF-8 by its standard, so other bytes in it are damage.
        is_windows = False if self.encoding or self.start.startswith(("{", "[")) else None
        while piece := self._text.readline(ROW_CHARS + 1):
            if is_windows is None and not piece.isascii():
                is_windows = undecodable(piece) and _is_windows_1252(self.head + piece.encode(errors=_ESCAPE))
                if is_windows:
                    self.warn(
                        "The file is read as Windows-1252, not UTF-8. If letters look wrong, give --encoding."
                    )
            if is_windows and undecodable(piece):
                piece = piece.encode(errors=_ESCAPE).decode("cp1252", _ESCAPE)
            # Files that were joined end to end have byte-order marks in the middle too.
            yield number, piece.removeprefix("\ufeff")
            number += piece.endswith(("\n", "\r"))


@contextmanager
def opened(path: str | Path, encoding: str | None, warn: Warn) -> Iterator[Source]:
    """Names the file in the errors that are raised while it is open."""
    name = "standard input" if str(path) == "-" else path
    try:
        with ExitStack() as stack:
            stream = stack.enter_context(_open(path))
            for signature, decompress in _DECOMPRESSORS.items():
                if re.match(signature, stream.peek(1)):
                    stream = stack.enter_context(decompress(stream))
            yield Source(stream, encoding, warn)
    except InvalidArgumentError as error:
        raise InvalidArgumentError(f"{name}: {error}") from None
    except UnicodeError:
        raise InvalidArgumentError(f"{name}: {NOT_UTF8}") from None
    except (EOFError, OSError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
        raise InvalidArgumentError(
            f"{name}: is cut short or damaged ({error}); copy the file again"
        ) from None


def _open(path: str | Path) -> Any:
    try:
        if str(path) != "-":
            return Path(path).open("rb", _HEAD_BYTES)
        # A reader of its own, because Python aborts at exit if a thread is still blocked in sys.stdin.
        return os.fdopen(sys.stdin.fileno(), "rb", _HEAD_BYTES, closefd=False)
    except io.UnsupportedOperation:
        # The program that embeds us has put a stream in memory there.
        return io.BufferedReader(io.BytesIO(sys.stdin.buffer.read()), _HEAD_BYTES)
    except OSError as error:
        raise InvalidArgumentError(f"cannot be read ({error.strerror}); check the path") from None


def look_ahead(lines: Lines) -> Lines:
    """Reads on without using up `lines`, which must come from `tee`."""
    return tee(lines)[1]


def _is_windows_1252(sample: bytes) -> bool:
    from charset_normalizer import from_bytes

    lines = b"\n".join(line for line in dict.fromkeys(sample.splitlines()) if not line.isascii())
    # At the default threshold, one short line with curly quotes and an accent is too much of a mess.
    return bool(from_bytes(lines, cp_isolation=["cp1252"], threshold=0.5))


def undecodable(text: str) -> bool:
    return not text.isascii() and _ESCAPED_BYTE.search(text) is not None


def line_error(line: str) -> str:
    return TOO_LONG if len(line) >= ROW_CHARS else NOT_UTF8 if undecodable(line) else ""
