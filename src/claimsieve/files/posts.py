"""Files of posts, and of (post, claim) pairs."""

import logging
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from functools import partial
from itertools import islice, tee
from pathlib import Path

from claimsieve import limits
from claimsieve.errors import InvalidArgumentError
from claimsieve.files.cells import cell_array, cell_text
from claimsieve.files.columns import Column, missing_column
from claimsieve.files.dates import DateOrder
from claimsieve.files.entries import CLAIM_ALIASES
from claimsieve.files.paths import column_at, text_at, written_out
from claimsieve.files.platform_posts import is_platform
from claimsieve.files.post_times import PostTimes
from claimsieve.files.reader import read_rows, to_record
from claimsieve.files.rows import Record, Row
from claimsieve.files.source import Progress, Warn
from claimsieve.types import SHARED_LABELS, LabelledText, Link, Pair, Post

log = logging.getLogger(__name__)

NO_COLUMN = "none"

_TEXT_ALIASES = (
    "tweet",
    "full_text",
    "content",
    "body",
    "message",
    "tweet_content",
    "tweet_text",
    "post_text",
    "selftext",
)
_ID_ALIASES = ("id_str", "post_id", "tweet_id", "message_id", "status_id")
_TIME_ALIASES = (
    *("timestamp", "date", "created_utc", "datetime", "created", "created_time", "creation_time"),
    *("create_time", "published_at", "published", "posted_at", "post_date", "post_created"),
)
_AUTHOR_ALIASES = ("author_id", "user_id", "username", "screen_name", "author_name", "user", "account")
_AUTHOR_KEYS = ("id_str", "id", "username", "screen_name", "handle", "name")
# How far a pipe, which cannot be read twice, is read ahead for the order of day and month.
_ROWS_AHEAD = 10_000
_CUT_SHORT = re.compile(r"\ART @\w+: .*…\Z|… https://t\.co/\w+\Z", re.DOTALL)
_BETWEEN_URLS = re.compile(r"[,;|]?\s+|[,;|](?=https?://)")
_EXTRA = ("title", *SHARED_LABELS)


def post_columns(
    text_column: str | None = None,
    id_column: str | None = None,
    time_column: str | None = None,
    author_column: str | None = None,
) -> tuple[Column, ...]:
    times = (
        Column("time", chosen=time_column, flag="--time-column"),
        # Apart from `time`, because an export may hold anything under these names.
        Column("created_at", _TIME_ALIASES),
        Column("time_of_day", ("time", "hour")),
    )
    return (
        Column(
            "text",
            ("post", *_TEXT_ALIASES),
            required=True,
            chosen=text_column,
            flag="--text-column",
            derived_from=is_platform,
        ),
        Column("id", _ID_ALIASES, chosen=id_column, flag="--id-column"),
        *(() if time_column == NO_COLUMN else times),
        Column("author", _AUTHOR_ALIASES, chosen=author_column, flag="--author-column"),
        Column("language", ("lang",)),
        Column("context"),
        *(Column(label) for label in _EXTRA),
        Column("links"),
    )


def pair_columns(
    text_column: str | None = None, claim_column: str | None = None, id_column: str | None = None
) -> tuple[Column, ...]:
    return (
        Column("post", ("text", *_TEXT_ALIASES), required=True, chosen=text_column, flag="--text-column"),
        Column("claim", CLAIM_ALIASES, required=True, chosen=claim_column, flag="--claim-column"),
        Column("id", ("pair_id", *_ID_ALIASES), chosen=id_column, flag="--id-column"),
        Column("context"),
        Column("shared", SHARED_LABELS),
        Column("link_text"),
    )


def read_posts(
    path: str | Path,
    *,
    text_column: str | None = None,
    id_column: str | None = None,
    time_column: str | None = None,
    author_column: str | None = None,
    date_order: DateOrder | None = None,
    keep: Sequence[str] = (),
    keep_all: bool = False,
    format: str | None = None,
    encoding: str | None = None,
    on_progress: Progress | None = None,
    warn: Warn = log.warning,
) -> Iterator[Record[Post]]:
    """`warn` is told of whatever had to be assumed, such as the encoding, once for each kind."""
    columns = post_columns(text_column, id_column, time_column, author_column)
    read = partial(read_rows, path, columns, format=format, encoding=encoding)
    rows = read(on_progress=on_progress, warn=warn)

    def other_rows() -> Iterator[Row]:
        nonlocal rows
        if str(path) != "-" and Path(path).is_file():
            # The first reading reports any damage when it gets there.
            with suppress(InvalidArgumentError):
                yield from read(warn=lambda _: None)
        else:
            rows, ahead = tee(rows)
            yield from islice(ahead, _ROWS_AHEAD)

    times = None if time_column == NO_COLUMN else PostTimes(other_rows, date_order, warn)
    never_found, cut_short = set(keep), 0
    while row := next(rows, None):
        record = to_record(row, partial(to_post, times=times))
        if keep or keep_all:
            record = replace(record, kept=_kept(row, keep, keep_all, never_found))
        cut_short += bool(record.value and _CUT_SHORT.search(record.value.text))
        yield record
    if never_found:
        warn(f"No row has the column to keep: {', '.join(map(repr, sorted(never_found)))}.")
    if cut_short:
        warn(f"{cut_short:,} of the posts look cut short, and the file lacks their full text.")


def _kept(row: Row, keep: Sequence[str], keep_all: bool, never_found: set[str]) -> dict[str, object]:
    kept = dict(row.source) if keep_all else {}
    for name in keep:
        if found := column_at(row.source, name):
            never_found.discard(name)
        elif row.format not in ("json", "jsonl") and "." not in name and not row.error:
            raise InvalidArgumentError(missing_column(list(row.source), Column(name, flag="--keep")))
        kept[name] = found[0] if found else None
    return {name: _as_json(value) for name, value in kept.items()}


def _as_json(value: object) -> object:
    match value:
        case dict():
            return {str(key): _as_json(item) for key, item in value.items()}
        case list() | tuple():
            return list(map(_as_json, value))
        case float() | Decimal():
            return float(value) if math.isfinite(value) else None
        case None | int():
            return value
    return cell_text(value)


def read_pairs(
    path: str | Path,
    *,
    text_column: str | None = None,
    claim_column: str | None = None,
    id_column: str | None = None,
    format: str | None = None,
    encoding: str | None = None,
    on_progress: Progress | None = None,
) -> Iterator[Record[Pair]]:
    columns = pair_columns(text_column, claim_column, id_column)
    rows = read_rows(path, columns, format=format, encoding=encoding, on_progress=on_progress)
    return (to_record(row, to_pair) for row in rows)


def to_post(row: Row, times: PostTimes | None) -> Post:
    """Without `times`, the post has no time."""
    extra = (LabelledText(label, row.text(label)) for label in _EXTRA if label in row.values)
    return Post(
        text=row.text("text"),
        id=row.id,
        time=times.of(row) if times else None,
        language=row.text("language").strip(),
        context=row.text("context"),
        extra=tuple(item for item in extra if item.text.strip()),
        links=row.read("links", _links),
        author=_author(row.values.get("author")),
    )


def to_pair(row: Row) -> Pair:
    return Pair(
        row.text("post"), row.text("claim"), row.text("context"), row.text("shared"), row.text("link_text")
    )


def _links(value: object) -> tuple[Link, ...]:
    """A list of URLs or of previews, or URLs with spaces or separators between them."""
    items = [value] if isinstance(value, dict) else cell_array(value)
    if items is None:
        items = list(_BETWEEN_URLS.split(cell_text(value)))
    links = (
        Link(*(cell_text(item.get(name)) for name in ("url", "title", "description")))
        if isinstance(item, dict)
        else Link(cell_text(item))
        for item in items
    )
    return tuple(link for link in links if link != Link(""))


def _author(value: object) -> str:
    value = written_out(value)
    name = text_at(value, _AUTHOR_KEYS) if isinstance(value, dict | list) else cell_text(value).strip()
    # Reddit gives every closed account this one name.
    return "" if name == "[deleted]" else name[: limits.ID_CHARS]
