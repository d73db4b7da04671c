"""Turns cells, which JSON and spreadsheets may have typed, into text and lists."""

import ast
import json
import re
from datetime import date, datetime, time
from decimal import Decimal
from enum import StrEnum
from typing import TypeVar

from claimsieve.errors import InvalidArgumentError

E = TypeVar("E", bound=StrEnum)

_SURROGATE = re.compile("[\ud800-\udfff]")
_LIST = re.compile(r"""\[\s*(["'{].*)?\]""", re.DOTALL)
# Apostrophes before the sign count too, or text that began with one could not be told from a guard.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def cell_text(value: object) -> str:
    match value:
        case str():
            # Text cut inside an emoji leaves half a surrogate pair in JSON, which nothing can encode.
            return value if value.isascii() else _SURROGATE.sub("\ufffd", value)
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float() | Decimal():
            return _number_text(Decimal(str(value)))
        case datetime() if value.time() == time() and not value.utcoffset():
            return value.date().isoformat()
        case date() | time():
            return value.isoformat()
        case list() | dict():
            raise InvalidArgumentError("holds a list or an object where text is wanted")
    return str(value)


def _number_text(number: Decimal) -> str:
    # NaN is how pandas spells an empty cell.
    if number.is_nan():
        return ""
    if number.is_finite() and number.adjusted() < 100 and number == number.to_integral_value():
        return str(int(number))
    return str(number)


def cell_array(value: object) -> list[object] | None:
    """The items of a real array or of one written out in a cell; None for anything else."""
    if isinstance(value, list):
        return value
    if not isinstance(value, str) or not _LIST.fullmatch(text := value.strip()):
        return None
    # pandas writes a column of lists in Python's syntax.
    for parse in (json.loads, ast.literal_eval):
        try:
            return list(parse(text))
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
    raise InvalidArgumentError('is not a valid JSON array; write it like ["one", "two"]')


def cell_list(value: object, separators: str = ",;|") -> tuple[str, ...]:
    items = cell_array(value)
    if items is not None:
        return tuple(cell_text(item) for item in items if item is not None)
    parts = re.split(f"[{re.escape(separators)}\r\n]", cell_text(value))
    return tuple(part.strip() for part in parts if part.strip())


def guard(text: str) -> str:
    """Keep a spreadsheet from running the text as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def cell_choice(kind: type[E], value: object) -> E | None:
    text = cell_text(value).strip()
    try:
        return kind(text.lower()) if text else None
    except ValueError:
        raise InvalidArgumentError(f"is {text[:60]!r}; use one of {', '.join(kind)}") from None


def cell_share(value: object) -> float | None:
    text = cell_text(value).strip().replace(",", ".")
    try:
        return float(Decimal(text.removesuffix("%")) / (100 if text.endswith("%") else 1)) if text else None
    except (ArithmeticError, ValueError):
        raise InvalidArgumentError(f"is {text[:60]!r}; write a number above 0 and at most 1") from None
