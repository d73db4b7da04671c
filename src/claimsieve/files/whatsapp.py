"""WhatsApp's "Export chat" file, in which a message runs on until the next time stamp."""

import re
from collections.abc import Iterator, Sequence

from claimsieve.files.columns import Column
from claimsieve.files.rows import Row
from claimsieve.files.source import ROW_CHARS, Source, line_error

# Android writes `05/03/24, 11:25 - Pat: text` and iOS `[05/03/24, 11:25:07] Pat: text`.
# The date and time follow the phone's locale.
_STAMP = re.compile(
    r"[\u200e\u200f]*(?P<bracket>\[)?(?P<date>\d{1,4}[./-] ?\d{1,2}[./-] ?\d{1,4})(?P<before>\D{1,8})"
    r"(?P<clock>\d{1,2}[:.]\d\d(?:[:.]\d\d)?)(?P<after>[^\d\]:–-]{0,12})(?(bracket)\]|(?<=\s)[-–])\s"
    r"(?:(?P<author>[^:\n]{1,100}):(?:\s|$))?"
)
_HALF_DAY = re.compile(r"([ap])\.?\s?m", re.IGNORECASE)
# iOS starts its own notices with a direction mark. Android writes `<Media omitted>`, translated.
_NOT_WRITTEN = re.compile(r"\A(?:\u200e.*|<[^<>\n]*>$)|\u200e?<This message was edited>", re.MULTILINE)


def is_chat(head: Sequence[str]) -> bool:
    stamps = [_STAMP.match(line) for line in head]
    return bool(stamps and stamps[0]) and any(stamp and stamp["author"] for stamp in stamps)


def read_chat(source: Source, columns: Sequence[Column]) -> Iterator[Row]:
    start, message = 0, ""
    for number, line in source.lines():
        if _STAMP.match(line) or not message.strip():
            yield from _message_rows(start, message)
            start, message = number, line
        elif len(message) < ROW_CHARS:
            message += line
    yield from _message_rows(start, message)


def _message_rows(line: int, message: str) -> Iterator[Row]:
    """Leaves out notices such as "Pat joined", which have no author."""
    stamp = _STAMP.match(message)
    if stamp and stamp["author"]:
        half = _HALF_DAY.search(stamp["before"] + stamp["after"])
        clock = stamp["clock"].replace(".", ":") + (f" {half[1]}m" if half else "")
        fields = {
            "text": _NOT_WRITTEN.sub("", re.sub("\r\n?", "\n", message[stamp.end() :])).strip(),
            "author": " ".join(stamp["author"].strip("~\u200e\u202a\u202c").split()),
            "date": f"{stamp['date'].replace(' ', '')} {clock}",
        }
        yield Row(line, fields, line_error(message))
    elif not stamp and message.strip():
        yield Row(line, {}, "the line does not start with a date and time, as a message does")
