import gzip
from pathlib import Path

import pytest

from claimsieve import calls
from claimsieve.types import Example
from support.banks import get, history, import_all
from support.samples import AUTISM, MOON

PRIVATE = Example("post-from-quillon", "My neighbour Zebediah Quillon swears by it")
OTHER = Example("p2", "Another post")


@pytest.fixture
async def purged(editor):
    await import_all(editor, AUTISM, MOON)
    await editor.mark_posts(calls.MarkPostsRequest(AUTISM.id, (PRIVATE, OTHER)))
    await editor.mark_posts(calls.MarkPostsRequest(MOON.id, (), (PRIVATE,)))
    await editor.delete_entry(calls.DeleteEntryRequest(MOON.id))
    done = await editor.purge_posts(calls.PurgePostsRequest((PRIVATE.id, "unknown")))
    assert done == calls.PurgePostsResponse((PRIVATE.id,), 5)
    return editor


async def test_a_new_mark_replaces_the_old(editor) -> None:
    await import_all(editor, AUTISM)
    await editor.mark_posts(calls.MarkPostsRequest(AUTISM.id, (OTHER,)))
    entry = await editor.mark_posts(calls.MarkPostsRequest(AUTISM.id, (), (OTHER,)))
    assert (entry.examples, entry.counter_examples) == ((), (OTHER,))


async def test_a_post_with_no_id_gets_one(editor) -> None:
    await import_all(editor, AUTISM)
    entry = await editor.mark_posts(calls.MarkPostsRequest(AUTISM.id, (Example("", "A post"),)))
    assert entry.examples[0].id.startswith("p-")


async def test_an_unmarked_post_comes_back_with_an_undo(editor) -> None:
    await import_all(editor, AUTISM)
    await editor.mark_posts(calls.MarkPostsRequest(AUTISM.id, (OTHER,)))
    assert (
        await editor.mark_posts(calls.MarkPostsRequest(AUTISM.id, unmarked_ids=(OTHER.id,)))
    ).examples == ()
    await editor.roll_back(calls.RollBackRequest(undo_revision=3))
    assert (await get(editor, AUTISM.id)).examples == (OTHER,)


async def test_a_purged_post_is_in_neither_history_nor_backup(purged) -> None:
    archive = gzip.decompress((await purged.back_up(calls.BackUpRequest())).archive).decode()
    for text in (repr(await history(purged)), archive):
        assert "quillon" not in text.lower()
        assert OTHER.text in text


async def test_a_rollback_does_not_bring_a_purged_post_back(purged) -> None:
    await purged.roll_back(calls.RollBackRequest(3))
    assert ((await get(purged, AUTISM.id)).examples, (await get(purged, MOON.id)).counter_examples) == (
        (OTHER,),
        (),
    )


@pytest.mark.parametrize("new_store", ["sqlite"], indirect=True)
async def test_a_purged_post_is_in_no_file(purged, tmp_path: Path) -> None:
    data = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert b"quillon" not in data.lower()
    assert OTHER.text.encode() in data
