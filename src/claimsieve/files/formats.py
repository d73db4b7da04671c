"""Decides a file's format: from the caller, else the extension, else the content."""

import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from claimsieve.errors import InvalidArgumentError
from claimsieve.files.columns import Column, sole_required
from claimsieve.files.delimited import has_header
from claimsieve.files.documents import ARCHIVE_START, is_row
from claimsieve.files.objects import parse_line
from claimsieve.files.platform_posts import reads_platforms
from claimsieve.files.source import Source
from claimsieve.files.whatsapp import is_chat

WORKBOOKS = ("xlsx", "xls", "ods")
FORMATS = ("csv", "tsv", "jsonl", "json", *WORKBOOKS, "parquet", "whatsapp", "lines")

_COMPRESSED = (".gz", ".zst", ".bz2", ".xz")
_SYNONYMS = {"ndjson": "jsonl", "tab": "tsv", "xlsm": "xlsx", "pq": "parquet"}
_UNSUPPORTED = {"numbers", "feather", "zip", "pdf", "docx"}
# Text that holds no rows: how it starts, and its extensions.
_OTHER_TEXT = {
    "HTML": (
        r"(?is:(?:<!--.*?-->\s*)*+<(?:!doctype html|html|head|body|meta|script|table)[\s>])",
        ("html", "htm", "xhtml", "mhtml"),
    ),
    # A post may have HTML's tags for text around it. Other tags that hold more tags are a document.
    "XML": (
        r"<\?xml|<(?!(?:p|b|i|u|a|em|strong|div|span|blockquote)\b)[\w:-]+(?: [^<>]*)?>\s*<\w[^\0]*</",
        ("xml", "rss", "atom", "svg"),
    ),
    "JavaScript": (
        r"""["']use strict|(?:var|let|const) [\w$]+ ?= ?[\[{("']|window\.[\w.]+ ?="""
        r"|[(!]?function ?[\w$]*\([^()]*\) ?\{",
        ("js", "mjs"),
    ),
    "a PDF document": (r"%PDF-\d", ()),
    "an RTF document": (r"\{\\rtf", ()),
}
_NOT_ROWS = "is {}, which is not read; export the data as CSV or JSON"
_STRING = r'"(?:[^"\\]++|\\.)*+"'
_JSON_START = re.compile(rf"(?:\[\s*)?\{{\s*{_STRING}\s*:|\[\s*{_STRING}\s*(?:[,\]]|$)|\[\s*\]\s*$")
_DOCUMENT_START = re.compile(r"[\[{]\s*[\r\n]|\[\s*\{")


def stated_format(path: str | Path, format: str | None) -> str | None:
    name = (format or _extension(path)).lower().removeprefix(".")
    name = _SYNONYMS.get(name, name)
    if name in FORMATS:
        return name
    if format or name in _UNSUPPORTED:
        raise InvalidArgumentError(f"the format {name!r} is not supported; use one of {', '.join(FORMATS)}")
    return None


def find_format(source: Source, path: str | Path, forced: str | None, columns: Sequence[Column]) -> str:
    """Every kind of workbook is given as xlsx."""
    format = stated_format(path, forced)
    if format == "parquet" or source.head.startswith(b"PAR1\x15"):
        return "parquet"
    # XLSX and ODS are zip files, and XLS is an OLE file. Some sites serve HTML under the name of a workbook.
    is_workbook = source.head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))
    if is_workbook or (format in WORKBOOKS and not source.start.startswith("<")):
        return "xlsx"
    if not source.encoding:
        _refuse_binary(source.head)
    if ARCHIVE_START.match(source.start):
        return "json"
    for name, (start, extensions) in _OTHER_TEXT.items():
        if (forced != "lines" and re.match(start, source.start)) or (
            not forced and _extension(path) in extensions
        ):
            raise InvalidArgumentError(_NOT_ROWS.format(name))
    if format in WORKBOOKS:
        raise InvalidArgumentError(_NOT_ROWS.format("a web page"))
    # JSON and JSON Lines are often saved under each other's extension.
    if not forced and (
        format in (None, "json") or (format == "jsonl" and _DOCUMENT_START.match(source.start))
    ):
        format = _json_format(source, columns) or format
    return format or _other_format(source, columns)


def _extension(path: str | Path) -> str:
    name = Path(str(path).lower())
    return (Path(name.stem).suffix if name.suffix in _COMPRESSED else name.suffix).removeprefix(".")


def _refuse_binary(head: bytes) -> None:
    # A few of the signatures are ordinary letters, so only what cannot be text is looked up.
    if b"\0" in head[:1_024] or head.startswith((b"\x89PNG", b"\xff\xd8\xff")):
        from filetype import guess

        if kind := guess(head):
            name = "an image" if kind.mime.startswith("image/") else "a binary file"
            raise InvalidArgumentError(_NOT_ROWS.format(f"{name} ({kind.extension.upper()})"))
        if b"\0" in head[:4] or head.count(b"\0") > len(head) / 100 + 1:
            raise InvalidArgumentError("is a binary file; if it is UTF-16 text, give --encoding utf-16-le")


def _json_format(source: Source, columns: Sequence[Column]) -> str | None:
    """Which of json and jsonl it is, if either. Waits for a second line only if the first leaves doubt."""
    lines = source.preview()
    first = next(lines, "").strip()
    start = first if first.strip("[{ ") else first + "".join(islice(lines, 2))
    value, error = parse_line(first)
    # A post such as `["a"] he said` only starts like JSON.
    if not _JSON_START.match(start) or ("Extra data" in error and first[-1] not in ",]}"):
        return None
    if first.startswith("[") or start != first:
        return "json"
    is_lines = is_row(value, columns) or isinstance(parse_line(next(lines, ""))[0], dict)
    return "jsonl" if is_lines and not first.endswith("[") else "json"


def _other_format(source: Source, columns: Sequence[Column]) -> str:
    if reads_platforms(columns) and is_chat(source.arrived()):
        return "whatsapp"
    needs_header = not sole_required(columns) or any(column.chosen is not None for column in columns)
    return "csv" if needs_header or has_header(source.arrived(), columns) else "lines"
