"""Finds the posts in a platform's records, and reads their fields by the tables in platforms.py."""

import re
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from claimsieve import limits
from claimsieve.errors import InvalidArgumentError
from claimsieve.files.columns import Column, name_key
from claimsieve.files.paths import Fields, text_at, unflattened, values_at, written_out
from claimsieve.files.platforms import CONTAINERS, PAGE_KEYS, PLATFORMS, STREAM_NOTICES, TELEGRAM, Platform
from claimsieve.files.rows import Row

# How many posts are remembered as possible parents, and how long each may be. This bounds the memory.
_PARENTS, _PARENT_CHARS = 10_000, 5_000
# A parent's id may be an address, or have Reddit's prefix for its kind.
_BEFORE_ID = re.compile(r"^(?:.*/|t[13]_)")
# X links a post that it cut short to the post itself, and each picture to its own page.
_OWN_PAGE = re.compile(r"https://(?:twitter|x)\.com/(?:i/web/status/|\w+/status/\d+/(?:photo|video)/)")
_DEEPEST = 200
_NO_TEXT = "the record has no text; name its column with --text-column"


@lru_cache(maxsize=1024)
def platform_of(names: tuple[str, ...]) -> Platform | None:
    keys = {name_key(str(name).partition(".")[0]) for name in names}
    for platform in PLATFORMS:
        if all(not keys.isdisjoint(map(name_key, group.split())) for group in platform.keys):
            return platform
    return None


def is_platform(names: Sequence[str]) -> bool:
    return platform_of(tuple(names)) is not None


def reads_platforms(columns: Sequence[Column]) -> bool:
    return any(column.derived_from for column in columns)


def posts_in(value: object, depth: int = 0) -> list[Any] | None:
    """The posts of a page, an envelope or a post with replies. None if the value is no platform's."""
    if not isinstance(value, dict) or depth > _DEEPEST:
        return None
    if platform_of(tuple(value)):
        replies = value.get("replies")
        return [value, *(_posts_among(replies if isinstance(replies, list) else [replies], depth) or ())]
    if _is_notice(value):
        return []
    if isinstance(value.get("text"), str):
        return None
    # With its default fields, a post of X's API v2 is known only by its page.
    if value.keys() & {"includes", "matching_rules"} or values_at(value, "meta.result_count"):
        data = _with_includes(value.get("data"), value.get("includes"))
        if isinstance(data, list | dict):
            return data if isinstance(data, list) else [data]
    found: list[Any] | None = None
    for key in filter(value.__contains__, CONTAINERS):
        inner = value[key]
        if isinstance(inner, dict):
            # An envelope's other keys, such as the parent of a Bluesky post, go with the post.
            is_post = platform_of(tuple(inner))
            posts = posts_in({**value, **inner} if is_post else inner, depth + 1)
        else:
            posts = _posts_among(inner, depth) if isinstance(inner, list) else None
        found = found if posts is None else [*(found or ()), *posts]
    return found


def _posts_among(items: list[Any], depth: int) -> list[Any] | None:
    """An item that is not understood stays among the posts, to be reported as a bad row."""
    each = [posts_in(item, depth + 1) for item in items]
    if all(posts is None for posts in each):
        return None
    pairs = zip(items, each, strict=True)
    return [post for item, posts in pairs for post in ([item] if posts is None else posts)]


def _is_notice(value: dict[str, Any]) -> bool:
    """An empty page, a stream's notice, or the stub that stands for replies that were not fetched."""
    if len(value) == 1 and any(isinstance(value.get(key), dict) for key in STREAM_NOTICES):
        return True
    if (value.get("kind") == "more" and "data" in value) or (
        "uri" in value and (value.get("notFound") or value.get("blocked"))
    ):
        return True
    if "meta" in value and values_at(value, "meta.result_count") == [0]:
        return True
    return any(value.get(key) == [] for key in CONTAINERS) and value.keys() <= PAGE_KEYS


def _with_includes(data: Any, includes: object) -> Any:
    """X's API v2 sends the retweeted, quoted and parent posts beside the page. This puts them in place."""
    if not isinstance(includes, dict) or not isinstance(tweets := includes.get("tweets"), list):
        return data
    by_id = {str(tweet.get("id")): tweet for tweet in tweets if isinstance(tweet, dict)}

    def joined(tweet: Any, levels: int) -> Any:
        references = tweet.get("referenced_tweets") if isinstance(tweet, dict) else None
        if not levels or not isinstance(references, list):
            return tweet
        filled = [
            joined(by_id.get(str(reference.get("id")), {}), levels - 1) | reference
            for reference in references
            if isinstance(reference, dict)
        ]
        return tweet | {"referenced_tweets": filled}

    # Two levels, because a retweet may be of a quote.
    return [joined(tweet, 2) for tweet in data] if isinstance(data, list) else joined(data, 2)


def with_platform_fields(rows: Iterator[Row], columns: Sequence[Column]) -> Iterator[Row]:
    """Fills in what a row's platform keeps under its own names. A column that the user chose stands."""
    chosen = {column.name: column.chosen for column in columns if column.chosen is not None}
    earlier: OrderedDict[str, str] = OrderedDict()
    last_id = ""
    for row in rows:
        if row.error or not (platform := platform_of(tuple(row.source))):
            yield row
            continue
        record = unflattened(row.source)
        own_id = _BEFORE_ID.sub("", text_at(record, (*platform.id, "id")))
        # Telegram numbers the messages of each chat anew.
        if platform is TELEGRAM and (len(own_id), own_id) <= (len(last_id), last_id):
            earlier.clear()
        last_id = own_id
        try:
            fields = _fields(platform, record, earlier)
        except InvalidArgumentError as error:
            yield row._replace(error=f"text: {error}")
            continue
        if own_id and len(said := _said(fields)) <= _PARENT_CHARS:
            earlier[own_id] = said
            if len(earlier) > _PARENTS:
                earlier.popitem(last=False)
        for name, column in chosen.items():
            # Naming the platform's own text column must not bring back the text that was cut short.
            if name != "text" or name_key(column) not in map(name_key, platform.text):
                fields.pop(name, None)
        for name in ("text", "context", "links"):
            # A column that was added under its own name wins, as it does over an alias.
            if row.source.get(name) and name not in platform.text and name not in chosen:
                fields.pop(name, None)
        values = {**row.values, **fields}
        yield row._replace(values=values, error="" if "text" in values or "title" in values else _NO_TEXT)


def is_left_out(record: Fields) -> bool:
    """Whether it is one of a platform's other events, such as a deletion or a change of a chat's name."""
    platform = platform_of(tuple(record))
    if platform is None or not (platform.skip or platform.only):
        return False
    record = unflattened(record)
    return _has(record, platform.skip) or bool(platform.only and not _has(record, platform.only))


def _has(record: Fields, paths: Sequence[str]) -> bool:
    return any(value is not None for path in paths for value in values_at(record, path))


def _fields(platform: Platform, record: Fields, earlier: dict[str, str]) -> dict[str, object]:
    reposts = (inner for inner in _records(record, platform.repost) if _said(_words(platform, inner)))
    original = next(reposts, record)
    fields = _words(platform, original) | {
        "id": text_at(record, platform.id),
        "created_at": text_at(record, platform.time),
        "author": text_at(record, platform.author),
        "language": text_at(original, platform.language),
        "context": _context(platform, original, earlier),
    }
    return {name: value for name, value in fields.items() if value or name == "text"}


def _records(record: Fields, paths: Sequence[str]) -> Iterator[Fields]:
    for path in paths:
        for value in map(written_out, values_at(record, path)):
            items = value if isinstance(value, list) else [value]
            yield from (item for item in items if isinstance(item, dict))


def _words(platform: Platform, record: Fields) -> dict[str, Any]:
    texts = [value for path in platform.text for value in values_at(record, path)]
    words = {"title": text_at(record, platform.title), "links": _links(platform, record)}
    return words | ({"text": next(filter(None, map(platform.plain_text, texts)), "")} if texts else {})


def _said(words: dict[str, Any]) -> str:
    """What a post says, as context. If it only shares a link, that is the link's title."""
    own = "\n\n".join(filter(None, (words.get("title"), words.get("text"))))
    return own or "\n".join(link["title"] for link in words.get("links", ())).strip()


def _context(platform: Platform, record: Fields, earlier: dict[str, str]) -> str:
    quoted = (_said(_words(platform, inner)) for inner in _records(record, platform.context))
    # Telegram can reply to a message in another chat, whose number means nothing in this one.
    parent_id = "" if "reply_to_peer_id" in record else text_at(record, platform.parent_id)
    parent = earlier.get(_BEFORE_ID.sub("", parent_id), "")
    return next(filter(None, quoted), "") or parent or text_at(record, platform.context_text)


def _links(platform: Platform, record: Fields) -> list[dict[str, str]]:
    links: dict[str, dict[str, str]] = {}
    for paths in platform.links:
        for item in _records(record, paths.at) if paths.at else [record]:
            link = {name: text_at(item, getattr(paths, name)) for name in ("url", "title", "description")}
            if any(link.values()) and not _is_own_page(link["url"], record):
                links.setdefault(link["url"], link)
    return list(links.values())[: limits.LINKS]


def _is_own_page(url: str, record: Fields) -> bool:
    permalink = record.get("permalink")
    return bool(_OWN_PAGE.match(url) or (permalink and url.endswith(str(permalink))))
