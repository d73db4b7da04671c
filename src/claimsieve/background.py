"""Threads for backfill. On Linux they get only idle time, so a live call takes their core at once.

A queue alone would not do: a live call would wait for the batch that is running, which on a CPU takes
several times as long as the call itself.
"""

import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache

_thread = threading.local()


def idle_threads(count: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(count, "backfill", _yield_to_all)


@cache
def idle_thread() -> ThreadPoolExecutor:
    """For Python's own work, which more threads would not speed up."""
    return idle_threads(1)


def in_background() -> bool:
    return hasattr(_thread, "idle")


def _yield_to_all() -> None:
    _thread.idle = True
    if sys.platform == "linux":
        # Some sandboxes have no scheduler to ask.
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
