"""Starts the worker processes, gives them their steps, and ends them.

They are plain subprocesses. gRPC does not survive a fork, and multiprocessing's other ways to start would
run the caller's own script again.
"""

import pickle
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from claimsieve.errors import ClaimsieveError
from claimsieve_lab.load.feed import Feed
from claimsieve_lab.load.plan import Plan, Step
from claimsieve_lab.load.tally import Tally

_COMMAND = (sys.executable, "-P", "-m", "claimsieve_lab.load.worker")
# Time for every worker to get its order, so that all start together.
_NOTICE_SECONDS = 0.05


class Pool:
    def __init__(self, workers: Sequence[subprocess.Popen[bytes]]) -> None:
        self._workers = workers

    def run(self, step: Step) -> Tally:
        order = (step, time.perf_counter() + _NOTICE_SECONDS)
        tallies: list[Tally] = _ask(self._workers, [order] * len(self._workers))
        return sum(tallies, Tally())


@contextmanager
def started(plan: Plan, feeds: Sequence[Feed]) -> Iterator[Pool]:
    with ExitStack() as stack:
        workers = [stack.enter_context(_worker()) for _ in feeds]
        _ask(workers, [(plan, process, feed) for process, feed in enumerate(feeds)])
        yield Pool(workers)


@contextmanager
def _worker() -> Iterator[subprocess.Popen[bytes]]:
    # In a session of its own, Ctrl-C reaches only the parent, which ends it without a traceback.
    worker = subprocess.Popen(_COMMAND, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)
    try:
        yield worker
    finally:
        worker.kill()
        with suppress(BrokenPipeError), worker:
            worker.wait()


def _ask(workers: Sequence[subprocess.Popen[bytes]], orders: Sequence[object]) -> list[Any]:
    try:
        for worker, order in zip(workers, orders, strict=True):
            assert worker.stdin is not None
            pickle.dump(order, worker.stdin)
            worker.stdin.flush()
        return [pickle.load(worker.stdout) for worker in workers if worker.stdout]
    except (BrokenPipeError, EOFError, pickle.UnpicklingError):
        raise ClaimsieveError("a process that was sending posts has died") from None
