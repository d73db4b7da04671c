"""What a bank file's table holds besides the columns that are known by name."""

import csv
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from difflib import get_close_matches

from claimsieve.errors import InvalidArgumentError
from claimsieve.files.columns import is_unnamed, name_key
from claimsieve.files.rows import Row
from claimsieve.identifiers import is_web_address
from claimsieve.types import State

_REVIEW_HEADING = re.compile("factcheck|review|debunk")
_ROWS_SAMPLED = 200


def other_columns(rows: Sequence[Row]) -> dict[str, list[object]]:
    """The filled cells of the columns that have no known name, by their headings."""
    others = defaultdict(list)
    for row in rows:
        for heading, value in row.source.items():
            if value not in (None, "") and heading not in row.headings.values():
                others[heading].append(value)
    return dict(others)


def holds_states(heading: str, cells: list[object]) -> bool:
    """A `status` column may hold ratings instead."""
    return name_key(heading) == "status" and any(str(cell).strip().lower() in set(State) for cell in cells)


def holds_review_links(heading: str, cells: list[object]) -> bool:
    """As under "URL to fact-checked article". The heading must say so: a dump may link to the post too."""
    links = (isinstance(cell, str) and is_web_address(cell.strip()) for cell in cells)
    return bool(_REVIEW_HEADING.search(name_key(heading))) and 2 * sum(links) > len(cells)


def described(heading: str, known: Collection[str]) -> str:
    """How to name an ignored column to the user."""
    if is_unnamed(heading):
        return "one with no heading"
    near = get_close_matches(heading.lower()[:60], known, n=1, cutoff=0.85)
    return repr(heading[:60]) + (
        f" (did you mean {near[0]!r}?)" if near and near[0] != heading.lower() else ""
    )


def refuse_headerless_table(lines: Sequence[str], is_rating: Callable[[str], bool]) -> None:
    """Read as plain lines, each whole row of a table would be a false claim, the true ones too."""

    def is_row(line: str) -> bool:
        splits = (next(csv.reader([line[:10_000]], delimiter=delimiter), []) for delimiter in ",;|")
        cells = [cell.strip() for split in splits if len(split) > 1 for cell in split]
        return "\t" in line.strip() or any(is_rating(cell) or is_web_address(cell) for cell in cells)

    sample = lines[:_ROWS_SAMPLED]
    if 2 * sum(map(is_row, sample)) > len(sample):
        raise InvalidArgumentError(
            "looks like a table with no header that names a claim column. Add a first row that names the "
            "columns, such as claim and rating, or name the claim column with --claim-column. "
            "If each whole line is a claim, import it with --input-format lines"
        )
