"""A client, a gateway and a scripted stance service, each hop over real gRPC."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager

import pytest

from claimsieve import AsyncClient, Client, Post, Verdict, caller, calls, errors
from claimsieve.rpc.remote import Connection
from claimsieve_gateway.gateway import Gateway
from support.fakes import FakeRetriever, FakeStance, Stall, served, soon, stream_of

POST = "Bats are blind, you know."


@asynccontextmanager
async def gateway_over(stance: FakeStance) -> AsyncIterator[str]:
    async with (
        served({calls.StanceService: stance}) as inner,
        aclosing(Connection(inner, retries=0)) as connection,
    ):
        gateway = Gateway(FakeRetriever(), connection.service(calls.StanceService))
        async with served({calls.GatewayService: gateway}) as address:
            yield address


def failing(error: Exception, times: int = 1_000) -> FakeStance:
    async def fail(_: object) -> None:
        if len(stance.requests) <= times:
            raise error

    stance = FakeStance(before=fail)
    return stance


async def test_the_callers_deadline_reaches_the_inner_service() -> None:
    deadlines = []

    async def note(_: object) -> None:
        deadlines.append(caller.current.get().deadline)

    async with gateway_over(FakeStance(before=note)) as address, AsyncClient(address, timeout=3600) as client:
        await client.classify(POST)
    assert deadlines == [pytest.approx(time.monotonic() + 3600, abs=300)]


async def test_a_passed_deadline_is_an_error() -> None:
    async with (
        gateway_over(FakeStance(before=Stall())) as address,
        AsyncClient(address, timeout=0.2) as client,
    ):
        with pytest.raises(errors.DeadlineExceededError):
            await soon(client.classify(POST))


async def test_the_blocking_client_has_a_deadline_too() -> None:
    async with gateway_over(FakeStance(before=Stall())) as address:
        with Client(address, timeout=0.2) as client, pytest.raises(errors.DeadlineExceededError):
            await soon(asyncio.to_thread(client.classify, POST))


async def test_cancelling_a_call_cancels_the_inner_services_work() -> None:
    stall = Stall()
    async with (
        gateway_over(FakeStance(before=stall)) as address,
        AsyncClient(address, timeout=None) as client,
    ):
        call = asyncio.create_task(client.classify(POST))
        await soon(stall.reached.wait())
        call.cancel()
        assert await soon(stall.cancelled.wait())


async def test_leaving_a_stream_cancels_the_inner_services_work() -> None:
    stall = Stall()
    async with gateway_over(FakeStance(before=stall)) as address, AsyncClient(address) as client:
        reading = asyncio.ensure_future(anext(client.classify_stream(stream_of(POST))))
        await soon(stall.reached.wait())
        reading.cancel()
        assert await soon(stall.cancelled.wait())


@pytest.mark.parametrize("kind", errors.ClaimsieveError.__subclasses__())
async def test_an_error_keeps_its_class_and_message_across_both_hops(
    kind: type[errors.ClaimsieveError],
) -> None:
    async with (
        gateway_over(failing(kind("naïve cause"))) as address,
        AsyncClient(address, retries=0) as client,
    ):
        with pytest.raises(kind, match=r"^naïve cause$"):
            await client.classify(POST)


async def test_a_very_long_error_still_arrives() -> None:
    stance = failing(errors.InvalidArgumentError("字" * 50_000, "stance_model"))
    async with gateway_over(stance) as address, AsyncClient(address) as client:
        with pytest.raises(errors.InvalidArgumentError) as raised:
            await client.classify(POST)
    assert raised.value.field == "stance_model"


async def test_a_crash_is_logged_and_its_details_stay_on_the_server(caplog: pytest.LogCaptureFixture) -> None:
    async with gateway_over(failing(KeyError("private detail"))) as address, AsyncClient(address) as client:
        with pytest.raises(errors.ClaimsieveError, match="internal error") as raised:
            await client.classify(POST)
    assert "private detail" not in str(raised.value)
    assert "private detail" in caplog.text


async def test_the_async_client_retries_while_a_service_is_unavailable() -> None:
    stance = failing(errors.UnavailableError("restarting"), times=2)
    async with gateway_over(stance) as address, AsyncClient(address, retries=2) as client:
        assert (await client.classify(POST)).verdict is Verdict.SPREADS


async def test_the_blocking_client_retries_while_a_service_is_unavailable() -> None:
    async with gateway_over(failing(errors.UnavailableError("restarting"), times=2)) as address:
        with Client(address, retries=2) as client:
            assert (await asyncio.to_thread(client.classify, POST)).verdict is Verdict.SPREADS


@pytest.mark.parametrize("retries", [0, 1])
async def test_the_client_gives_up_after_its_retries(retries: int) -> None:
    stance = failing(errors.UnavailableError("down"))
    async with gateway_over(stance) as address, AsyncClient(address, retries=retries) as client:
        with pytest.raises(errors.UnavailableError):
            await client.classify(POST)
    assert len(stance.requests) == retries + 1


async def test_other_errors_are_not_retried() -> None:
    stance = failing(errors.FailedPreconditionError("no model"))
    async with gateway_over(stance) as address, AsyncClient(address) as client:
        with pytest.raises(errors.FailedPreconditionError):
            await client.classify(POST)
    assert len(stance.requests) == 1


async def test_a_write_to_the_bank_is_not_retried() -> None:
    attempts = []

    class Down:
        def __getattr__(self, name: str) -> object:
            async def fail(request: object) -> None:
                attempts.append(request)
                raise errors.UnavailableError("down")

            return fail

    async with served({calls.BankService: Down()}) as address, AsyncClient(address) as client:
        with pytest.raises(errors.UnavailableError):
            await client.bank.delete_entry(calls.DeleteEntryRequest("bats"))
    assert len(attempts) == 1


async def test_a_stream_keeps_its_order_when_later_posts_finish_first() -> None:
    last_is_done = asyncio.Event()

    async def hold_the_first(request: calls.ScoreRequest) -> None:
        if "first" in request.pairs[0].post:
            await last_is_done.wait()
        elif "last" in request.pairs[0].post:
            last_is_done.set()

    posts = [Post(f"This is the {place} post about bats.", place) for place in ("first", "middle", "last")]
    async with gateway_over(FakeStance(before=hold_the_first)) as address, AsyncClient(address) as client:
        results = client.classify_stream(stream_of(*posts))
        assert [(await soon(anext(results))).id for _ in posts] == ["first", "middle", "last"]


async def test_a_stream_answers_each_post_before_the_next_is_sent() -> None:
    answered = asyncio.Event()

    async def posts() -> AsyncIterator[Post]:
        yield Post(POST, "1")
        await soon(answered.wait())
        yield Post(POST, "2")

    ids = []
    async with gateway_over(FakeStance()) as address, AsyncClient(address) as client:
        async for result in client.classify_stream(posts()):
            ids.append(result.id)
            answered.set()
    assert ids == ["1", "2"]


async def test_a_stream_raises_the_error_of_its_source() -> None:
    async def posts() -> AsyncIterator[str]:
        yield POST
        raise OSError("the disk is gone")

    async with gateway_over(FakeStance()) as address, AsyncClient(address) as client:
        with pytest.raises(OSError, match="the disk is gone"):
            _ = [result async for result in client.classify_stream(posts())]


async def test_an_outage_ends_a_stream_with_an_error() -> None:
    stance = failing(errors.UnavailableError("down"))
    async with gateway_over(stance) as address, AsyncClient(address, retries=0) as client:
        with pytest.raises(errors.UnavailableError):
            await anext(client.classify_stream(stream_of(POST)))
