"""`claimsieve.open`: the whole job in this process, or through a server.

The work runs on a thread with its own event loop, so it neither needs nor blocks the caller's loop.
"""

import asyncio
import gc
import os
import threading
import weakref
from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable, Iterator
from contextlib import AbstractAsyncContextManager
from typing import Self, Unpack

from claimsieve import calls
from claimsieve.arguments import Options, as_options
from claimsieve.bulk import Pace, pace_for, patiently
from claimsieve.classifying import classify_many, classify_many_async, classify_one
from claimsieve.credentials import Credentials
from claimsieve.errors import InvalidArgumentError
from claimsieve.loop_thread import LoopThread
from claimsieve.results import Result
from claimsieve.types import Entry

Opening = AbstractAsyncContextManager[calls.BatchService]


def open(
    bank: str | os.PathLike[str] | Iterable[str | Entry] | None = None,
    *,
    server: str | None = None,
    device: str | None = None,
    workers: int = 1,
    credentials: Credentials | None = None,
) -> "Engine":
    """Use it in `with` or `async with`. In a notebook it may also be kept in a variable.

    `bank` is a bank file's path or a list of claims or entries; by default the stored bank is used.
    `server` is a gateway's HOST:PORT, which has its own bank, device and workers.
    """
    if server is None:
        # The one import that points from this package to an app. A client of a server never makes it.
        from claimsieve_runtime.embedded import embedded

        return Engine(embedded(bank, device, workers), pace_for(server, workers))
    own = {"bank": bank is not None, "device": device is not None, "workers": workers != 1}
    for name in filter(own.__getitem__, own):
        raise InvalidArgumentError("cannot be combined with `server`, which has its own", name)
    from claimsieve.rpc.remote import connected

    return Engine(lambda: connected(server, calls.GatewayService, credentials), pace_for(server))


class AsyncEngine:
    """What `async with claimsieve.open()` gives. Its methods are those of Engine."""

    def __init__(self, gateway: calls.BatchService, pace: Pace) -> None:
        self._gateway = gateway
        self._pace = pace

    async def classify(self, post: object, **options: Unpack[Options]) -> Result:
        return await patiently(lambda: classify_one(self._gateway, post, as_options(options)))

    def classify_many(
        self,
        posts: Iterable[object] | AsyncIterable[object],
        ids: Iterable[object] | None = None,
        **options: Unpack[Options],
    ) -> AsyncIterator[Result]:
        return classify_many_async(self._gateway, posts, ids, as_options(options), self._pace)


class Engine:
    """Threads may share one. The models are loaded on entering it, or else on its first call."""

    def __init__(self, opener: Callable[[], Opening], pace: Pace) -> None:
        self._opener = opener
        self._pace = pace
        self._thread: LoopThread[calls.BatchService] | None = None
        self._starting = threading.Lock()

    def classify(self, post: object, **options: Unpack[Options]) -> Result:
        """`post` is a string, a Post, a dict with a Post's fields, or a missing value."""
        thread, chosen = self._started(), as_options(options)
        gateway = thread.opened.result()
        answer = thread.submit(patiently(lambda: classify_one(gateway, post, chosen)))
        try:
            return answer.result()
        finally:
            answer.cancel()

    def classify_many(
        self, posts: Iterable[object], ids: Iterable[object] | None = None, **options: Unpack[Options]
    ) -> Iterator[Result]:
        """One result for each post, in order. The posts are read as the results are, a few batches ahead.

        A post that cannot be used does not stop the rest: its result has an `error`.
        """
        yield from classify_many(self._started(), posts, ids, as_options(options), self._pace)

    def close(self) -> None:
        if self._thread:
            self._thread.close()
            # The services refer to each other, so their models are freed only by a collection.
            gc.collect()

    def __enter__(self) -> Self:
        try:
            self._started().opened.result()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> AsyncEngine:
        thread = self._started()
        try:
            gateway = await asyncio.wrap_future(thread.opened)
        except BaseException:
            await self.__aexit__()
            raise

        async def batch_classify(request: calls.BatchClassifyRequest) -> calls.BatchClassifyResponse:
            return await asyncio.wrap_future(thread.submit(gateway.batch_classify(request)))

        return AsyncEngine(calls.BatchFunction(batch_classify), self._pace)

    async def __aexit__(self, *_: object) -> None:
        await asyncio.to_thread(self.close)

    def _started(self) -> LoopThread[calls.BatchService]:
        with self._starting:
            if self._thread is None or self._thread.failed_to_open:
                self._thread = LoopThread(self._opener())
                weakref.finalize(self, self._thread.abandon)
            return self._thread
