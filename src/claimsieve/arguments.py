"""Turns what a Python caller passes into posts and options: strings, dicts, numbers and missing values."""

from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator, Mapping, Sized
from dataclasses import fields
from datetime import datetime
from enum import StrEnum
from itertools import repeat
from numbers import Number
from typing import Any, TypedDict, TypeVar

from claimsieve.errors import InvalidArgumentError
from claimsieve.types import ClassifyOptions, Entry, LabelledText, Link, OperatingPoint, Post, RetrievalMethod

Item = TypeVar("Item", LabelledText, Link)

_POST_FIELDS = tuple(field.name for field in fields(Post))
_CHOICES: dict[str, type[StrEnum]] = {"operating_point": OperatingPoint, "retrieval_method": RetrievalMethod}
_NO_MORE = object()


class Scope(TypedDict, total=False):
    bank: str
    tags: tuple[str, ...]
    entry_ids: tuple[str, ...]
    retrieval_method: RetrievalMethod


class Options(Scope, total=False):
    max_matches: int
    stance_model: str
    operating_point: OperatingPoint
    threshold: float
    min_revision: int
    preview: bool
    backfill: bool
    entries: tuple[Entry, ...]
    no_cutoff: bool
    signals: tuple[str, ...]


def as_options(options: Options) -> ClassifyOptions:
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    for name in given.keys() & {"tags", "entry_ids", "signals"}:
        names = [given[name]] if isinstance(given[name], str) else given[name]
        given[name] = tuple(as_text(item, name) for item in names)
    for name in given.keys() & _CHOICES.keys():
        given[name] = as_choice(_CHOICES[name], given[name], name)
    given["entries"] = tuple(given.get("entries", ()))
    return ClassifyOptions(**given)


def as_choice(kind: type[StrEnum], value: str, field: str) -> StrEnum:
    try:
        return kind(value)
    except ValueError:
        raise InvalidArgumentError(f"is {value!r}; use one of {', '.join(kind)}", field) from None


def is_missing(value: object) -> bool:
    """None, NaN, NaT or pandas' NA."""
    try:
        return value is None or bool(value != value)
    except TypeError:  # NA refuses to be true or false.
        return True
    except ValueError:  # So does an array.
        return False


def encodable(text: str) -> str:
    """A post cut in the middle of an emoji has half a surrogate pair, which UTF-8 cannot carry."""
    return text if str.isascii(text) else text.encode(errors="replace").decode()


def as_text(value: object, field: str) -> str:
    if isinstance(value, str):
        return encodable(value)
    if is_missing(value := _unboxed(value)):
        return ""
    if not isinstance(value, str | Number):
        raise InvalidArgumentError(f"is of type {type(value).__name__}; give a string", field)
    # pandas holds integers as floats in a column that has gaps.
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def as_post(value: object, post_id: object = None) -> Post:
    """A dict has the fields of a Post, and may have other keys too. `post_id` replaces the post's own."""
    if isinstance(value, Post):
        value = {name: getattr(value, name) for name in _POST_FIELDS}
    elif isinstance(value, str) or not isinstance(value := _unboxed(value), Mapping):
        return Post(as_text(value, "post"), as_text(post_id, "id"))
    if "text" not in value:
        raise InvalidArgumentError(f"has no `text` among its keys: {', '.join(map(str, value))}", "post")
    return Post(
        text=as_text(value["text"], "post.text"),
        id=as_text(value.get("id") if post_id is None else post_id, "post.id"),
        time=_as_time(value.get("time")),
        language=as_text(value.get("language"), "post.language"),
        context=as_text(value.get("context"), "post.context"),
        extra=_as_items(LabelledText, value.get("extra"), "post.extra"),
        links=_as_items(Link, value.get("links"), "post.links"),
        author=as_text(value.get("author"), "post.author"),
    )


def check_many(values: object, field: str) -> None:
    """Iterating over these would give their characters or the names of their columns, without an error."""
    if isinstance(values, str | bytes | Mapping):
        raise InvalidArgumentError("is a single value; give a list, a column or an iterator", field)
    if hasattr(type(values), "columns"):
        raise InvalidArgumentError('is a whole table; give one column of it, such as table["text"]', field)


def with_ids(posts: Iterable[object], ids: Iterable[object] | None) -> Iterator[tuple[object, object]]:
    following = _checked_ids(posts, ids)
    return ((post, _next_id(following)) for post in posts)


def with_ids_async(
    posts: AsyncIterable[object], ids: Iterable[object] | None
) -> AsyncIterator[tuple[object, object]]:
    following = _checked_ids(posts, ids)
    return ((post, _next_id(following)) async for post in posts)


def _checked_ids(posts: object, ids: Iterable[object] | None) -> Iterator[object]:
    check_many(posts, "posts")
    if ids is None:
        return repeat(None)
    check_many(ids, "ids")
    if isinstance(posts, Sized) and isinstance(ids, Sized) and len(posts) != len(ids):
        raise InvalidArgumentError(f"has {len(ids):,} items for {len(posts):,} posts", "ids")
    return iter(ids)


def _next_id(ids: Iterator[object]) -> object:
    if (post_id := next(ids, _NO_MORE)) is _NO_MORE:
        raise InvalidArgumentError("has fewer items than there are posts", "ids")
    return post_id


def _unboxed(value: Any) -> Any:
    """An Arrow column gives scalars of its own."""
    return value.as_py() if hasattr(value, "as_py") else value


def _as_time(value: object) -> datetime | None:
    if is_missing(value):
        return None
    if isinstance(value, datetime):
        return value
    from claimsieve.files import cell_time

    try:
        return cell_time(value)
    except InvalidArgumentError:
        raise InvalidArgumentError("is no time; give a datetime or ISO 8601 text", "post.time") from None


def _as_items(kind: type[Item], values: Any, field: str) -> tuple[Item, ...]:
    if is_missing(values):
        return ()
    if not isinstance(values, Iterable):
        raise InvalidArgumentError(f"is of type {type(values).__name__}; give a list", field)
    check_many(values, field)
    return tuple(_as_item(kind, value, field) for value in values)


def _as_item(kind: type[Item], value: object, field: str) -> Item:
    names = [own.name for own in fields(kind)]
    if isinstance(value, kind):
        value = {name: getattr(value, name) for name in names}
    if not isinstance(value, Mapping):
        raise InvalidArgumentError(f"must hold {kind.__name__}s, or dicts of {', '.join(names)}", field)
    return kind(*(as_text(value.get(name), f"{field}.{name}") for name in names))
