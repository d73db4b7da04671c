"""What the commands say on standard error."""

import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Escape sequences in a post could redraw the terminal, and direction overrides could reorder a table's row.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_LOG_SECONDS = 30


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("", text)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


@contextmanager
def progress_bar(wanted: bool) -> Iterator[Callable[[int, int, int | None], None]]:
    """Yields a function of the rows done, the bytes read and the bytes in all. Drawn only on a terminal."""
    if not (wanted and sys.stderr.isatty()):
        yield lambda *_: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

    columns = ("{task.description}", BarColumn(), TaskProgressColumn(), TimeRemainingColumn())
    # Results that go to a file must not be drawn through the bar's console.
    with Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()
    ) as bar:
        task = bar.add_task("0 rows", total=None)
        yield lambda rows, read, total: bar.update(
            task, description=f"{rows:,} rows", completed=read, total=total
        )


@contextmanager
def reporting() -> Iterator[Callable[[str, int, int], None]]:
    """A bar on a terminal. A log gets a line now and then, so that a long run shows that it is alive."""
    logged = time.monotonic()
    with progress_bar(True) as show:

        def moved(what: str, done: int, total: int) -> None:
            nonlocal logged
            show(done, done, total)
            if not sys.stderr.isatty() and time.monotonic() - logged > _LOG_SECONDS:
                say(f"{what.capitalize()}: {done:,} of {total:,}")
                logged = time.monotonic()

        yield moved
