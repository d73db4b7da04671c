"""Keeps an async resource open on an event loop of its own, for code that must not use the caller's loop."""

import asyncio
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager, suppress
from typing import Any, Generic, TypeVar

from claimsieve.errors import FailedPreconditionError

T = TypeVar("T")
R = TypeVar("R")


class LoopThread(Generic[T]):
    """`opened` gives the resource once it is ready, or the error that opening it raised."""

    def __init__(self, opening: AbstractAsyncContextManager[T]) -> None:
        self.opened: Future[T] = Future()
        self.opened.set_running_or_notify_cancel()
        self._closed = False
        self._submitting = threading.RLock()
        started: Future[asyncio.Task[None]] = Future()

        async def hold() -> None:
            try:
                async with opening as resource:
                    self.opened.set_result(resource)
                    await asyncio.Future()
            except Exception as error:
                if self.opened.done():
                    raise
                self.opened.set_exception(error)
            finally:
                if not self.opened.done():
                    self.opened.set_exception(_closed())

        async def run() -> None:
            started.set_result(holding := asyncio.create_task(hold()))
            with suppress(asyncio.CancelledError):
                await holding

        self._thread = threading.Thread(target=lambda: asyncio.run(run()), name="claimsieve", daemon=True)
        self._thread.start()
        self._holding = started.result()

    def submit(self, work: Coroutine[Any, Any, R]) -> Future[R]:
        """Cancelling the future cancels the work."""
        with self._submitting:
            if self._closed:
                work.close()
                raise _closed()
            return asyncio.run_coroutine_threadsafe(work, self._holding.get_loop())

    def close(self) -> None:
        """Cancels the work in progress, waits for the resource to close, and lets go of it."""
        self._cancel()
        self._thread.join()
        closed: Future[T] = Future()
        closed.set_exception(_closed())
        self.opened = closed

    def abandon(self) -> None:
        """For the garbage collector, which may run on a thread that the loop waits for as it ends."""
        if threading.current_thread() is threading.main_thread():
            self.close()
        else:
            self._cancel()

    @property
    def failed_to_open(self) -> bool:
        return not self._closed and self.opened.done() and self.opened.exception() is not None

    def _cancel(self) -> None:
        with self._submitting:
            was_closed, self._closed = self._closed, True
        if not was_closed:
            # The loop has ended already if the resource could not be opened.
            with suppress(RuntimeError):
                self._holding.get_loop().call_soon_threadsafe(self._holding.cancel)


def _closed() -> FailedPreconditionError:
    return FailedPreconditionError("this engine is closed; read its results inside the `with` block")
