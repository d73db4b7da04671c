"""The options that several commands share."""

from enum import StrEnum, auto
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from claimsieve.files import DateOrder
from claimsieve.types import RetrievalMethod


class OutputFormat(StrEnum):
    TABLE = auto()
    JSONL = auto()
    CSV = auto()


def writable(path: Path | None) -> Path | None:
    """Checked at the start, since a run may take hours."""
    if path and not path.parent.is_dir():
        raise BadParameter(f"there is no folder {path.parent}")
    return path


_FILES = "Reading files"
_WHERE = "Where the work is done"

Input = Annotated[
    str | None,
    Option(
        "--input",
        "-i",
        metavar="FILE",
        help="A table, JSON, a platform's export or plain lines; - for standard input.",
    ),
]
Format = Annotated[
    OutputFormat | None,
    Option(
        "--format", case_sensitive=False, help="By default a table on a terminal, and JSON Lines elsewhere."
    ),
]
InputFormat = Annotated[
    str | None,
    Option(
        help="csv, tsv, jsonl, json, xlsx, xls, ods, parquet, whatsapp or lines, if the name does not say.",
        rich_help_panel=_FILES,
    ),
]
TextColumn = Annotated[str | None, Option(help="The column with the posts.", rich_help_panel=_FILES)]
LabelColumn = Annotated[str | None, Option(help="The column with the labels.", rich_help_panel=_FILES)]
IdColumn = Annotated[str | None, Option(help="The column with the ids.", rich_help_panel=_FILES)]
TimeColumn = Annotated[
    str | None, Option(help="The column with the times, or `none` to ignore them.", rich_help_panel=_FILES)
]
AuthorColumn = Annotated[str | None, Option(help="The column with the authors.", rich_help_panel=_FILES)]
OrderOfDates = Annotated[
    DateOrder | None,
    Option(case_sensitive=False, help="How to read a date such as 05/03/24.", rich_help_panel=_FILES),
]
Encoding = Annotated[
    str | None, Option(help="The file's encoding, such as cp1251 or shift_jis.", rich_help_panel=_FILES)
]
Keep = Annotated[
    list[str] | None,
    Option(metavar="COLUMN", help="Copy this column to the output. May be repeated.", rich_help_panel=_FILES),
]
KeepAll = Annotated[
    bool, Option("--keep-all", help="Copy every column to the output.", rich_help_panel=_FILES)
]
ClaimColumn = Annotated[str | None, Option(help="The column with the claims.", rich_help_panel=_FILES)]
RatingColumn = Annotated[
    str | None,
    Option(help="The bank file's column with the ratings, or `none` if it has none.", rich_help_panel=_FILES),
]
BankEncoding = Annotated[
    str | None, Option(help="The bank file's encoding, such as cp1251.", rich_help_panel=_FILES)
]
BankIdColumn = Annotated[
    str | None, Option(help="The bank file's column with the ids.", rich_help_panel=_FILES)
]
BankFile = Annotated[
    Path | None, Option("--bank", metavar="FILE", help="Use this bank file alone. No stored bank is changed.")
]
BankName = Annotated[
    str, Option(metavar="NAME", help="The stored bank, if not the default one.", show_default=False)
]
Tags = Annotated[list[str] | None, Option("--tag", help="Only entries with this tag. May be repeated.")]
EntryIds = Annotated[
    list[str] | None, Option("--entry", metavar="ID", help="Only this entry. May be repeated.")
]
EntryId = Annotated[str, Argument(metavar="ID", help="The entry's id.")]
Etag = Annotated[str, Option(help="Fail if the entry no longer has this etag.", show_default=False)]
Force = Annotated[
    bool,
    Option("--force", help="Let it be active although it reads as a question, a correction or a report."),
]
DryRun = Annotated[bool, Option("--dry-run", help="Show the changes, but store nothing.")]
Report = Annotated[
    Path | None,
    Option(
        metavar="FILE.html",
        dir_okay=False,
        writable=True,
        callback=writable,
        help="Save a report as one page.",
    ),
]
Method = Annotated[RetrievalMethod, Option(case_sensitive=False, help="How entries are ranked.")]
StanceModel = Annotated[
    str,
    Option(
        "--model", metavar="NAME", help="The stance model: a name, or a recipe's folder.", show_default=False
    ),
]
Server = Annotated[
    str | None,
    Option(metavar="HOST:PORT", help="Send the work to a running gateway.", rich_help_panel=_WHERE),
]
Backfill = Annotated[
    bool, Option("--backfill", help="Use only the capacity that live calls leave.", rich_help_panel=_WHERE)
]
Workers = Annotated[
    int,
    Option(
        min=1, max=256, help="Processes to use. More help with a GPU or many cores.", rich_help_panel=_WHERE
    ),
]
Embedder = Annotated[
    str, Option(metavar="NAME", help="Another embedder: a name, or a recipe's folder.", show_default=False)
]
DeviceName = Annotated[
    str | None,
    Option("--device", metavar="auto|cpu|cuda", help="Where the models run.", rich_help_panel=_WHERE),
]
