"""What the HTTP API and the console share: a server on the current event loop, and errors as statuses."""

import asyncio
import socket
import ssl
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import uvicorn
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from claimsieve.credentials import is_loopback
from claimsieve.errors import ClaimsieveError, InvalidArgumentError
from claimsieve.rpc.listening import cannot_listen
from claimsieve.rpc.settings import ServerSettings

_STATUSES = {
    "INVALID_ARGUMENT": 400,
    "FAILED_PRECONDITION": 400,
    "UNAUTHENTICATED": 401,
    "PERMISSION_DENIED": 403,
    "NOT_FOUND": 404,
    "ALREADY_EXISTS": 409,
    "ABORTED": 409,
    "RESOURCE_EXHAUSTED": 429,
    "UNIMPLEMENTED": 501,
    "UNAVAILABLE": 503,
    "DEADLINE_EXCEEDED": 504,
}


def http_status(error: ClaimsieveError) -> int:
    return _STATUSES.get(error.code, 500)


async def body_parts(request: Request, limit: int) -> AsyncIterator[bytes]:
    too_large = InvalidArgumentError(f"is over the limit of {limit / 2**20:,.0f} MiB", "body")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    try:
        async for part in request.stream():
            if (limit := limit - len(part)) < 0:
                raise too_large
            yield part
    except ClientDisconnect:
        raise InvalidArgumentError("was cut short", "body") from None


def for_this_machine(app: ASGIApp, *also: str) -> ASGIApp:
    """Stops other sites' pages from using a server through the visitor's browser.

    They could post to it from their own origin, or read it by pointing their own name at loopback.
    """

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        name = host if host.endswith("]") or ":" not in host else host.rpartition(":")[0]
        if not (is_loopback(name) or name in also):
            refusal = "This server does not answer to that host name."
        elif origin is not None and origin.lower().partition("://")[2] != host:
            refusal = "Other sites may not call this server."
        else:
            refusal = ""
        await (PlainTextResponse(refusal, 403) if refusal else app)(scope, receive, send)

    return guarded


class _Uvicorn(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield


class WebServer:
    """Takes its port at once, as the gRPC server does."""

    def __init__(self, host: str, port: int, settings: ServerSettings, *, shared: bool = False) -> None:
        self._settings = settings
        try:
            self._socket = socket.create_server(
                (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, reuse_port=shared
            )
        except OSError:
            raise cannot_listen(host, port) from None
        # Connections inherit it. Without it, each answer on a kept connection waits 40 ms for an ACK.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        name = f"[{host}]" if ":" in host else host
        self.url = f"{'https' if settings.tls_cert else 'http'}://{name}:{self._socket.getsockname()[1]}"

    @asynccontextmanager
    async def serving(self, app: ASGIApp) -> AsyncIterator[None]:
        settings = self._settings
        config = uvicorn.Config(
            app,
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=max(int(settings.grace_seconds), 1),
            ssl_certfile=settings.tls_cert,
            ssl_keyfile=settings.tls_key,
            ssl_ca_certs=str(settings.tls_client_ca or "") or None,
            ssl_cert_reqs=ssl.CERT_REQUIRED if settings.tls_client_ca else ssl.CERT_NONE,
        )
        server = _Uvicorn(config)
        running = asyncio.create_task(server.serve([self._socket]))
        try:
            yield
        finally:
            server.should_exit = True
            await running
