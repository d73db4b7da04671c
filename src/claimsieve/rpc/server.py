"""Serves plain service classes over gRPC, with health checks, reflection and draining."""

import asyncio
import ssl
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

import grpc
from grpc_health.v1 import health
from grpc_reflection.v1alpha import reflection

from claimsieve import limits
from claimsieve.errors import FailedPreconditionError
from claimsieve.intake import INNER, ORDINARY, Intake
from claimsieve.rpc.channels import KEEPALIVE_MS
from claimsieve.rpc.handlers import Handler
from claimsieve.rpc.health import Health
from claimsieve.rpc.listening import listen
from claimsieve.rpc.methods import methods_of, service_name
from claimsieve.rpc.settings import ServerSettings
from claimsieve.rpc.tokenless import SmallRequestsOnly


class Server:
    """Takes its ports at once, so that a port in use is found before any model is loaded."""

    def __init__(
        self,
        host: str,
        port: int,
        settings: ServerSettings | None = None,
        *,
        shared: bool = False,
        inner: bool = False,
    ) -> None:
        """An `inner` server takes larger requests, since a gateway's are larger than its callers'."""
        self._allowed = INNER if inner else ORDINARY
        self._settings = settings = settings or ServerSettings(drain_seconds=0)
        self._server = grpc.aio.server(
            interceptors=[SmallRequestsOnly()],
            options=(
                # By default two servers share a port without a word, and each gets half of the calls.
                ("grpc.so_reuseport", int(shared)),
                # gRPC applies it to a message's announced length, and again while it decompresses one.
                ("grpc.max_receive_message_length", limits.UPLOAD_BYTES if inner else limits.MESSAGE_BYTES),
                ("grpc.max_connection_age_ms", int(settings.connection_seconds * 1000)),
                ("grpc.http2.min_ping_interval_without_data_ms", KEEPALIVE_MS // 2),
                ("grpc.keepalive_permit_without_calls", 1),
            ),
        )
        self.address = listen(self._server, host, port, _tls(settings))
        self.health = Health(host, settings.health_port)
        self.health.add_to(self._server)

    @asynccontextmanager
    async def serving(self, services: Mapping[type, object]) -> AsyncIterator[None]:
        """`services` maps protocols from claimsieve.calls to what fills them."""
        stopping: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        intake = Intake()
        for protocol, service in services.items():
            handlers: dict[str, Any] = {}
            for method in methods_of(protocol):
                handler = Handler(method, service, intake=intake, allowed=self._allowed, stopping=stopping)
                handlers |= handler.by_rpc_name()
            generic = grpc.method_handlers_generic_handler(service_name(protocol), handlers)
            self._server.add_generic_rpc_handlers([generic])
        names = list(map(service_name, services))
        reflection.enable_server_reflection(
            [*names, health.SERVICE_NAME, reflection.SERVICE_NAME], self._server
        )
        await self._server.start()
        await self.health.report(["", *names], serving=True)
        try:
            yield
        finally:
            await self.health.report(["", *names], serving=False)
            await asyncio.sleep(self._settings.drain_seconds)
            stopping.set_result(None)
            await self._server.stop(self._settings.grace_seconds)


def _tls(settings: ServerSettings) -> grpc.ServerCredentials | None:
    cert, key, clients = settings.tls_cert, settings.tls_key, settings.tls_client_ca
    if not (cert or key or clients):
        return None
    if not (cert and key):
        raise FailedPreconditionError("TLS needs both CLAIMSIEVE_TLS_CERT and CLAIMSIEVE_TLS_KEY")
    # gRPC would report a bad file as a port that it cannot bind.
    try:
        ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=clients).load_cert_chain(cert, key, "")
    except ssl.SSLError as error:
        raise FailedPreconditionError(
            f"the TLS files are not a PEM certificate and its key: {error}"
        ) from None
    return grpc.ssl_server_credentials(
        [(key.read_bytes(), cert.read_bytes())], clients.read_bytes() if clients else None, bool(clients)
    )
