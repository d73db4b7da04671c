"""Gives each row of a file its time, and settles the order of day and month from the whole column."""

import logging
import re
from collections.abc import Callable, Iterable
from datetime import datetime

from claimsieve.errors import InvalidArgumentError
from claimsieve.files import dates
from claimsieve.files.cells import cell_text
from claimsieve.files.dates import DateOrder, order_shown
from claimsieve.files.rows import Row

log = logging.getLogger(__name__)

_CLOCK = re.compile(
    r"\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?\s*(?:[ap]\.?m\.?)?\s*(?:[A-Z]{1,5})?(?:[+-][\d:]+)?", re.I
)


def time_text(row: Row) -> tuple[str, bool]:
    """The row's date and time of day together, and whether the date is from the `time` column itself."""
    own, alias, hour = (_text(row.values.get(name)) for name in ("time", "created_at", "time_of_day"))
    is_own = bool(own) and not (alias and _CLOCK.fullmatch(own))
    day = own if is_own else alias
    clock = next(filter(_CLOCK.fullmatch, (own, hour)), "")
    return (f"{day} {clock}" if day and clock and ":" not in day else day), is_own


def _text(value: object) -> str:
    # MongoDB exports a date as {"$date": ...}.
    value = value.get("$date", value) if isinstance(value, dict) else value
    return str(value) if isinstance(value, list | dict) else cell_text(value).strip()


class PostTimes:
    """`other_rows` is called once, at the first date that could be read both ways."""

    def __init__(
        self,
        other_rows: Callable[[], Iterable[Row]],
        order: DateOrder | None = None,
        warn: Callable[[str], None] = log.warning,
    ) -> None:
        self._other_rows: Callable[[], Iterable[Row]] | None = other_rows
        self._order, self._warn = order, warn
        self._shown: set[DateOrder | None] = set()
        self._warned: set[type] = set()

    def of(self, row: Row) -> datetime | None:
        """A bad date is an error under `time`. An export may hold anything under its aliases."""
        text, is_own = time_text(row)
        try:
            return self._read(text, row.line)
        except InvalidArgumentError as error:
            if is_own:
                raise InvalidArgumentError(str(error), "time") from None
            self._warn_once(
                error, row.line, "Posts with such a date have no time, and are judged as of today."
            )
            return None

    def _read(self, text: str, line: int) -> datetime | None:
        try:
            return dates.cell_time(text, self._order or self._order_for(text))
        except dates.UnknownZoneError as error:
            self._warn_once(error, line, "Times in such a zone are read as UTC.")
            return self._read(text.replace(error.zone, ""), line)
        except dates.AmbiguousDateError as error:
            raise dates.AmbiguousDateError(
                f"{error}, or give --date-order, since day and month are ambiguous"
            ) from None

    def _order_for(self, text: str) -> DateOrder | None:
        shown = order_shown(text)
        self._shown.add(shown)
        if shown is None and self._other_rows and dates.is_ambiguous(text):
            self._shown.update(order_shown(time_text(row)[0]) for row in self._other_rows())
            self._other_rows = None
        return shown or dates.settled_order(self._shown)

    def _warn_once(self, error: InvalidArgumentError, line: int, outcome: str) -> None:
        if type(error) not in self._warned:
            self._warned.add(type(error))
            self._warn(f"line {line}: {error}. {outcome}")
