"""Runs a coroutine in a process of its own, which ends when its parent does.

multiprocessing would run the parent's main module again, which breaks a script with no main guard.
"""

import asyncio
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from contextlib import asynccontextmanager, suppress
from multiprocessing.connection import Connection, Pipe
from typing import Any, TypeVar

from claimsieve.errors import ClaimsieveError, UnavailableError
from claimsieve_runtime.stopping import until_stopped
from claimsieve_runtime.tuning import tune_own_process

T = TypeVar("T")

Ready = Callable[[str], None]
Work = Callable[[Ready], Coroutine[None, None, None]]
"""It reports its address once it is ready, and runs until it is cancelled. It must be picklable."""

_POLL_SECONDS = 0.05
_EXIT_SECONDS = 5


class Child:
    def __init__(self, threads: int) -> None:
        self._pipe, theirs = Pipe()
        self._asking = threading.Lock()
        self._questions = 0
        self.address = ""
        settings = {"CLAIMSIEVE_THREADS": str(threads), "PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(theirs.fileno())],
                env=os.environ | settings,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                # Ctrl-C is for the parent, which may carry on, or must stop its children in order.
                start_new_session=True,
            )

    @property
    def ended(self) -> bool:
        return self._process.poll() is not None

    async def begin(self, work: Work) -> None:
        """Returns when the work is ready, or raises its error."""
        try:
            await asyncio.to_thread(self._pipe.send, work)
            while not self._pipe.poll():
                await asyncio.sleep(_POLL_SECONDS)
            outcome = self._pipe.recv()
        except (EOFError, OSError):
            raise UnavailableError("a worker ended before it was ready") from None
        if isinstance(outcome, ClaimsieveError):
            raise outcome
        self.address = outcome

    def ask(self, question: Callable[[], T], seconds: float) -> T:
        """Calls a picklable function on the child's event loop. It blocks, and threads may call it."""
        with self._asking, suppress(EOFError, OSError):
            self._questions += 1
            self._pipe.send((self._questions, question))
            while self._pipe.poll(seconds):
                answer: T
                number, answer = self._pipe.recv()
                if number == self._questions:
                    return answer
        raise UnavailableError("a worker does not answer")

    async def stop(self, drain_seconds: float) -> None:
        """One that is stuck, or still loading its models, is killed."""
        self._process.terminate()
        deadline = time.monotonic() + (drain_seconds + _EXIT_SECONDS if self.address else 0)
        while not self.ended:
            if time.monotonic() > deadline:
                self._process.kill()
            await asyncio.sleep(_POLL_SECONDS)
        self._pipe.close()


@asynccontextmanager
async def running(work: Sequence[Work], threads: int, drain_seconds: float = 0) -> AsyncIterator[list[Child]]:
    """A child for each piece of work, all of them ready. `threads` is for each one's models."""
    from claimsieve.batching import gather

    children: list[Child] = []
    try:
        children.extend(Child(threads) for _ in work)
        await gather(*map(Child.begin, children, work))
        yield children
    finally:
        await asyncio.gather(*(child.stop(drain_seconds) for child in children))


async def _work_for(parent: "Connection[Any, Any]", work: Work) -> None:
    loop = asyncio.get_running_loop()

    def answer() -> None:
        try:
            number, question = parent.recv()
            parent.send((number, question()))
        except (EOFError, OSError):
            loop.remove_reader(parent)
            signal.raise_signal(signal.SIGTERM)

    loop.add_reader(parent, answer)
    try:
        await work(parent.send)
    except ClaimsieveError as error:
        parent.send(error)


def _main() -> None:
    tune_own_process()
    parent: Connection[Any, Any] = Connection(int(sys.argv[1]))
    with suppress(EOFError, BrokenPipeError):
        until_stopped(_work_for(parent, parent.recv()))


if __name__ == "__main__":
    _main()
