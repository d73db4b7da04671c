"""Writes bank files that read back exactly."""

import codecs
import gzip
import hashlib
import json
import os
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, Any, TextIO, cast

from claimsieve.errors import InvalidArgumentError
from claimsieve.files.cells import cell_list, guard
from claimsieve.files.entries import ENTRY_FIELDS, LIST_SEPARATORS
from claimsieve.files.formats import stated_format
from claimsieve.files.workbooks import write_workbook
from claimsieve.files.writers import CsvWriter, to_plain
from claimsieve.types import Entry

WRITE_FORMATS = ("jsonl", "json", "csv", "tsv", "xlsx")

_JOINERS = {"variants": " | ", "tags": ", ", "aliases": " | ", "edited_fields": ", ", "links": " | "}


def write_entries(entries: Iterable[Entry], path: str | Path, format: str | None = None) -> None:
    to_stdout = str(path) == "-"
    with suppress(InvalidArgumentError):
        format = stated_format(path, format or ("jsonl" if to_stdout else None))
    if format not in WRITE_FORMATS:
        raise InvalidArgumentError(
            f"{path}: name one of the formats {', '.join(WRITE_FORMATS)}, or use its extension"
        )
    if to_stdout:
        sys.stdout.flush()
        _write(entries, sys.stdout.buffer, format)
        sys.stdout.buffer.flush()
        return
    with ExitStack() as stack:
        stream = stack.enter_context(replacing(Path(path)))
        if str(path).lower().endswith(".gz"):
            stream = cast(IO[bytes], stack.enter_context(gzip.GzipFile("", "wb", fileobj=stream, mtime=0)))
        if format in ("csv", "tsv"):
            # Without it, Excel does not take the file for UTF-8.
            stream.write(codecs.BOM_UTF8)
        _write(entries, stream, format)


@contextmanager
def replacing(path: Path, *, private: bool = True) -> Iterator[IO[bytes]]:
    """The old file stays until the new one is complete.

    Only its owner can read a private file, as befits one with users' posts. Any other keeps its mode.
    """
    # A device or a named pipe must be written to, not replaced.
    if path.exists() and not path.is_file():
        with path.open("wb") as stream:
            yield stream
        return
    path = path.resolve()
    draft = path.with_name(f".claimsieve-{secrets.token_hex(8)}.tmp")
    try:
        with open(draft, "xb", opener=partial(os.open, mode=0o600 if private else 0o666)) as stream:
            if path.exists() and not private:
                shutil.copymode(path, draft)
            yield stream
        draft.replace(path)
    except OSError as error:
        raise InvalidArgumentError(f"{path}: cannot be written ({error.strerror}); check the path") from None
    finally:
        draft.unlink(missing_ok=True)


def _write(entries: Iterable[Entry], stream: IO[bytes], format: str) -> None:
    items = map(_stored, entries)
    text = cast(TextIO, codecs.getwriter("utf-8")(stream))
    if format == "jsonl":
        for item in items:
            text.write(_json(item) + "\n")
    elif format == "json":
        text.write("[")
        for number, item in enumerate(items):
            text.write((",\n  " if number else "\n  ") + _json(item))
        text.write("\n]\n")
    elif format == "xlsx":
        rows = ([_flat(name, item.get(name, "")) for name in ENTRY_FIELDS] for item in items)
        # A workbook's cells are typed, so only text that looks guarded needs a guard.
        write_workbook(
            stream,
            ENTRY_FIELDS,
            ([guard(cell) if cell.startswith("'") else cell for cell in row] for row in rows),
        )
    else:
        writer = CsvWriter(text, ENTRY_FIELDS, "\t" if format == "tsv" else ",")
        for item in items:
            writer.write({name: _flat(name, value) for name, value in item.items()})


def exported_etag(entry: Entry) -> str:
    """From the content, so that equal banks give equal files."""
    return "x" + hashlib.sha256(json.dumps(_content(entry)).encode()).hexdigest()[:12]


def _stored(entry: Entry) -> dict[str, Any]:
    """The etag lets an import tell a change to this file from an edit that was made after it."""
    return _content(entry) | ({"etag": exported_etag(entry)} if entry.edited_fields else {})


def _content(entry: Entry) -> dict[str, Any]:
    item: dict[str, Any] = {
        name: to_plain(value) for name in ENTRY_FIELDS if name != "etag" and (value := getattr(entry, name))
    }
    if entry.fact_checks:
        item["fact_checks"] = [
            {key: check[key] for key in check if check[key]} for check in item["fact_checks"]
        ]
    return item


def _flat(name: str, value: Any) -> str:
    if isinstance(value, str | float):
        return str(value)
    # A plain list is easier to edit, but only JSON is safe for items that hold a separator.
    if name in _JOINERS:
        joined = _JOINERS[name].join(value)
        with suppress(InvalidArgumentError):
            if list(cell_list(joined, LIST_SEPARATORS[name])) == value:
                return joined
    return _json(value)


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
