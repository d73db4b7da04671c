import asyncio
from collections.abc import AsyncIterator

import pytest

from claimsieve import AsyncClient, Verdict, calls
from claimsieve.errors import UnavailableError
from claimsieve.rpc.server import Server
from claimsieve_gateway.gateway import Gateway
from support.fakes import FakeRetriever, FakeStance, served, soon

POST = "Bats are blind, you know."


async def test_a_server_that_is_stopping_answers_what_it_has_read() -> None:
    reached, release = asyncio.Barrier(3), asyncio.Event()

    async def hold(_: object) -> None:
        await reached.wait()
        await release.wait()

    async def posts() -> AsyncIterator[str]:
        yield POST
        await asyncio.Future()

    server = Server("127.0.0.1", 0)
    async with AsyncClient(server.address, retries=0) as client:
        async with server.serving({calls.GatewayService: Gateway(FakeRetriever(), FakeStance(before=hold))}):
            stream = client.classify_stream(posts())
            answers = asyncio.gather(client.classify(POST), anext(stream))
            await soon(reached.wait())
            asyncio.get_running_loop().call_later(0.2, release.set)
        single, streamed = await soon(answers)
        assert single.verdict is streamed.response.verdict is Verdict.SPREADS
        with pytest.raises(UnavailableError, match="stopping"):
            await soon(anext(stream))


async def test_calls_are_spread_over_replicas_and_avoid_a_dead_one(dead_address: str) -> None:
    first, second = FakeStance(), FakeStance()
    async with (
        served({calls.GatewayService: Gateway(FakeRetriever(), first)}) as one,
        served({calls.GatewayService: Gateway(FakeRetriever(), second)}) as other,
        AsyncClient(f"{one},{dead_address},{other}", retries=0) as client,
        asyncio.timeout(60),
    ):
        while min(len(first.requests), len(second.requests)) < 5:
            assert (await client.classify(POST)).verdict is Verdict.SPREADS
