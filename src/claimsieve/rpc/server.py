"""Serves plain service classes over gRPC, with health checks and reflection."""

import logging
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from claimsieve import caller, limits
from claimsieve.errors import ClaimsieveError, FailedPreconditionError
from claimsieve.rpc.convert import decode, encode
from claimsieve.rpc.methods import Method, methods_of, service_name
from claimsieve.rpc.status import abort

log = logging.getLogger(__name__)

Context = grpc.aio.ServicerContext[Any, Any]

_GRACE_SECONDS = 10


def cannot_listen(host: str, port: int) -> FailedPreconditionError:
    return FailedPreconditionError(
        f"cannot listen on {host}:{port}: the port is in use, or the address is not this machine's"
    )


class Server:
    """Takes its port at once, so that a port in use is found before any model is loaded."""

    def __init__(self, host: str, port: int, *, shared: bool = False) -> None:
        # By gRPC's default two servers share a port without a word, and each gets half of the calls.
        options = (
            ("grpc.so_reuseport", int(shared)),
            ("grpc.max_receive_message_length", limits.MESSAGE_BYTES),
        )
        self._server = grpc.aio.server(options=options)
        host = f"[{host}]" if ":" in host else host
        try:
            self.address = f"{host}:{self._server.add_insecure_port(f'{host}:{port}')}"
        except RuntimeError:
            raise cannot_listen(host, port) from None

    @asynccontextmanager
    async def serving(self, services: Mapping[type, object]) -> AsyncIterator[None]:
        """`services` maps protocols from claimsieve.calls to what fills them."""
        checks = health.aio.HealthServicer()
        health_pb2_grpc.add_HealthServicer_to_server(checks, self._server)
        for protocol, service in services.items():
            handlers = {method.rpc.name: _handler(method, service) for method in methods_of(protocol)}
            name = service_name(protocol)
            self._server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(name, handlers)])
            await checks.set(name, health_pb2.HealthCheckResponse.SERVING)
        names = [*map(service_name, services), health.SERVICE_NAME, reflection.SERVICE_NAME]
        reflection.enable_server_reflection(names, self._server)
        await self._server.start()
        try:
            yield
        finally:
            await checks.enter_graceful_shutdown()
            await self._server.stop(_GRACE_SECONDS)


def _handler(method: Method, service: object) -> Any:
    # Handlers take bytes: gRPC's own decoding would answer a malformed request with INTERNAL.
    call = getattr(service, method.name)

    def read(data: bytes) -> Any:
        return decode(data, method.request, method.rpc.input_type)

    async def unary(data: bytes, context: Context) -> bytes:
        async with _answering(method, context):
            return encode(await call(read(data)), method.rpc.output_type)

    async def stream(incoming: Any, context: Context) -> None:
        async with _answering(method, context):
            responses = call(
                (read(data) async for data in incoming) if method.takes_stream else read(incoming)
            )
            try:
                async for response in responses:
                    await context.write(encode(response, method.rpc.output_type))
            finally:
                await responses.aclose()

    if method.takes_stream:
        return grpc.stream_stream_rpc_method_handler(stream)
    if method.streams:
        return grpc.unary_stream_rpc_method_handler(stream)
    return grpc.unary_unary_rpc_method_handler(unary)


@asynccontextmanager
async def _answering(method: Method, context: Context) -> AsyncIterator[None]:
    remaining = context.time_remaining()
    name = next(
        (value for key, value in context.invocation_metadata() or () if key == caller.NAME_HEADER), ""
    )
    caller.current.set(caller.Caller(str(name), None if remaining is None else time.monotonic() + remaining))
    try:
        yield
    except ClaimsieveError as error:
        await abort(context, error)
    except grpc.aio.InternalError:
        raise  # The caller went away in the middle of a write.
    except Exception:
        log.exception("%s failed", method.rpc.name)
        await abort(context, ClaimsieveError("internal error; the server's log has the details"))
