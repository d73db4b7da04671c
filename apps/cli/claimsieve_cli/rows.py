"""Streams a file's rows through a gateway in constant memory: one output line a row, in order."""

import os
import sys
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Generic, TypedDict, TypeVar, Unpack, cast

import typer

from claimsieve.bulk import Pace, in_batches
from claimsieve.chunks import Piped
from claimsieve.errors import ClaimsieveError, InvalidArgumentError
from claimsieve.files import DateOrder, Record, read_posts
from claimsieve.outages import OutageWaiter
from claimsieve.types import Post
from claimsieve_cli.output import KEPT, Line, Output
from claimsieve_cli.terminal import progress_bar, say

T = TypeVar("T")

BAD_ROWS = 1


class Source(Generic[T]):
    """Opens its file at once, so that a wrong name or column is reported before any model is loaded."""

    def __init__(self, read: Callable[[Callable[[int, int | None], None]], Iterator[Record[T]]]) -> None:
        self.position: tuple[int, int | None] = (0, None)
        records = read(self._moved)
        first = list(islice(records, 1))
        self.records = chain(first, records)
        self.kept_names = [name for record in first for name in record.kept]

    def _moved(self, read: int, total: int | None) -> None:
        self.position = (read, total)


class ReadingOptions(TypedDict, total=False):
    time_column: str | None
    author_column: str | None
    date_order: DateOrder | None
    encoding: str | None
    keep: Sequence[str]
    keep_all: bool


def reading_options(parameters: Mapping[str, object]) -> ReadingOptions:
    """Picks them out of a command's parameters."""
    given = {name: parameters[name] for name in ReadingOptions.__annotations__ if parameters[name]}
    return cast(ReadingOptions, given)


def input_name(name: str | None) -> str:
    if name is None and sys.stdin.isatty():
        raise InvalidArgumentError("nothing to read: give --input FILE, or pipe a file in")
    return name or "-"


def post_source(
    texts: Sequence[str] | None,
    name: str | None,
    text_column: str | None,
    id_column: str | None,
    format: str | None,
    **reading: Unpack[ReadingOptions],
) -> Source[Post]:
    if texts and name:
        raise InvalidArgumentError("give texts or --input, not both")
    for text in texts or ():
        if os.path.isfile(text) and Path(text).suffix:  # noqa: PTH113 (Path.is_file raises on a long post)
            raise InvalidArgumentError(f"{text} is a file; to read its posts, give --input {text}")
    if texts and texts != ["-"]:
        if reading.get("keep") or reading.get("keep_all"):
            raise InvalidArgumentError("texts have no columns to keep; give --input FILE")
        return Source(
            lambda _: (Record(n, str(n), Post(text, str(n)), "") for n, text in enumerate(texts, 1))
        )
    path = input_name("-" if texts else name)
    return Source(
        lambda moved: read_posts(
            path,
            text_column=text_column,
            id_column=id_column,
            format=format,
            on_progress=moved,
            warn=say,
            **reading,
        )
    )


@dataclass(frozen=True, slots=True)
class Job(Generic[T]):
    check: Callable[[T], None]
    size: Callable[[T], int]
    text: Callable[[T], str]
    answer: Callable[[list[T]], Awaitable[Sequence[Line]]]


async def run(source: Source[T], job: Job[T], output: Output, pace: Pace | None = None) -> None:
    done = bad = last_line = 0
    waiter = OutageWaiter(say)
    answers = in_batches(
        Piped(source.records),
        lambda record: job.size(record.value) if record.value else 0,
        lambda records: _answer(records, job, source.position, waiter),
        pace or Pace(),
    )
    try:
        with progress_bar(source.position != (0, None)) as show:
            async for records, (lines, position) in answers:
                output.write(lines, [job.text(record.value) if record.value else "" for record in records])
                for line in lines:
                    if "error" in line:
                        bad += 1
                        say(f"line {line['line']}: {line['error']}")
                done, last_line = done + len(lines), records[-1].line
                show(done, *position)
    except ClaimsieveError:
        if done:
            say(f"Stopped after row {done:,} (line {last_line}). The rows after it have no output.")
        raise
    if not done:
        say("The input has no rows.")
    if bad:
        say(f"{bad:,} of {done:,} rows could not be used.")
        raise typer.Exit(BAD_ROWS)


async def _answer(
    records: Sequence[Record[T]], job: Job[T], position: tuple[int, int | None], waiter: OutageWaiter
) -> tuple[list[Line], tuple[int, int | None]]:
    errors = [record.problem(job.check) for record in records]
    good = [record.value for record, error in zip(records, errors, strict=True) if record.value and not error]
    answers = iter(await waiter.call(lambda: job.answer(good)) if good else ())
    lines: list[Line] = [
        {
            "id": record.id,
            **({"line": record.line, "error": error} if error else next(answers)),
            KEPT: record.kept,
        }
        for record, error in zip(records, errors, strict=True)
    ]
    return lines, position
