"""Answers one RPC with a method of a plain service class."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from typing import Any

import grpc

from claimsieve import caller
from claimsieve.errors import ClaimsieveError, UnavailableError
from claimsieve.rpc.convert import decode, encode
from claimsieve.rpc.methods import Method
from claimsieve.rpc.status import abort
from claimsieve.telemetry.calls import answering

Context = grpc.aio.ServicerContext[Any, Any]


def handler(method: Method, service: object, stopping: asyncio.Future[None]) -> Any:
    # Handlers take bytes: gRPC's own decoding would answer a malformed request with INTERNAL.
    call = getattr(service, method.name)

    def read(data: bytes) -> Any:
        return decode(data, method.request, method.rpc.input_type)

    async def unary(data: bytes, context: Context) -> bytes:
        async with _answering(method, context):
            return encode(await call(read(data)), method.rpc.output_type)

    async def stream(incoming: Any, context: Context) -> None:
        """A server that is stopping answers what it has read, and then sends the caller elsewhere."""
        async with _answering(method, context):
            source = _Until(incoming if method.takes_stream else call(read(incoming)), stopping)
            items = aiter(source)
            responses: Any = call(read(data) async for data in items) if method.takes_stream else items
            async with aclosing(responses):
                async for response in responses:
                    await context.write(encode(response, method.rpc.output_type))
            if source.cut:
                raise UnavailableError("the server is stopping; go on from the last answer")

    if method.takes_stream:
        return grpc.stream_stream_rpc_method_handler(stream)
    if method.streams:
        return grpc.unary_stream_rpc_method_handler(stream)
    return grpc.unary_unary_rpc_method_handler(unary)


class _Until:
    def __init__(self, items: AsyncIterator[Any], end: asyncio.Future[None]) -> None:
        self._items = items
        self._end = end
        self.cut = False

    async def __aiter__(self) -> AsyncIterator[Any]:
        items = aiter(self._items)
        while not self._end.done():
            following = asyncio.ensure_future(anext(items))
            try:
                await asyncio.wait([following, self._end], return_when=asyncio.FIRST_COMPLETED)
            finally:
                arrived = not following.cancel()
            if not arrived:
                break
            if isinstance(following.exception(), StopAsyncIteration):
                return
            yield following.result()
        self.cut = True


@asynccontextmanager
async def _answering(method: Method, context: Context) -> AsyncIterator[None]:
    remaining = context.time_remaining()
    headers = {key: value for key, value in context.invocation_metadata() or () if isinstance(value, str)}
    try:
        with answering(method.rpc.name, headers, None if remaining is None else time.monotonic() + remaining):
            trailer = (caller.REQUEST_ID_HEADER, caller.current.get().request_id)
            context.set_trailing_metadata((trailer,))
            try:
                yield
            except grpc.aio.InternalError:
                raise asyncio.CancelledError from None  # The caller went away in the middle of a write.
    except ClaimsieveError as error:
        await abort(context, error, trailer)
