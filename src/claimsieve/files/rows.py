"""What the readers yield."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from claimsieve.errors import InvalidArgumentError
from claimsieve.files.cells import cell_text

T = TypeVar("T")


class Row(NamedTuple):
    # The line on which it starts, the row of a sheet, or the item of a JSON document.
    line: int
    # The whole row, under the file's own headings.
    source: Mapping[str, object]
    error: str = ""
    # By Column.name: the wanted columns' values, and their headings. One that the file lacks is left out.
    values: Mapping[str, object] = {}
    headings: Mapping[str, str] = {}
    # Its position among the non-empty data rows, from 1.
    number: int = 0
    format: str = ""

    @property
    def id(self) -> str:
        return self.text("id").strip() or str(self.number)

    def text(self, name: str) -> str:
        return self.read(name, cell_text)

    def plain(self, name: str) -> str:
        """For a column in which other tools may put a list or an object, which then counts as empty."""
        return "" if isinstance(self.values.get(name), list | dict) else self.text(name).strip()

    def read(self, name: str, convert: Callable[[object], T]) -> T:
        """Convert one cell, so that an error names its column."""
        try:
            return convert(self.values.get(name))
        except InvalidArgumentError as error:
            raise InvalidArgumentError(str(error), name) from None


@dataclass(frozen=True)
class Record(Generic[T]):
    """Holds either a value or an error."""

    line: int
    id: str
    value: T | None
    error: str = ""
    # The columns that the user wants copied to the output.
    kept: Mapping[str, object] = field(default_factory=dict)

    def problem(self, check: Callable[[T], None]) -> str:
        """Its own error, or what `check` finds wrong with its value."""
        try:
            if self.value is not None:
                check(self.value)
        except InvalidArgumentError as error:
            return str(error)
        return self.error
