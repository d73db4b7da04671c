"""Matches the columns that a reader wants to the names that a file has."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from claimsieve.folding import folded

# A column with no heading is named as pandas names it, by this and its position.
UNNAMED = "Unnamed: "

_IGNORED = re.compile(r"[\s_\-\ufeff]+")
_NAMES_SHOWN = 40
_NAME_CHARS = 60


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    # Used only if `name` is absent. Several are ambiguous if the column is required; else the first wins.
    aliases: tuple[str, ...] = ()
    required: bool = False
    # The user's own name for it, given through the option `flag`. It must exist.
    chosen: str | None = None
    flag: str = ""
    # Says whether a header is that of a platform's export, from whose own fields the column is derived.
    derived_from: Callable[[Sequence[str]], bool] | None = None

    def is_derived(self, header: Sequence[str]) -> bool:
        return self.chosen is None and self.derived_from is not None and self.derived_from(header)


@lru_cache(maxsize=1024)
def name_key(name: str) -> str:
    return folded(_IGNORED.sub("", name))


def sole_required(columns: Sequence[Column]) -> Column | None:
    """The column that a bare text fills, if there is just one."""
    required = [column for column in columns if column.required]
    return required[0] if len(required) == 1 else None


def named(header: Sequence[str], columns: Sequence[Column]) -> list[Column]:
    return [column for column in columns if _positions(header, column)]


def names_required(header: Sequence[str], columns: Sequence[Column]) -> bool:
    return all(_positions(header, c) or c.is_derived(header) for c in columns if c.required)


def match_header(header: Sequence[str], columns: Sequence[Column]) -> tuple[dict[str, str], str]:
    """Each column's heading, by Column.name, and an error if a column is missing or ambiguous."""
    found: dict[str, int] = {}
    error = ""
    # The user's choices go first, so that `--text-column title` does not also read it as the title.
    for column in sorted(columns, key=lambda column: (column.chosen is None, not column.required)):
        positions = _positions(header, column, taken=list(found.values()))
        if positions:
            found[column.name] = positions[0]
        if error or column.is_derived(header):
            continue
        if len(positions) > 1:
            fix = (
                f"choose one with {column.flag}, or rename the others"
                if column.flag
                else "rename all but one"
            )
            rivals = _listed([header[position] for position in positions])
            error = f"more than one column could be the {column.name}: {rivals}; {fix}"
        elif not positions and (column.required or column.chosen is not None):
            error = missing_column(header, column)
    # pandas leaves its index column unnamed.
    if header and is_unnamed(header[0]) and any(column.name == "id" for column in columns):
        found.setdefault("id", 0)
    return {name: header[position] for name, position in found.items()}, error


def is_unnamed(heading: str) -> bool:
    return not heading.strip() or name_key(heading).startswith(name_key(UNNAMED))


def missing_column(header: Sequence[str], column: Column) -> str:
    fix = f"name the right one with {column.flag}" if column.flag else "add or rename one"
    wanted = column.name if column.chosen is None else column.chosen
    return f"no column {wanted!r} (found: {_listed(header) or 'none'}); {fix}"


def _positions(header: Sequence[str], column: Column, taken: Sequence[int] = ()) -> list[int]:
    keys = [name_key(name) for name in header]
    if column.chosen is not None:
        exact = [position for position, name in enumerate(header) if name == column.chosen]
        return exact or [position for position, key in enumerate(keys) if key == name_key(column.chosen)]

    def under(*names: str) -> list[int]:
        wanted = dict.fromkeys(map(name_key, names))
        return [at for name in wanted for at, key in enumerate(keys) if key == name and at not in taken]

    return under(column.name) or under(*column.aliases)[: None if column.required else 1]


def _listed(names: Sequence[str]) -> str:
    shown = [repr(name.strip()[:_NAME_CHARS]) for name in names if name.strip()]
    return ", ".join(shown[:_NAMES_SHOWN]) + (", ..." if len(shown) > _NAMES_SHOWN else "")
