"""An evaluation as plain text, for a terminal."""

import io
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from claimsieve_lab.evaluation import tables, wording
from claimsieve_lab.evaluation.result import Evaluation


def summary(found: Evaluation, width: int) -> str:
    text = io.StringIO()
    # With markup on, a group named "[b]" would be read as a style.
    console = Console(file=text, width=width, markup=False, emoji=False, color_system=None)

    def show(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for position, heading in enumerate(headings):
            table.add_column(heading, justify="right" if position else "left", overflow="fold")
        for row in rows:
            table.add_row(*map(Text, row))
        console.print(table)
        console.line()

    console.print(f"{wording.title(found.kind)}: {wording.counts(found)}\n")
    if found.metrics:
        show(
            ["Measure", "Value", "95% interval", ""],
            (
                [
                    wording.title(key),
                    wording.number(key, it.value),
                    wording.interval(key, it),
                    wording.tally(it),
                ]
                for key, it in found.metrics.items()
            ),
        )
    if found.confusion:
        show(
            ["Label \\ answer", *next(iter(found.confusion.values()))],
            ([label, *(f"{count:,}" for count in row.values())] for label, row in found.confusion.items()),
        )
    for table in tables.breakdowns(found):
        show(
            [table.title, *table.headings[1:]],
            (
                [f"{cell.text} ({cell.aside})" if cell.aside else cell.text for cell in row]
                for row in table.rows
            ),
        )
    for note in (*found.notes, wording.method(found)):
        console.print(note)
    console.print("; ".join(f"{name}: {value}" for name, value in wording.provenance(found).items()))
    return text.getvalue()
