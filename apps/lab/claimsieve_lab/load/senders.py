"""The three kinds of call behind one interface. A sender never raises: a failure is each post's outcome."""

import asyncio
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any, Protocol

import grpc

from claimsieve.calls import GatewayService
from claimsieve.credentials import Credentials
from claimsieve.rpc.channels import open_channel
from claimsieve.rpc.methods import methods_of
from claimsieve.v1.gateway_pb2 import BatchClassifyResponse, ClassifyResponse, ClassifyResult
from claimsieve_lab.load.plan import Call
from claimsieve_lab.load.tally import Outcome

_CHANNEL_OPTIONS = [
    # Also stops the retries that gRPC makes with no policy, which would hide a refused call.
    ("grpc.enable_retries", 0),
    # Otherwise channels to one address share one TCP connection.
    ("grpc.use_local_subchannel_pool", 1),
]
_PATHS = {method.name: method.path for method in methods_of(GatewayService)}
# For a post that the server neither answered nor refused.
_NO_ANSWER = "DATA_LOSS"


class Sender(Protocol):
    async def send(self, requests: Sequence[bytes]) -> Sequence[Outcome]: ...


def connect(api: Any, server: str) -> Any:
    """`api` is grpc or grpc.aio."""
    return open_channel(api, server, Credentials.from_environment(), 0, _CHANNEL_OPTIONS)


def _authorised(call: Any) -> Any:
    return partial(call, metadata=Credentials.from_environment().headers())


def sender_for(call: Call, channel: grpc.aio.Channel, timeout: float) -> Sender:
    if call == Call.STREAM:
        return _Streams(channel, timeout)
    return _Batches(channel, timeout) if call == Call.BATCH else _Unary(channel, timeout)


def _outcome(result: ClassifyResult) -> Outcome:
    return result.response if result.HasField("response") else result.error.code or _NO_ANSWER


class _Unary:
    def __init__(self, channel: grpc.aio.Channel, timeout: float) -> None:
        self._call: Any = _authorised(
            channel.unary_unary(_PATHS["classify"], None, ClassifyResponse.FromString)
        )
        self._timeout = timeout

    async def send(self, requests: Sequence[bytes]) -> Sequence[Outcome]:
        try:
            return [await self._call(requests[0], timeout=self._timeout)]
        except grpc.aio.AioRpcError as failure:
            return [failure.code().name]


class _Batches:
    def __init__(self, channel: grpc.aio.Channel, timeout: float) -> None:
        self._call: Any = _authorised(
            channel.unary_unary(_PATHS["batch_classify"], None, BatchClassifyResponse.FromString)
        )
        self._timeout = timeout

    async def send(self, requests: Sequence[bytes]) -> Sequence[Outcome]:
        try:
            response = await self._call(b"".join(requests), timeout=self._timeout)
        except grpc.aio.AioRpcError as failure:
            return [failure.code().name] * len(requests)
        outcomes = [_outcome(result) for result in response.results[: len(requests)]]
        return outcomes + [_NO_ANSWER] * (len(requests) - len(outcomes))


class _Streams:
    """Keeps one stream open on its connection, and opens another for the first post after it fails."""

    def __init__(self, channel: grpc.aio.Channel, timeout: float) -> None:
        self._open: Any = _authorised(
            channel.stream_stream(_PATHS["stream_classify"], None, ClassifyResult.FromString)
        )
        self._timeout = timeout
        self._stream: _Stream | None = None

    async def send(self, requests: Sequence[bytes]) -> Sequence[Outcome]:
        if self._stream is None or self._stream.ended:
            self._stream = _Stream(self._open)
        stream = self._stream
        # Answers come in order, so one that is overdue holds up the rest, and the whole stream is given up.
        deadline = asyncio.get_running_loop().call_later(self._timeout, stream.end, "DEADLINE_EXCEEDED")
        try:
            return [await stream.submit(requests[0])]
        finally:
            deadline.cancel()


class _Stream:
    def __init__(self, open_call: Any) -> None:
        self.ended = False
        self._unwritten: asyncio.Queue[bytes] = asyncio.Queue()
        self._unanswered: deque[asyncio.Future[Outcome]] = deque()
        self._call = open_call()
        self._tasks = (asyncio.create_task(self._write()), asyncio.create_task(self._read()))

    def submit(self, request: bytes) -> asyncio.Future[Outcome]:
        answer: asyncio.Future[Outcome] = asyncio.get_running_loop().create_future()
        self._unanswered.append(answer)
        self._unwritten.put_nowait(request)
        return answer

    def end(self, status: str) -> None:
        self.ended = True
        self._call.cancel()
        for task in self._tasks:
            task.cancel()
        while self._unanswered:
            self._unanswered.popleft().set_result(status)

    async def _write(self) -> None:
        # How the stream failed is for the reader to find out.
        with suppress(grpc.aio.AioRpcError, asyncio.InvalidStateError):
            while True:
                await self._call.write(await self._unwritten.get())

    async def _read(self) -> None:
        status = _NO_ANSWER
        try:
            async for result in self._call:
                self._unanswered.popleft().set_result(_outcome(result))
        except grpc.aio.AioRpcError as failure:
            status = failure.code().name
        finally:
            self.end(status)
