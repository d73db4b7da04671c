import asyncio

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from claimsieve.errors import ResourceExhaustedError
from claimsieve_gateway.admission import Gate
from support.fakes import settle, soon


class Crowd:
    def __init__(self) -> None:
        self.gate, self.release, self.started = Gate(2, 3), asyncio.Event(), []

    async def call(self, name: object, patient: bool = False) -> None:
        async with self.gate.admitted(1, patient=patient):
            self.started.append(name)
            await self.release.wait()

    async def arrive(self, count: int, patient: bool = False) -> list[asyncio.Task]:
        tasks = [asyncio.create_task(self.call(number, patient)) for number in range(count)]
        await settle()
        return tasks


@pytest.fixture
def crowd(monkeypatch: pytest.MonkeyPatch) -> Crowd:
    monkeypatch.setattr("claimsieve_gateway.admission._WINDOW_SECONDS", 3600)
    return Crowd()


async def test_a_burst_waits_and_is_served_in_order(crowd: Crowd) -> None:
    tasks = await crowd.arrive(5)
    assert (crowd.gate.running, crowd.gate.waiting) == (2, 3)
    crowd.release.set()
    await soon(asyncio.gather(*tasks))
    assert crowd.started == [0, 1, 2, 3, 4]


async def test_an_overflow_refuses_the_whole_queue_and_the_next_call_at_once(crowd: Crowd) -> None:
    tasks = await crowd.arrive(6) + await crowd.arrive(1)
    assert [task.done() for task in tasks] == [False] * 2 + [True] * 5
    assert all(task.exception().retry_after for task in tasks[2:])


async def test_a_call_runs_during_an_overload_if_there_is_room(crowd: Crowd) -> None:
    tasks = await crowd.arrive(6)
    crowd.release.set()
    await asyncio.gather(*tasks, return_exceptions=True)
    await crowd.call("later")
    assert crowd.started[-1] == "later"


async def test_a_call_is_refused_before_it_is_read_only_while_it_would_be_refused_after(crowd: Crowd) -> None:
    tasks = await crowd.arrive(5)
    crowd.gate.refuse_if_shedding()
    tasks += await crowd.arrive(1)
    with pytest.raises(ResourceExhaustedError):
        crowd.gate.refuse_if_shedding()
    crowd.release.set()
    await asyncio.gather(*tasks, return_exceptions=True)
    crowd.gate.refuse_if_shedding()


async def test_a_streams_posts_are_never_refused(crowd: Crowd) -> None:
    streamed = await crowd.arrive(10, patient=True)
    refused = await crowd.arrive(4)
    crowd.release.set()
    await soon(asyncio.gather(*streamed))
    assert {type(task.exception()) for task in refused} == {ResourceExhaustedError}


async def test_a_faster_server_runs_more_at_once(crowd: Crowd) -> None:
    async with crowd.gate.admitted(100):
        pass
    await crowd.arrive(52)
    assert (crowd.gate.running, crowd.gate.waiting) == (50, 2)


@settings(max_examples=150)
@given(
    st.lists(
        st.tuples(st.sampled_from(["call", "patient", "cancel", "pause"]), st.integers(0, 20)), max_size=30
    )
)
async def test_no_place_is_lost_whoever_leaves_when(steps: list[tuple[str, int]]) -> None:
    gate, tasks = Gate(2, 3), []

    async def call(turns: int, patient: bool) -> None:
        async with gate.admitted(1, patient=patient):
            for _ in range(turns % 4):
                await asyncio.sleep(0)

    for action, number in steps:
        if action == "pause":
            await asyncio.sleep(0)
        elif action != "cancel":
            tasks.append(asyncio.create_task(call(number, action == "patient")))
        elif tasks:
            tasks[number % len(tasks)].cancel()
    outcomes = await soon(asyncio.gather(*tasks, return_exceptions=True))
    assert {type(outcome) for outcome in outcomes} <= {
        type(None),
        asyncio.CancelledError,
        ResourceExhaustedError,
    }
    assert (gate.running, gate.waiting) == (0, 0)
