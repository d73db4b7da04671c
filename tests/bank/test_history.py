import asyncio
from dataclasses import replace

import pytest

from claimsieve import calls
from claimsieve.errors import AbortedError, InvalidArgumentError, NotFoundError
from claimsieve.types import Entry
from support.banks import contents, create, get, history, import_all, update
from support.fakes import soon
from support.samples import AUTISM, BANK, FLAT_EARTH, MOON


@pytest.fixture
async def edited(editor):
    """1: two entries. 2: a new correction. 3: one more entry. 4: one fewer."""
    await import_all(editor, AUTISM, FLAT_EARTH)
    await update(editor, Entry(AUTISM.id, correction="They do not."))
    await create(editor, MOON)
    await editor.delete_entry(calls.DeleteEntryRequest(FLAT_EARTH.id))
    return editor


async def diff(editor, *span, **choice):
    changes = (await editor.diff_revisions(calls.DiffRevisionsRequest(*span, **choice))).changes
    return {change.id: (bool(change.before), bool(change.after)) for change in changes}


async def test_an_entrys_history_shows_each_change_before_and_after(edited) -> None:
    latest, first = await history(edited, AUTISM.id)
    [change] = latest.changes
    assert (change.before.correction, change.after.correction) == (AUTISM.correction, "They do not.")
    assert (first.revision, first.change_count, first.changes[0].before) == (1, 2, None)


async def test_history_pages_cover_the_log_once(edited) -> None:
    first = await edited.list_revisions(calls.ListRevisionsRequest(page_size=3))
    second = await edited.list_revisions(calls.ListRevisionsRequest(page_token=first.next_page_token))
    assert [item.revision for item in first.revisions + second.revisions] == [4, 3, 2, 1]
    assert not second.next_page_token


async def test_the_history_of_an_unknown_entry_is_not_found(edited) -> None:
    with pytest.raises(NotFoundError):
        await history(edited, "typo")


async def test_a_diff_shows_the_net_change(edited) -> None:
    assert await diff(edited, 1) == {
        AUTISM.id: (True, True),
        FLAT_EARTH.id: (True, False),
        MOON.id: (False, True),
    }
    assert FLAT_EARTH.id not in await diff(edited, 0, 4)


async def test_a_diff_is_of_the_last_revision_by_default(edited) -> None:
    assert await diff(edited) == {FLAT_EARTH.id: (True, False)}


async def test_a_rollback_is_a_new_revision_that_can_be_rolled_back(edited) -> None:
    before = await contents(edited)
    assert (await edited.roll_back(calls.RollBackRequest(1))).revision == 5
    assert (await contents(edited)).keys() == {AUTISM.id, FLAT_EARTH.id}
    await edited.roll_back(calls.RollBackRequest(4))
    assert await contents(edited) == before


async def test_a_rollback_of_one_entry_spares_the_others(edited) -> None:
    await edited.roll_back(calls.RollBackRequest(1, id=FLAT_EARTH.id))
    assert len(await contents(edited)) == 3
    assert (await get(edited, AUTISM.id)).correction == "They do not."


async def test_an_undo_keeps_later_revisions(edited) -> None:
    await edited.roll_back(calls.RollBackRequest(undo_revision=2))
    now = await contents(edited)
    assert (now[AUTISM.id].correction, now.keys()) == (AUTISM.correction, {AUTISM.id, MOON.id})


async def test_an_undo_does_not_discard_a_later_edit(edited) -> None:
    with pytest.raises(AbortedError, match="has changed since revision 1"):
        await edited.roll_back(calls.RollBackRequest(undo_revision=1))


async def test_a_dry_rollback_stores_nothing(edited) -> None:
    done = await edited.roll_back(calls.RollBackRequest(0, validate_only=True))
    assert (done.revision, done.change_count, len(await contents(edited))) == (4, 2, 2)


@pytest.mark.parametrize("span", [(), (5,), (-1,), (None, 0), (1, 1)])
async def test_a_rollback_needs_one_revision_that_exists(edited, span: tuple) -> None:
    with pytest.raises(InvalidArgumentError):
        await edited.roll_back(calls.RollBackRequest(*span))


async def test_a_watch_replays_and_then_follows(edited) -> None:
    watch = edited.watch_bank(calls.WatchBankRequest(after_revision=2))
    assert [(await anext(watch)).action for _ in range(2)] == ["create", "delete"]
    waiting = asyncio.ensure_future(anext(watch))
    await update(edited, replace(MOON, correction="They were real."))
    assert (await soon(waiting)).changes[0].after.correction == "They were real."


async def test_a_watch_sends_every_change_of_a_large_import(editor) -> None:
    ids = [f"{number:04}" for number in range(1_001)]
    await import_all(editor, *(Entry(entry_id, f"Claim {entry_id}.") for entry_id in ids))
    await import_all(editor, *BANK)
    watch = editor.watch_bank(calls.WatchBankRequest(after_revision=0))
    parts = [await anext(watch) for _ in range(4)]
    assert [part.revision for part in parts] == [1, 1, 1, 2]
    assert [change.id for part in parts[:3] for change in part.changes] == ids


async def test_a_watch_ends_when_its_bank_is_restored(edited) -> None:
    watch = edited.watch_bank(calls.WatchBankRequest(after_revision=3))
    await anext(watch)
    await edited.restore(calls.RestoreRequest((await edited.back_up(calls.BackUpRequest())).archive, True))
    with pytest.raises(AbortedError, match="restored"):
        await soon(anext(watch))
