from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from claimsieve.errors import InvalidArgumentError
from claimsieve.files import to_plain
from claimsieve_cli import options
from claimsieve_cli.output import Layout, Output

_SIDES = ("neighbours_a", "neighbours_b")
_LAYOUT = Layout(
    ["word", "excess", "distance", "count_a", "count_b", *_SIDES],
    lambda line: {**line, **{side: " ".join(line[side]) for side in _SIDES}},
    {"word": 16, "excess": 6, "uses": 12, "near it in A": None, "near it in B": None},
    lambda line, _: [
        line["word"],
        f"{line['excess']:.2f}",
        f"{line['count_a']:,} / {line['count_b']:,}",
        *(", ".join(line[side]) for side in _SIDES),
    ],
)


def contrast(
    first: Annotated[Path, Argument(metavar="A", help="A file of posts.")],
    second: Annotated[Path, Argument(metavar="B", help="Another.")],
    top: Annotated[int, Option(min=1, help="How many words to list.")] = 25,
    min_count: Annotated[int, Option(min=1, help="How often a word must occur in each file.")] = 20,
    plot: Annotated[
        Path | None, Option(metavar="FILE", callback=options.writable, help="Draw it as a .png or .svg.")
    ] = None,
    format: options.Format = None,
    text_column: options.TextColumn = None,
) -> None:
    """List the words that two collections of posts use most differently."""
    from claimsieve.text import own_text
    from claimsieve_lab import contrast as usage
    from claimsieve_lab.evaluation.cases import read_all_posts

    if plot and plot.suffix.lower() not in (".png", ".svg"):
        raise InvalidArgumentError("must end in .png or .svg", "--plot")
    one, other = (map(own_text, read_all_posts(path, text_column)) for path in (first, second))
    found = usage.contrast(one, other, min_count)
    lines: list[Any] = [to_plain(item) for item in found[:top]]
    Output(format, _LAYOUT).write(lines)
    if plot:
        usage.draw(found, top, plot)
