"""Concurrent calls share a search, and nothing else."""

import asyncio
import contextvars
from dataclasses import dataclass

import pytest
from hypothesis import given
from hypothesis import strategies as st

from claimsieve import caller, calls
from claimsieve.errors import UnavailableError
from claimsieve.types import BankVersion, ClassifyOptions, Post, Ranking
from claimsieve_gateway.gateway import Gateway
from claimsieve_gateway.merging import Merger
from support.fakes import CANDIDATE, FakeRetriever, FakeStance, Stall, settle, soon, stream_of

ON_TOPIC, OFF_TOPIC = "Bats are blind, you know.", "Lovely morning for a run."


@dataclass(frozen=True, eq=False)
class Call:
    key: str = ""
    backfill: bool = False
    deadline: float | None = None
    poisoned: bool = False
    arrives: int = 0
    """In turns of the event loop, as is `leaves`."""
    leaves: int | None = None


CALLS = st.builds(
    Call,
    key=st.sampled_from("ab"),
    backfill=st.booleans(),
    deadline=st.none() | st.floats(1, 9),
    poisoned=st.sampled_from([False, False, False, True]),
    arrives=st.integers(0, 6),
    leaves=st.none() | st.integers(1, 12),
)


async def turns(count: int) -> None:
    for _ in range(count):
        await asyncio.sleep(0)


def submit(merger: Merger, call: Call) -> asyncio.Task:
    context = contextvars.Context()
    context.run(caller.current.set, caller.Caller(backfill=call.backfill, deadline=call.deadline))
    return asyncio.create_task(merger.submit(call, call.key), context=context)


@given(st.lists(CALLS, max_size=20), st.integers(0, 8))
def test_each_caller_keeps_its_own_answer_error_and_terms(made: list[Call], run_turns: int) -> None:
    groups = []

    async def run(items, key):
        groups.append((items, key, caller.current.get()))
        await turns(run_turns)
        if poisoned := [item for item in items if item.poisoned]:
            raise ValueError(poisoned[0])
        return items

    async def make(merger: Merger, call: Call) -> object:
        await turns(call.arrives)
        task = submit(merger, call)
        if call.leaves is not None:
            await turns(call.leaves)
            task.cancel()
        [outcome] = await asyncio.gather(task, return_exceptions=True)
        return outcome

    async def make_all() -> list[object]:
        merger = Merger(run)
        outcomes = await soon(asyncio.gather(*(make(merger, call) for call in made)))
        await turns(3)
        assert asyncio.all_tasks() == {asyncio.current_task()}
        return outcomes

    for call, outcome in zip(made, asyncio.run(make_all()), strict=True):
        if isinstance(outcome, asyncio.CancelledError):
            assert call.leaves is not None
        else:
            assert (outcome.args[0] if call.poisoned else outcome) is call
    for items, key, who in groups:
        assert {(item.key, item.backfill) for item in items} == {(key, who.backfill)}
        assert (who.deadline or 99) == max(item.deadline or 99 for item in items)


async def test_a_lone_call_waits_for_no_timer() -> None:
    task = submit(Merger(lambda items, _: asyncio.sleep(0, items)), Call())
    await turns(6)
    assert task.done()


async def test_the_work_is_cancelled_only_when_its_last_caller_leaves() -> None:
    stall = Stall()
    merger = Merger(lambda items, _: stall(items))
    first, second = submit(merger, Call()), submit(merger, Call())
    await soon(stall.reached.wait())
    first.cancel()
    await settle()
    assert (first.cancelled(), stall.cancelled.is_set()) == (True, False)
    second.cancel()
    assert await soon(stall.cancelled.wait())


async def test_groups_that_are_stuck_do_not_hold_up_later_calls() -> None:
    merger = Merger(lambda items, _: asyncio.Future() if items[0].poisoned else asyncio.sleep(0, items))
    stuck = []
    for _ in range(3):
        stuck.append(submit(merger, Call(poisoned=True)))
        await asyncio.sleep(0.05)
    assert await soon(submit(merger, call := Call())) is call
    for task in stuck:
        task.cancel()


async def test_an_outage_is_not_tried_again_for_each_caller() -> None:
    tries = []

    async def fail(items, _):
        tries.append(items)
        raise UnavailableError("down")

    merger = Merger(fail)
    outcomes = await asyncio.gather(*(submit(merger, Call()) for _ in range(5)), return_exceptions=True)
    assert (len(tries), set(map(type, outcomes))) == (1, {UnavailableError})


class AboutBats(FakeRetriever):
    async def retrieve(self, request):
        self.requests.append(request)
        rankings = tuple(Ranking((CANDIDATE,) * ("Bats" in query.text)) for query in request.queries)
        return calls.RetrieveResponse(rankings, BankVersion(request.bank, 1, 1), "fake@1")


def request(text: str, **options) -> calls.ClassifyRequest:
    return calls.ClassifyRequest(Post(text), ClassifyOptions(**options))


@pytest.mark.parametrize("streamed", [False, True])
async def test_concurrent_posts_share_a_search_for_each_bank(streamed: bool) -> None:
    retriever = AboutBats()
    gateway = Gateway(retriever, FakeStance())
    sent = [request(text, bank=bank) for text in (ON_TOPIC, OFF_TOPIC) for bank in "ab"]
    if streamed:
        responses = [result.response async for result in gateway.stream_classify(stream_of(*sent))]
    else:
        responses = await asyncio.gather(*map(gateway.classify, sent))
    assert [response.verdict for response in responses] == ["spreads"] * 2 + ["no_match"] * 2
    assert [response.bank.name for response in responses] == ["a", "b"] * 2
    assert [len(asked.queries) for asked in retriever.requests] == [2, 2]


async def test_a_post_with_no_match_does_not_wait_for_anothers_stance() -> None:
    stall = Stall()
    gateway = Gateway(AboutBats(), FakeStance(before=lambda asked: stall(0) if asked.pairs else turns(0)))
    slow = asyncio.create_task(gateway.classify(request(ON_TOPIC)))
    quick = asyncio.create_task(gateway.classify(request(OFF_TOPIC)))
    assert ((await soon(quick)).verdict, slow.done()) == ("no_match", False)
    slow.cancel()


@pytest.mark.parametrize(("seconds", "asked"), [(3600, 1), (0, 3)])
async def test_posts_with_no_match_ask_for_the_stance_model_only_when_it_may_have_changed(
    monkeypatch, seconds: float, asked: int
) -> None:
    monkeypatch.setattr("claimsieve_gateway.scoring._REMEMBERED_SECONDS", seconds)
    stance = FakeStance()
    gateway = Gateway(AboutBats(), stance)
    responses = [await gateway.classify(request(OFF_TOPIC)) for _ in range(3)]
    assert {(response.models["stance"], response.threshold) for response in responses} == {("fake@1", 0.5)}
    assert len(stance.requests) == asked
