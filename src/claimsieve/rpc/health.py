"""A server's answers to health checks, and the plaintext port that probes can ask on."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc

from claimsieve.rpc.listening import listen
from claimsieve.rpc.tokenless import TOKENLESS_BYTES

LIVENESS = "liveness"
"""The health service's name for "do not restart me". The empty name means "send me calls"."""


class Health:
    def __init__(self, host: str, port: int | None) -> None:
        """With no `port`, it answers only on the servers that it is added to."""
        self._checks = health.aio.HealthServicer()
        self._probes = None
        self.address = ""
        if port is not None:
            self._probes = grpc.aio.server(
                options=(("grpc.so_reuseport", 0), ("grpc.max_receive_message_length", TOKENLESS_BYTES))
            )
            self.add_to(self._probes)
            self.address = listen(self._probes, host, port)

    def add_to(self, server: grpc.aio.Server) -> None:
        health_pb2_grpc.add_HealthServicer_to_server(self._checks, server)

    async def report(self, names: Iterable[str], *, serving: bool) -> None:
        statuses = health_pb2.HealthCheckResponse
        for name in names:
            await self._checks.set(name, statuses.SERVING if serving else statuses.NOT_SERVING)

    @asynccontextmanager
    async def alive(self) -> AsyncIterator[None]:
        """Answers probes from before the models are loaded until after the last call."""
        await self.report([""], serving=False)
        await self.report([LIVENESS], serving=True)
        if self._probes:
            await self._probes.start()
        try:
            yield
        finally:
            if self._probes:
                await self._probes.stop(None)
