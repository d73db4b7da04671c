"""An evaluation's breakdowns as tables of text."""

from collections.abc import Sequence
from dataclasses import dataclass

from claimsieve_lab.evaluation import wording
from claimsieve_lab.evaluation.bootstrap import Estimate
from claimsieve_lab.evaluation.result import Breakdown, Evaluation


@dataclass(frozen=True, slots=True)
class Cell:
    text: str
    aside: str = ""


@dataclass(frozen=True, slots=True)
class Table:
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]


def breakdowns(found: Evaluation) -> list[Table]:
    return [_table(name, rows) for name, rows in found.breakdowns.items()]


def _table(name: str, breakdown: Breakdown) -> Table:
    # Groups are the user's own words.
    names = [row if name == "groups" else wording.title(row) for row in breakdown]
    keys = list(next(iter(breakdown.values())))
    titles = [wording.title(key) for key in keys]
    cells = [[_cell(key, figures[key]) for key in keys] for figures in breakdown.values()]
    # One row of many figures is too wide for a terminal, and reads as well down the page.
    if len(cells) == 1:
        names, titles, cells = titles, names, [[cell] for cell in cells[0]]
    rows = [[Cell(row), *figures] for row, figures in zip(names, cells, strict=True)]
    return Table(wording.title(name), ["", *titles], rows)


def _cell(key: str, figure: Estimate | int | float) -> Cell:
    if not isinstance(figure, Estimate):
        return Cell(f"{figure:,}")
    aside = "; ".join(filter(None, [wording.interval(key, figure), wording.tally(figure)]))
    return Cell(wording.number(key, figure.value), aside)
