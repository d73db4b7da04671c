"""Runs a server as several processes on one port, for when one interpreter cannot keep a GPU busy.

The kernel spreads connections, not calls, so callers need several connections.
"""

import multiprocessing
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection, wait

from claimsieve.errors import ClaimsieveError, FailedPreconditionError, UnavailableError
from claimsieve.rpc.server import cannot_listen
from claimsieve.settings import Settings
from claimsieve_runtime.wiring import settings

Serve = Callable[[int, Callable[[str], None]], None]


def supervise(serve: Serve, count: int, host: str, port: int, ready: Callable[[str], None]) -> None:
    """Returns when told to stop. If any worker ends, all do: whatever restarts servers starts them afresh."""
    if sys.platform != "linux":
        raise FailedPreconditionError("--workers needs Linux, where processes can share a port's connections")
    os.environ["CLAIMSIEVE_THREADS"] = str(max(settings(Settings).threads // count, 1))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    context = multiprocessing.get_context("spawn")
    pipes = [context.Pipe(duplex=False) for _ in range(count)]
    with _reserve(host, port) as reserved:
        workers = [
            context.Process(
                target=_work, args=(serve, reserved.getsockname()[1], sys.getswitchinterval(), out)
            )
            for _, out in pipes
        ]
        try:
            for worker, (_, out) in zip(workers, pipes, strict=True):
                worker.start()
                out.close()
            for incoming, _ in pipes:
                if isinstance(outcome := incoming.recv(), ClaimsieveError):
                    raise outcome
            ready(outcome)
            wait([worker.sentinel for worker in workers])
            raise UnavailableError("a worker has ended")
        except EOFError:
            raise UnavailableError("a worker ended before it was ready") from None
        except KeyboardInterrupt:
            pass
        finally:
            for child in multiprocessing.active_children():
                child.terminate()
            for child in multiprocessing.active_children():
                child.join()


def _reserve(host: str, port: int) -> socket.socket:
    """Binds alone first, which fails if the port is in use, and only then lets the workers share it."""
    try:
        family, kind, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        reserved = socket.socket(family, kind)
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reserved.bind(address)
    except OSError:
        raise cannot_listen(host, port) from None
    reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
    return reserved


def _work(
    serve: Serve, port: int, switch_interval: float, supervisor: "Connection[str | ClaimsieveError, None]"
) -> None:
    sys.setswitchinterval(switch_interval)

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=follow_parent, daemon=True).start()
    try:
        serve(port, supervisor.send)
    except ClaimsieveError as error:
        supervisor.send(error)
