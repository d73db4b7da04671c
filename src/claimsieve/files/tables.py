"""What CSV files and workbooks share: a header, which titles may stand above, and rows of cells under it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, zip_longest
from typing import Any

from claimsieve.errors import InvalidArgumentError
from claimsieve.files.columns import UNNAMED, Column, match_header, named, names_required
from claimsieve.files.rows import Row

TITLE_ROWS = 20

# A row's line, its cells and its error.
Cells = tuple[int, list[Any], str]


def filled(cells: Sequence[object]) -> int:
    return sum(1 for cell in cells if cell is not None and str(cell).strip())


def find_header(rows: Iterator[list[str]], columns: Sequence[Column]) -> tuple[list[str], bool]:
    """Takes rows up to the header, and says whether it was found. If not, gives the likeliest row."""
    above: list[list[str]] = []
    for cells in islice(filter(filled, rows), TITLE_ROWS + 1):
        # A data row can hold a word such as "tweet" too, but then the real header above it is as wide.
        under_titles = all(filled(row) < max(filled(cells), 2) for row in above)
        if names_required(cells, columns) and (under_titles or len(named(cells, columns)) > 1):
            return cells, True
        above.append(cells)
    return max(above, key=lambda row: filled(row) > 1, default=[]), False


def table_rows(header: list[str], rows: Iterable[Cells], columns: Sequence[Column]) -> Iterator[Row]:
    if header and (problem := match_header(header, columns)[1]):
        raise InvalidArgumentError(problem)
    names = _unique_names(header)
    for line, cells, error in rows:
        # Files that were joined end to end repeat their header.
        if error or (filled(cells) and (len(header) == 1 or cells != header)):
            beyond = (f"{UNNAMED}{at}" for at in range(len(names), len(cells)))
            yield Row(line, dict(zip_longest([*names, *beyond], cells, fillvalue="")), error)


def _unique_names(header: list[str]) -> list[str]:
    """Numbers the columns that share a heading, or have none."""
    return [
        f"{UNNAMED}{at}" if not name.strip() else name if header.index(name) == at else f"{name} {at + 1}"
        for at, name in enumerate(header)
    ]
