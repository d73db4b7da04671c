"""Reads times and dates, and never guesses a missing part or the order of day and month."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone
from enum import StrEnum, auto

from claimsieve.errors import InvalidArgumentError
from claimsieve.files.cells import cell_text
from claimsieve.types import in_utc

_FIX = "write it as YYYY-MM-DD"
# Shorter numbers would be times before 1973, and are far more often years, counts or day serials.
_EPOCH = re.compile(r"(\d{9,10})((?:\d{3}){0,3})(?:\.\d+)?")
_NUMERIC = re.compile(r"(?<![\d:./-])(\d{1,2})([./-])(\d{1,2})\2(\d{4}|\d{2})(?![\d:])")
_YEAR_FIRST = re.compile(r"\b\d{4}[-/. ]\d")
# dateutil reads GMT+1 as POSIX does, as an hour behind. People and JavaScript mean an hour ahead.
_ZONE_BEFORE_OFFSET = re.compile(r"(?:GMT|UTC)(?=[+-]\d)")
_LONGEST = 100
# Hours from UTC. Names that several zones share, such as CST, IST and BST, are left out.
_ZONES = {
    **{"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
    **{"WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3},
    **{"JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13},
}


class DateOrder(StrEnum):
    DMY = auto()
    MDY = auto()
    YMD = auto()


class AmbiguousDateError(InvalidArgumentError):
    pass


class UnknownZoneError(InvalidArgumentError):
    def __init__(self, zone: str) -> None:
        super().__init__(f"the time zone {zone!r} is ambiguous; write an offset such as -05:00")
        self.zone = zone


def order_shown(text: str) -> DateOrder | None:
    """The order that a date such as 25/03/2024 proves."""
    found = _NUMERIC.search(text)
    if not found or (int(found[1]) > 12) == (int(found[3]) > 12):
        return None
    return DateOrder.DMY if int(found[1]) > 12 else DateOrder.MDY


def settled_order(shown: Iterable[DateOrder | None]) -> DateOrder | None:
    """A column that shows both orders settles nothing."""
    orders = set(shown) - {None}
    return orders.pop() if len(orders) == 1 else None


def is_ambiguous(text: str) -> bool:
    found = _NUMERIC.search(text)
    return found is not None and int(found[1]) != int(found[3]) and max(int(found[1]), int(found[3])) <= 12


def cell_time(value: object, order: DateOrder | None = None) -> datetime | None:
    text = cell_text(value).strip()
    if not text:
        return None
    try:
        return in_utc(_parse(_year_first(text, order)))
    except (ValueError, ArithmeticError):
        what = f"a date in the order {order}" if order and _NUMERIC.search(text) else "a full date"
        raise InvalidArgumentError(f"{text[:_LONGEST]!r} is not {what}; {_FIX}") from None


def cell_date(value: object, order: DateOrder | None = None) -> date | None:
    moment = cell_time(value, order)
    return moment.date() if moment else None


def _year_first(text: str, order: DateOrder | None) -> str:
    if not order or not (found := _NUMERIC.search(text)):
        return text
    parts = dict(zip(order, (found[1], found[3], found[4]), strict=True))
    year = "%Y" if len(parts["y"]) == 4 else "%y"
    day = datetime.strptime(f"{parts['y']} {parts['m']} {parts['d']}", f"{year} %m %d").date()
    return f"{day} {text[: found.start()]} {text[found.end() :].lstrip(' ,T')}".replace("  ", " ").strip()


def _parse(text: str) -> datetime:
    if len(text) > _LONGEST:
        raise ValueError(text)
    if epoch := _EPOCH.fullmatch(text):
        return datetime.fromtimestamp(float(text) / 10 ** len(epoch[2]), UTC)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        if text.isdigit():
            raise
    # X's format, which dateutil reads too, but many times more slowly.
    with suppress(ValueError):
        return datetime.strptime(text, "%a %b %d %H:%M:%S %z %Y")
    return _parse_spelled(text)


def _parse_spelled(text: str) -> datetime:
    from dateutil import parser

    def parse(default: datetime, dayfirst: bool = False) -> datetime:
        return parser.parse(
            _ZONE_BEFORE_OFFSET.sub("", text), default=default, dayfirst=dayfirst, tzinfos=_zone
        )

    default = datetime(2000, 1, 1)
    moment = parse(default)
    # dateutil fills whatever is missing from the default, so a second default shows it up.
    if moment != parse(datetime(2004, 3, 3)):
        raise ValueError(text)
    if not _YEAR_FIRST.match(text) and moment != (swapped := parse(default, dayfirst=True)):
        raise AmbiguousDateError(f"{text!r} could be {moment:%Y-%m-%d} or {swapped:%Y-%m-%d}; {_FIX}")
    return moment


def _zone(name: str | None, offset: int | None) -> timezone:
    if name and offset is None:
        if name not in _ZONES:
            raise UnknownZoneError(name)
        return timezone(timedelta(hours=_ZONES[name]))
    return timezone(timedelta(seconds=offset or 0))
