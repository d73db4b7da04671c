import asyncio
import threading
from collections.abc import AsyncIterator, Awaitable

import pytest
from hypothesis import given
from hypothesis import strategies as st

from claimsieve.batching import Batcher, BatchPolicy, gather, in_order
from support.fakes import Stall, settle, soon

Item = tuple[int, int, int]
"""Its caller, its position in the call, and its length."""

policies = st.builds(BatchPolicy, st.integers(1, 200), st.sampled_from([1, 4, 8]), st.booleans())
workloads = st.lists(st.lists(st.integers(0, 70), max_size=12), max_size=6)
ONE_ROW = BatchPolicy(token_budget=8, step=8, mix_widths=False)


def items_of(workload: list[list[int]]) -> list[list[Item]]:
    return [[(who, *item) for item in enumerate(lengths)] for who, lengths in enumerate(workload)]


def submit_together(
    workload: list[list[int]], policy: BatchPolicy
) -> tuple[list[list[Item]], list[tuple[list[Item], int]]]:
    """Each caller's results from a model that echoes, and the batches that it was given."""
    batches = []

    def run(batch: list[Item], width: int) -> list[Item]:
        batches.append((batch, width))
        return batch

    async def submit() -> list[list[Item]]:
        batcher = Batcher(run, policy)
        return await soon(asyncio.gather(*map(batcher.submit, items_of(workload), workload)))

    return asyncio.run(submit()), batches


class HeldModel:
    """Stays in its first batch until it is released."""

    def __init__(self) -> None:
        self.seen: list[str] = []
        self.busy = threading.Event()
        self.release = threading.Event()

    def __call__(self, batch: list[str], width: int) -> list[str]:
        self.seen += batch
        self.busy.set()
        self.release.wait(60)
        return batch


@given(workloads, policies)
def test_each_caller_gets_its_own_results_in_order(workload: list[list[int]], policy: BatchPolicy) -> None:
    results, _ = submit_together(workload, policy)
    assert results == items_of(workload)


@given(workloads, policies)
def test_each_item_is_run_once(workload: list[list[int]], policy: BatchPolicy) -> None:
    _, batches = submit_together(workload, policy)
    run = sorted(item for batch, _ in batches for item in batch)
    assert run == [item for call in items_of(workload) for item in call]


@given(workloads, policies)
def test_a_batch_keeps_to_the_budget_unless_it_is_one_long_item(
    workload: list[list[int]], policy: BatchPolicy
) -> None:
    for batch, width in submit_together(workload, policy)[1]:
        assert len(batch) == 1 or 0 < len(batch) * width <= policy.token_budget


@given(workloads, policies)
def test_a_batch_is_just_wide_enough_for_its_longest_item(
    workload: list[list[int]], policy: BatchPolicy
) -> None:
    for batch, width in submit_together(workload, policy)[1]:
        assert width % policy.step == 0
        assert 0 <= width - max(1, *(length for *_, length in batch)) < policy.step


@given(workloads)
def test_unless_widths_mix_an_items_padding_depends_on_it_alone(workload: list[list[int]]) -> None:
    policy = BatchPolicy(token_budget=128, step=4, mix_widths=False)
    for batch, width in submit_together(workload, policy)[1]:
        assert {policy.width(length) for *_, length in batch} == {width}


def test_callers_share_a_batch() -> None:
    _, batches = submit_together([[7], [8], [6]], BatchPolicy(64, 8, mix_widths=False))
    assert [len(batch) for batch, _ in batches] == [3]


def test_items_of_like_length_go_together() -> None:
    _, batches = submit_together([[8, 32, 8, 32]], BatchPolicy(64, 8, mix_widths=True))
    assert sorted([length for *_, length in batch] for batch, _ in batches) == [[8, 8], [32, 32]]


def test_a_small_call_does_not_wait_for_all_of_a_bulk_call() -> None:
    _, batches = submit_together([[8] * 10, [8]], ONE_ROW)
    assert [who for [(who, _, _)], _ in batches].index(1) == 1


async def test_a_cancelled_callers_waiting_items_are_never_run() -> None:
    model = HeldModel()
    batcher = Batcher(model, ONE_ROW)
    leaving = asyncio.create_task(batcher.submit(["gone"] * 5, [8] * 5))
    staying = asyncio.create_task(batcher.submit(["kept"] * 2, [8] * 2))
    await asyncio.to_thread(model.busy.wait, 60)
    leaving.cancel()
    model.release.set()
    assert await soon(staying) == ["kept", "kept"]
    assert model.seen == ["gone", "kept", "kept"]


async def test_a_batch_mate_is_answered_when_the_other_caller_leaves() -> None:
    model = HeldModel()
    batcher = Batcher(model, BatchPolicy(64, 8, mix_widths=False))
    leaving = asyncio.create_task(batcher.submit(["gone"], [8]))
    staying = asyncio.create_task(batcher.submit(["kept"], [8]))
    await asyncio.to_thread(model.busy.wait, 60)
    leaving.cancel()
    model.release.set()
    assert await soon(staying) == ["kept"]


async def test_a_failed_batch_fails_its_caller_and_the_next_one_runs() -> None:
    batcher = Batcher(lambda batch, _: [1 / number for number in batch], ONE_ROW)
    failed, answered = await soon(
        asyncio.gather(batcher.submit([0], [8]), batcher.submit([4], [8]), return_exceptions=True)
    )
    assert isinstance(failed, ZeroDivisionError)
    assert answered == [0.25]


async def test_gather_cancels_the_rest_when_one_fails() -> None:
    stall = Stall()

    async def fail() -> None:
        await stall.reached.wait()
        raise LookupError

    with pytest.raises(LookupError):
        await gather(stall(None), fail())
    assert await soon(stall.cancelled.wait())


async def test_in_order_yields_results_before_the_error_of_its_source() -> None:
    async def jobs() -> AsyncIterator[Awaitable[str]]:
        yield asyncio.sleep(0, "first")
        raise LookupError

    results = in_order(jobs(), window=4)
    assert await anext(results) == "first"
    with pytest.raises(LookupError):
        await anext(results)


async def test_in_order_cancels_its_jobs_when_the_reader_leaves() -> None:
    stall = Stall()

    async def jobs() -> AsyncIterator[Awaitable[None]]:
        yield asyncio.sleep(0)
        yield stall(None)

    results = in_order(jobs(), window=4)
    await anext(results)
    await settle()
    await results.aclose()
    assert await soon(stall.cancelled.wait())
