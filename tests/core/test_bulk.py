"""The batch driver, over each kind of source."""

import asyncio
from contextlib import closing, nullcontext

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from claimsieve.bulk import Pace, in_batches, in_batches_blocking
from claimsieve.chunks import ChunkLimit, Piped, chunks
from claimsieve.loop_thread import LoopThread


async def echo(batch):
    await asyncio.sleep(batch[0] % 3 / 2_000)
    return batch


async def as_async(items):
    for item in items:
        yield item


def blocking(items, pace, seen):
    with closing(LoopThread(nullcontext())) as thread:
        for answer in in_batches_blocking(items, lambda _: 1, echo, thread.submit, pace):
            seen += answer


def through(source):
    async def run(items, pace, seen):
        async for _, answer in in_batches(source(items), lambda _: 1, echo, pace):
            seen += answer

    return lambda *arguments: asyncio.run(run(*arguments))


@given(st.lists(st.integers(0, 30)), st.integers(1, 6), st.integers(1, 25))
def test_chunks_hold_every_item_in_order_within_the_limits(sizes, items, characters):
    cut = list(chunks(sizes, ChunkLimit(items, characters, int)))
    assert [size for chunk in cut for size in chunk] == sizes
    assert all(0 < len(chunk) <= items and (len(chunk) == 1 or sum(chunk) <= characters) for chunk in cut)


@pytest.mark.parametrize("drive", [blocking, through(iter), through(as_async), through(Piped)])
@settings(max_examples=20)
@given(count=st.integers(0, 40), pace=st.builds(Pace, st.integers(1, 8), st.integers(1, 4)))
def test_what_a_source_gave_before_it_failed_is_answered_in_order(drive, count, pace):
    def source():
        yield from range(count)
        raise OSError("the disk went away")

    seen = []
    with pytest.raises(OSError, match="disk"):
        drive(source(), pace, seen)
    assert seen == list(range(count))
