"""Files with one item a line, and the step from an item of JSON or Parquet to rows."""

import json
from collections.abc import Iterator, Sequence
from decimal import Decimal

from claimsieve.errors import InvalidArgumentError
from claimsieve.files.columns import Column, sole_required
from claimsieve.files.platform_posts import posts_in, reads_platforms
from claimsieve.files.rows import Row
from claimsieve.files.source import Source, line_error

_DECODER = json.JSONDecoder(parse_float=Decimal, strict=False)


def read_lines(source: Source, columns: Sequence[Column]) -> Iterator[Row]:
    if not (sole := sole_required(columns)):
        names = " and ".join(column.name for column in columns if column.required)
        raise InvalidArgumentError(f"one text a line cannot give {names}; use CSV or JSON Lines")
    for number, line in source.lines():
        if line.strip():
            yield Row(number, {sole.name: line.rstrip("\r\n")}, line_error(line))


def read_json_lines(source: Source, columns: Sequence[Column]) -> Iterator[Row]:
    for number, line in source.lines():
        if line.strip():
            value, error = parse_line(line)
            error = line_error(line) or error
            yield from [Row(number, {}, error)] if error else item_rows(number, value, columns)


def parse_line(line: str) -> tuple[object, str]:
    """A line of JSON's value, or else its error."""
    try:
        return _DECODER.decode(line.rstrip()), ""
    except json.JSONDecodeError as broken:
        return None, f"not valid JSON ({broken.msg.removesuffix(' at')} at column {broken.colno})"
    except (ValueError, ArithmeticError, RecursionError):
        return None, "the JSON is nested too deeply, or has a number that is too long"


def item_rows(line: int, item: object, columns: Sequence[Column]) -> Iterator[Row]:
    """An item is one row, unless it is a platform's page of posts."""
    posts = posts_in(item) if reads_platforms(columns) else None
    for value in [item] if posts is None else posts:
        if isinstance(value, dict):
            yield Row(line, value)
        elif isinstance(value, str) and (sole := sole_required(columns)):
            yield Row(line, {sole.name: value})
        else:
            yield Row(line, {}, "the item is not a JSON object; write one object for each row")
