"""Stand-ins that fill a service's protocol by calling it over gRPC."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager
from functools import partial
from types import SimpleNamespace
from typing import Any, TypeVar, cast

import grpc

from claimsieve import caller, limits
from claimsieve.calls import GatewayService
from claimsieve.credentials import Credentials
from claimsieve.rpc import uploads
from claimsieve.rpc.channels import NO_PROXY, open_channel
from claimsieve.rpc.convert import decode, encode
from claimsieve.rpc.methods import Method, methods_of, path_of
from claimsieve.rpc.renewal import RenewedChannel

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
        direct: bool = False,
    ) -> None:
        """With `as_caller`, each call presents the current caller's token, not that of `credentials`.

        A `direct` connection never goes through a proxy.
        """
        self._as_caller = as_caller
        self._timeout = timeout
        credentials = credentials or Credentials.from_environment()
        self._headers = credentials.headers()
        self._closing: set[asyncio.Future[None]] = set()
        opener = partial(open_channel, grpc.aio, address, credentials, retries, [NO_PROXY] if direct else [])
        self._channel = RenewedChannel(address, opener, self._close)

    def service(self, protocol: Callable[..., T]) -> T:
        methods = methods_of(cast(type, protocol))
        calls = {
            method.name: self._stream(method) if method.streams else self._unary(method) for method in methods
        }
        return cast(T, SimpleNamespace(**calls))

    async def aclose(self) -> None:
        self._channel.close()
        await asyncio.gather(*self._closing)

    def _close(self, channel: grpc.aio.Channel) -> None:
        closing = asyncio.ensure_future(channel.close())
        self._closing.add(closing)
        closing.add_done_callback(self._closing.discard)

    def _settings(self, timeout: float | None) -> dict[str, Any]:
        who = caller.current.get()
        return {
            "timeout": timeout if who.deadline is None else max(who.deadline - time.monotonic(), 0),
            "metadata": who.headers()
            + (Credentials(token=who.token).headers() if self._as_caller else self._headers),
        }

    def _unary(self, method: Method) -> Callable[..., Any]:
        async def call(request: object) -> Any:
            serialize = partial(encode, request, method.rpc.input_type)
            # An import may take seconds to serialize, and a gateway that passes one on has other callers.
            sent = await asyncio.to_thread(serialize) if method.upload else serialize()
            settings = self._settings(self._timeout)
            with self._channel.for_call() as channel:
                if method.upload and len(sent) > limits.MESSAGE_BYTES:
                    data = await channel.stream_unary(path_of(method.upload))(
                        uploads.chunks(sent), **settings
                    )
                else:
                    data = await channel.unary_unary(method.path)(sent, **settings)
            return decode(data, method.response, method.rpc.output_type)

        return call

    def _stream(self, method: Method) -> Callable[..., Any]:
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
            with self._channel.for_call() as channel:
                send = (channel.stream_stream if method.takes_stream else channel.unary_stream)(method.path)
                stream = send(sent, **self._settings(None))
                try:
                    async for data in stream:
                        yield decode(data, method.response, method.rpc.output_type)
                finally:
                    stream.cancel()
            if source_errors:
                raise source_errors[0]

        return call


@asynccontextmanager
async def connected(
    address: str, protocol: Callable[..., T], credentials: Credentials | None = None
) -> AsyncIterator[T]:
    async with aclosing(Connection(address, credentials=credentials)) as connection:
        yield connection.service(protocol)


class BlockingConnection:
    """Makes the gateway's unary calls without an event loop."""

    def __init__(
        self, address: str, *, timeout: float | None, retries: int, credentials: Credentials | None
    ) -> None:
        self._timeout = timeout
        credentials = credentials or Credentials.from_environment()
        self._headers = credentials.headers()
        opener = partial(open_channel, grpc, address, credentials, retries)
        self._channel = RenewedChannel(address, opener, lambda channel: channel.close())
        self._methods = {method.response: method for method in methods_of(GatewayService)}

    def call(self, request: object, response: type[T]) -> T:
        method = self._methods[response]
        sent = encode(request, method.rpc.input_type)
        with self._channel.for_call() as channel:
            data = channel.unary_unary(method.path)(sent, timeout=self._timeout, metadata=self._headers)
        return decode(data, response, method.rpc.output_type)

    def close(self) -> None:
        self._channel.close()
