"""Dotted paths into a record, such as `user.screen_name`."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from claimsieve.errors import InvalidArgumentError
from claimsieve.files.cells import cell_array, cell_text
from claimsieve.files.columns import Column, name_key

Fields = Mapping[str, Any]


def values_at(record: object, path: str) -> list[Any]:
    """Every value at the path. It is empty if the record lacks the path, and holds None for a null.

    A step into a list visits all of its items. `urls.0` picks one by position, and
    `referenced_tweets.type=quoted` picks by a field.
    """
    values = [record]
    for step in path.split("."):
        values = [found for value in values for found in _step(value, step)]
        if not values:
            break
    return values


def _step(value: object, step: str) -> list[Any]:
    value = written_out(value)
    if isinstance(value, list):
        if step.isdecimal():
            return value[int(step) : int(step) + 1]
        return [found for item in value for found in _step(item, step)]
    if not isinstance(value, dict):
        return [None] if value is None else []
    if step in value:
        return [value[step]]
    name, is_filter, wanted = step.partition("=")
    if is_filter:
        return [value] if value.get(name) == wanted else []
    key = _by_name_key(tuple(value)).get(name_key(step))
    return [] if key is None else [value[key]]


def written_out(cell: object) -> object:
    """A table holds an object or a list as text."""
    if isinstance(cell, str) and cell.startswith(("{", "[{")):
        with suppress(InvalidArgumentError):
            return cell_array(cell if cell[0] == "[" else f"[{cell}]") or cell
    return cell


@lru_cache(maxsize=1024)
def _by_name_key(keys: tuple[str, ...]) -> dict[str, str]:
    return {name_key(str(key)): key for key in reversed(keys)}


def column_at(record: Fields, name: str) -> list[Any]:
    """The one value of a column that the user named, or nothing. A heading may have dots in it."""
    values = _step(record, name) or values_at(record, name)
    return [values] if len(values) > 1 else values


def with_chosen_paths(record: Fields, columns: Sequence[Column]) -> Fields:
    """Adds a key for each dotted path that the user chose, so that it is matched like any column."""
    for column in columns:
        if column.chosen and "." in column.chosen and (found := column_at(record, column.chosen)):
            record = {**record, column.chosen: found[0]}
    return record


def unflattened(record: Fields) -> Fields:
    """Turns headings such as `user.id`, which flattening tools write, back into objects."""
    if not any("." in key for key in record):
        return record
    nested: dict[str, Any] = {key: value for key, value in record.items() if "." not in key}
    groups: dict[str, dict[str, Any]] = {}
    for key, value in record.items():
        head, dot, rest = key.partition(".")
        if dot and not nested.get(head):
            groups.setdefault(head, {})[rest] = value
    return nested | {head: unflattened(group) for head, group in groups.items()}


def text_at(record: object, paths: Sequence[str]) -> str:
    """The first text that is not empty."""
    values = (value for path in paths for value in values_at(record, path))
    return next(
        filter(None, (cell_text(value) for value in values if not isinstance(value, list | dict))), ""
    )
