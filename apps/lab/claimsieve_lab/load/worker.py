"""A worker process. It reads pickled orders on standard input, and writes a reply to each on standard output.

The first order is its part of the plan, and each later one is a step. It exits as soon as standard input
closes, so that it cannot outlive its parent, however that ends.
"""

import asyncio
import gc
import os
import pickle
import sys
import threading
from contextlib import suppress
from typing import Any

import grpc

from claimsieve_lab.load.generator import Generator
from claimsieve_lab.load.senders import connect, sender_for

_CONNECT_SECONDS = 20


async def _work() -> None:
    orders: asyncio.Queue[Any] = asyncio.Queue()
    threading.Thread(target=_listen, args=(asyncio.get_running_loop(), orders), daemon=True).start()
    plan, process, feed = await orders.get()
    channels = [connect(grpc.aio, plan.server) for _ in range(plan.share(plan.connection_count, process))]
    senders = [sender_for(plan.call, channel, plan.timeout) for channel in channels]
    # Connecting is not what is measured. A connection that fails shows in its calls' errors.
    with suppress(TimeoutError):
        async with asyncio.timeout(min(plan.timeout, _CONNECT_SECONDS)):
            await asyncio.gather(*(channel.channel_ready() for channel in channels))
    # A full collection that walked every post and module would show as a spike in latency.
    gc.freeze()
    _reply(None)
    while True:
        step, start = await orders.get()
        _reply(await Generator(plan, process, feed, senders, step, start).run())


def _listen(loop: asyncio.AbstractEventLoop, orders: asyncio.Queue[Any]) -> None:
    # Not sys.stdin, whose lock the interpreter needs in order to exit after an error.
    with os.fdopen(os.dup(sys.stdin.fileno()), "rb") as pipe:
        try:
            while True:
                loop.call_soon_threadsafe(orders.put_nowait, pickle.load(pipe))
        finally:
            os._exit(0)


def _reply(value: object) -> None:
    pickle.dump(value, sys.stdout.buffer)
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    asyncio.run(_work())
