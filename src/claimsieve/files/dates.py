"""Reads times and dates, and never guesses a missing part or the order of day and month."""

import re
from datetime import UTC, date, datetime, timedelta, timezone

from claimsieve.errors import InvalidArgumentError
from claimsieve.files.cells import cell_text
from claimsieve.types import in_utc

_FIX = "write it as YYYY-MM-DD"
# Shorter numbers would be times before 1973, and are far more often years, counts or day serials.
_EPOCH = re.compile(r"(?:(?P<seconds>\d{9,10})|\d{12,13})(?:\.\d+)?")
_YEAR_FIRST = re.compile(r"\b\d{4}[-/. ]\d")
# dateutil reads GMT+1 as POSIX does, as an hour behind. People and JavaScript mean an hour ahead.
_ZONE_BEFORE_OFFSET = re.compile(r"(?:GMT|UTC)(?=[+-]\d)")
_LONGEST = 100


def cell_time(value: object) -> datetime | None:
    text = cell_text(value).strip()
    if not text:
        return None
    try:
        return in_utc(_parse(text))
    except (ValueError, ArithmeticError):
        raise InvalidArgumentError(f"{text[:_LONGEST]!r} is not a full date; {_FIX}") from None


def cell_date(value: object) -> date | None:
    moment = cell_time(value)
    return moment.date() if moment else None


def _parse(text: str) -> datetime:
    if len(text) > _LONGEST:
        raise ValueError(text)
    if epoch := _EPOCH.fullmatch(text):
        return datetime.fromtimestamp(float(text) / (1 if epoch["seconds"] else 1000), UTC)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        if text.isdigit():
            raise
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
        raise InvalidArgumentError(f"{text!r} could be {moment:%Y-%m-%d} or {swapped:%Y-%m-%d}; {_FIX}")
    return moment


def _zone(name: str | None, offset: int | None) -> timezone:
    if name and offset is None:
        raise InvalidArgumentError(f"the time zone {name!r} is ambiguous; write an offset such as -05:00")
    return timezone(timedelta(seconds=offset or 0))
