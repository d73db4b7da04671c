"""Stand-ins that fill a service's protocol by calling it over gRPC."""

import time
from collections.abc import AsyncIterator, Callable
from types import SimpleNamespace
from typing import Any, TypeVar, cast

import grpc

from claimsieve import caller
from claimsieve.calls import GatewayService
from claimsieve.credentials import Credentials
from claimsieve.rpc.channels import open_channel
from claimsieve.rpc.convert import decode, encode
from claimsieve.rpc.methods import Method, methods_of
from claimsieve.rpc.status import error_from

T = TypeVar("T")


class Connection:
    """An asyncio channel. Its calls inherit the current caller's terms, and its cancellation."""

    def __init__(
        self,
        address: str,
        *,
        timeout: float | None = None,
        retries: int = 3,
        credentials: Credentials | None = None,
        as_caller: bool = False,
    ) -> None:
        """With `as_caller`, each call presents the current caller's token, not that of `credentials`."""
        self._as_caller = as_caller
        self._address = address
        self._timeout = timeout
        credentials = credentials or Credentials.from_environment()
        self._headers = credentials.headers()
        self._channel: grpc.aio.Channel = open_channel(grpc.aio, address, credentials, retries)

    def service(self, protocol: Callable[..., T]) -> T:
        methods = methods_of(cast(type, protocol))
        calls = {
            method.name: self._stream(method) if method.streams else self._unary(method) for method in methods
        }
        return cast(T, SimpleNamespace(**calls))

    async def aclose(self) -> None:
        await self._channel.close()

    def _settings(self, timeout: float | None) -> dict[str, Any]:
        who = caller.current.get()
        return {
            "timeout": timeout if who.deadline is None else max(who.deadline - time.monotonic(), 0),
            "metadata": who.headers()
            + (Credentials(token=who.token).headers() if self._as_caller else self._headers),
        }

    def _unary(self, method: Method) -> Callable[..., Any]:
        send: Any = self._channel.unary_unary(method.path)

        async def call(request: object) -> Any:
            try:
                data = await send(encode(request, method.rpc.input_type), **self._settings(self._timeout))
            except grpc.RpcError as failure:
                raise error_from(failure, self._address) from None
            return decode(data, method.response, method.rpc.output_type)

        return call

    def _stream(self, method: Method) -> Callable[..., Any]:
        send: Any = (self._channel.stream_stream if method.takes_stream else self._channel.unary_stream)(
            method.path
        )

        async def call(requests: Any) -> AsyncIterator[Any]:
            # gRPC would log an error from the requests' source and report a bare cancellation.
            source_errors: list[Exception] = []

            async def outgoing() -> AsyncIterator[bytes]:
                try:
                    async for request in requests:
                        yield encode(request, method.rpc.input_type)
                except Exception as error:
                    source_errors.append(error)

            sent = outgoing() if method.takes_stream else encode(requests, method.rpc.input_type)
            stream = send(sent, **self._settings(None))
            try:
                async for data in stream:
                    yield decode(data, method.response, method.rpc.output_type)
            except grpc.RpcError as failure:
                raise error_from(failure, self._address) from None
            finally:
                stream.cancel()
            if source_errors:
                raise source_errors[0]

        return call


class BlockingConnection:
    """Makes the gateway's unary calls without an event loop."""

    def __init__(
        self, address: str, *, timeout: float | None, retries: int, credentials: Credentials | None
    ) -> None:
        self._address = address
        self._timeout = timeout
        credentials = credentials or Credentials.from_environment()
        self._headers = credentials.headers()
        self._channel: grpc.Channel = open_channel(grpc, address, credentials, retries)
        self._methods = {method.response: method for method in methods_of(GatewayService)}

    def call(self, request: object, response: type[T]) -> T:
        method = self._methods[response]
        send: Any = self._channel.unary_unary(method.path)
        try:
            data = send(encode(request, method.rpc.input_type), timeout=self._timeout, metadata=self._headers)
        except grpc.RpcError as failure:
            raise error_from(failure, self._address) from None
        return decode(data, response, method.rpc.output_type)

    def close(self) -> None:
        self._channel.close()
