"""Tells the header of a table from the titles above it and the data below."""

from collections.abc import Sequence

from claimsieve.files.columns import Column, named, names_required

TITLE_ROWS = 20


def filled(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if cell and not cell.isspace())


def is_header(cells: Sequence[str], above: Sequence[Sequence[str]], columns: Sequence[Column]) -> bool:
    if not filled(cells) or not names_required(cells, columns):
        return False
    # A data row can hold a word such as "tweet" too, but then the real header above it is as wide.
    titles = all(filled(row) < max(filled(cells), 2) for row in above)
    return titles or len(named(cells, columns)) > 1


def likeliest_header(rows: Sequence[list[str]]) -> list[str]:
    """The row whose names to report when none has the wanted ones."""
    return next((row for row in rows if filled(row) > 1), rows[0] if rows else [])
