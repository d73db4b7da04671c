import asyncio
import contextvars
import threading

import pytest

from claimsieve import caller
from claimsieve.background import in_background
from claimsieve.batching import Batcher, BatchPolicy
from claimsieve.errors import ResourceExhaustedError
from support.fakes import settle, soon

POLICY = BatchPolicy(token_budget=1, step=1, mix_widths=False)


def submit(batcher: Batcher, items: list[str], *, backfill: bool) -> asyncio.Task:
    context = contextvars.Context()
    context.run(caller.current.set, caller.Caller(backfill=backfill))
    return asyncio.create_task(batcher.submit(items, [1] * len(items)), context=context)


async def test_a_live_call_waits_neither_for_backfills_queue_nor_for_its_batch() -> None:
    release = threading.Event()

    def run(items: list[str], _: int) -> list[bool]:
        if items == ["old"]:
            release.wait(60)
        return [in_background()]

    batcher = Batcher(run, POLICY)
    backfill = submit(batcher, ["old"] * 3, backfill=True)
    await settle()
    assert await soon(submit(batcher, ["new"], backfill=False)) == [False]
    release.set()
    assert await soon(backfill) == [True] * 3


async def test_backfill_starts_no_batch_while_live_work_waits() -> None:
    order: list[str] = []
    batcher = Batcher(lambda items, _: order.extend(items) or items, POLICY)
    await asyncio.gather(
        submit(batcher, ["new"] * 9, backfill=False), submit(batcher, ["old"], backfill=True)
    )
    assert order == ["new"] * 9 + ["old"]


async def test_a_models_queue_is_bounded(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr("claimsieve.batching._WAITING_ITEMS", 3)
    batcher = Batcher(lambda items, _: items, POLICY)
    first, second = (submit(batcher, ["new"] * 3, backfill=False) for _ in range(2))
    with pytest.raises(ResourceExhaustedError):
        await second
    assert await first == await submit(batcher, ["new"] * 3, backfill=False)
