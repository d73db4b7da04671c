"""The clients' `classify_many`, and batches that are too large for one call."""

import asyncio

import pytest

from claimsieve import AsyncClient, Client, Post, calls, limits
from claimsieve_gateway.gateway import Gateway
from support.fakes import FakeRetriever, FakeStance, served

POST = "Bats are blind, you know."


@pytest.fixture
async def address():
    async with served({calls.GatewayService: Gateway(FakeRetriever(), FakeStance())}) as address:
        yield address


async def test_a_batch_over_the_count_is_split_and_errors_keep_their_positions(address):
    async with AsyncClient(address) as client:
        results = await client.classify_batch([None] * limits.BATCH_ITEMS + [POST, ""])
    assert [result.response.verdict for result in results[-3:-1]] == ["not_assessed", "spreads"]
    assert results[-1].error.field == f"posts[{limits.BATCH_ITEMS + 1}].text"


async def test_a_batch_over_the_bytes_is_split(address):
    # Too long to be used, so the server spends no time on them. Together they are 24 MB.
    posts = [Post("\N{BAT}" * 1_000_000, str(number)) for number in range(6)]
    async with AsyncClient(address) as client:
        results = await client.classify_batch([*posts, POST])
    assert [bool(result.error) for result in results] == [True] * 6 + [False]


async def test_both_clients_classify_many(address):
    posts, expected = (
        [POST, None] * 300,
        [(str(n), "not_assessed" if n % 2 else "spreads") for n in range(600)],
    )
    async with AsyncClient(address) as client:
        assert [(item.id, item.verdict) async for item in client.classify_many(posts, range(600))] == expected
    with Client(address) as blocking:
        results = await asyncio.to_thread(list, blocking.classify_many(posts, range(600)))
    assert [(item.id, item.verdict) for item in results] == expected
