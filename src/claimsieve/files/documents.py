"""Streams the rows of a JSON document: an array, an object that holds one, or an object keyed by id."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from claimsieve.errors import InvalidArgumentError
from claimsieve.files.columns import Column, name_key, names_required
from claimsieve.files.objects import item_rows
from claimsieve.files.paths import with_chosen_paths
from claimsieve.files.platform_posts import posts_in, reads_platforms
from claimsieve.files.rows import Row
from claimsieve.files.source import NOT_UTF8, ROW_CHARS, TOO_LONG, Source, undecodable

# X's account archive is JSON behind an assignment.
ARCHIVE_START = re.compile(r"\A\s*window\.YTD\.[\w.]+\s*=")

_CHUNK_BYTES = 2**16
# More than a page of X's API has, which must stay whole because the quoted posts come after it.
_PART_ITEMS = 1_024
_PART_EVENTS = 1_000_000
_TELEGRAM_MESSAGES = [[chats, "list", None, "messages"] for chats in ("chats", "left_chats")]
# yajl fails on half a surrogate pair, or eats the character after it. Group 1 is what to leave alone.
_HALF_PAIR = re.compile(r"(?i)(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..(?=.{6}|.*\")")


def read_document(source: Source, columns: Sequence[Column]) -> Iterator[Row]:
    """A row's line is its position in the document."""
    arrays: dict[str, None] = {}
    items = (keyed for part in _parts(_events(source), columns) for keyed in _items(part, columns, arrays))
    rows = ((key, row) for key, item in items for row in item_rows(0, item, columns))
    for number, (key, row) in enumerate(rows, 1):
        yield Row(number, row.source, row.error, {} if key is None else {"id": key})


def is_row(value: object, columns: Sequence[Column]) -> bool:
    """A platform's page of posts counts as a row."""
    is_page = reads_platforms(columns) and posts_in(value) is not None
    return is_page or (isinstance(value, dict) and _has_columns(value, columns))


def _has_columns(value: dict[str, Any], columns: Sequence[Column]) -> bool:
    keys = [
        key for key, cell in with_chosen_paths(value, columns).items() if not isinstance(cell, list | dict)
    ]
    if not names_required(keys, columns):
        return False
    # {"message": "ok", "data": [...]} wraps rows, though "message" is a name for text.
    own = {name_key(column.chosen or column.name) for column in columns if column.required} | {"id"}
    return not own.isdisjoint(map(name_key, keys)) or not _arrays_of_rows(value, columns)


def _arrays_of_rows(value: dict[str, Any], columns: Sequence[Column]) -> list[str]:
    arrays = {key: items for key, items in value.items() if isinstance(items, list)}
    return [key for key, items in arrays.items() if any(is_row(item, columns) for item in items)]


def _items(part: Any, columns: Sequence[Column], arrays: dict[str, None]) -> list[tuple[str | None, object]]:
    """Each with its id, if it is keyed by one. `arrays` collects the keys that rows were found under."""
    if isinstance(part, list):
        return [(None, item) for item in part]
    if isinstance(part, dict) and arrays.keys() & part.keys() and _has_columns(part, columns):
        raise InvalidArgumentError("a row's long list was taken for the rows; save the file as JSON Lines")
    if not isinstance(part, dict) or is_row(part, columns):
        return [(None, part)]
    keys = _arrays_of_rows(part, columns)
    if not keys and any(is_row(value, columns) for value in part.values()):
        return list(part.items())
    # If nothing has the columns, these are texts, or the objects whose keys the error will list.
    lists = [key for key, value in part.items() if isinstance(value, list)]
    if not lists:
        return list(part.items()) if isinstance(next(iter(part.values()), None), dict) else [(None, part)]
    keys = keys or [key for key in lists if part[key]]
    arrays |= dict.fromkeys(keys)
    if len(arrays) > 1:
        names = ", ".join(map(repr, arrays))
        raise InvalidArgumentError(f"more than one array could hold the rows ({names}); keep one in a file")
    return [(None, item) for key in keys for item in part[key]]


def _parts(events: Iterator[tuple[str, Any]], columns: Sequence[Column]) -> Iterator[Any]:
    """Builds each top-level value. A large one comes in parts, each with some of the rows in their place.

    `ijson.items` would need the path to the rows beforehand, and puts no limit on an item's size.
    """
    # The arrays and objects that are open, and the key of each in the one above it.
    stack: list[Any] = []
    keys: list[str | None] = []
    key, size = None, 0
    for event, value in events:
        if (size := size + 1) > _PART_EVENTS:
            raise InvalidArgumentError("one JSON item is too large; the file should be an array of rows")
        if event == "map_key":
            key = value
            continue
        if event in ("end_map", "end_array"):
            value, _ = stack.pop(), keys.pop()
        else:
            # A long list of numbers, such as an embedding, holds no rows.
            if stack and event in ("start_map", "string") and _is_full(stack, keys, columns):
                yield stack[0]
                stack, size = [type(container)() for container in stack], 0
                for outer, inner_key, inner in zip(stack, keys[1:], stack[1:], strict=False):
                    _add(outer, inner_key, inner)
            value = {} if event == "start_map" else [] if event == "start_array" else value
            added_as = _add(stack[-1], key, value) if stack else None
            if event in ("start_map", "start_array"):
                stack.append(value)
                keys.append(added_as)
        if not stack:
            yield value
            size = 0


def _add(container: Any, key: str | None, value: object) -> str | None:
    if isinstance(container, list):
        container.append(value)
        return None
    container[key] = value
    return key


def _is_full(stack: list[Any], keys: list[str | None], columns: Sequence[Column]) -> bool:
    """Whether a part should end before the next member of the innermost container."""
    count = len(stack[-1])
    if isinstance(stack[0], list):
        return len(stack) == 1 and count > 0
    if len(stack) > 2:
        return count > 0 and keys[1:] in _TELEGRAM_MESSAGES
    return count > 0 and count % _PART_ITEMS == 0 and not _has_columns(stack[0], columns)


def _events(source: Source) -> Iterator[tuple[str, Any]]:
    import ijson

    if not any(source.preview()):
        return
    events = ijson.sendable_list()
    parser = ijson.basic_parse_coro(events, multiple_values=True)
    line, pending = 0, 0
    try:
        for line, piece in source.pieces:
            if undecodable(piece):
                raise InvalidArgumentError(f"line {line}: {NOT_UTF8}")
            data = _HALF_PAIR.sub(lambda escape: escape[1] or "\ufffd", ARCHIVE_START.sub("", piece)).encode()
            for start in range(0, len(data), _CHUNK_BYTES):
                chunk = data[start : start + _CHUNK_BYTES]
                parser.send(chunk)
                pending = 0 if events else pending + len(chunk)
                if pending > ROW_CHARS:
                    raise InvalidArgumentError(f"line {line}: {TOO_LONG}")
                yield from events
                events.clear()
        parser.close()
    except SystemError:
        # How the C parser reports an integer with more digits than Python will convert.
        raise InvalidArgumentError(f"line {line}: a number is too long; put quotes around it") from None
    except (ijson.JSONError, ValueError, ArithmeticError) as error:
        yield from events
        cause = str(error).partition("\n")[0].rstrip(".")
        raise InvalidArgumentError(f"line {line}: not valid JSON ({cause}); mend it there") from None
    yield from events
