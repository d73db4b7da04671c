"""Stops a process on a signal."""

import asyncio
import signal
from collections.abc import Coroutine
from contextlib import suppress


def until_stopped(serve: Coroutine[None, None, None]) -> None:
    """Cancels it on the first SIGINT or SIGTERM, and lets it clean up undisturbed."""

    async def run() -> None:
        task, loop = asyncio.create_task(serve), asyncio.get_running_loop()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(
                number, lambda *_: loop.call_soon_threadsafe(lambda: task.cancelling() or task.cancel())
            )
        try:
            with suppress(asyncio.CancelledError):
                await task
        finally:
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, signal.SIG_IGN)

    asyncio.run(run())
