"""Values as JSON and as CSV."""

import csv
import json
from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass
from datetime import date
from enum import Enum
from typing import TextIO

from claimsieve.files.cells import guard


def to_plain(value: object) -> object:
    if is_dataclass(value) and not isinstance(value, type):
        return {field.name: to_plain(getattr(value, field.name)) for field in fields(value)}
    match value:
        case Enum():
            return value.value
        case date():
            return value.isoformat()
        case Mapping():
            return {to_plain(key): to_plain(item) for key, item in value.items()}
        case list() | tuple():
            return [to_plain(item) for item in value]
    return value


class CsvWriter:
    """Writes the header at once. Text stays text in a spreadsheet; lists and objects are written as JSON."""

    def __init__(self, stream: TextIO, fields: Sequence[str], separator: str = ",") -> None:
        self._fields = tuple(fields)
        self._writer = csv.writer(stream, delimiter=separator)
        self._writer.writerow(map(guard, self._fields))

    def write(self, row: Mapping[str, object]) -> None:
        self._writer.writerow(_cell(to_plain(row.get(field))) for field in self._fields)


def _cell(value: object) -> object:
    if isinstance(value, list | dict | bool):
        return json.dumps(value, ensure_ascii=False)
    return guard(value) if isinstance(value, str) else value
