from dataclasses import replace

import pytest

from claimsieve import calls
from claimsieve.errors import AlreadyExistsError, FailedPreconditionError, InvalidArgumentError
from claimsieve.types import Entry, Example, FactCheck
from support.banks import contents, create, get, import_all, update
from support.samples import AUTISM, MOON

JABS = Entry(
    "jabs", "Jabs make kids autistic.", tags=("children",), examples=(Example("p1", "jabs did this"),)
)


@pytest.fixture
async def merged(editor):
    await import_all(editor, AUTISM, JABS, MOON)
    await editor.merge_entries(calls.MergeEntriesRequest(AUTISM.id, (JABS.id,)))
    return editor


async def test_the_old_id_gives_the_entry_with_all_that_both_had(merged) -> None:
    entry = await get(merged, JABS.id)
    assert (entry.id, entry.variants[-1], entry.tags) == (AUTISM.id, JABS.claim, ("health", "children"))
    assert (entry.examples, (await contents(merged)).keys()) == (JABS.examples, {AUTISM.id, MOON.id})


async def test_an_id_resolves_through_two_merges(merged) -> None:
    await merged.merge_entries(calls.MergeEntriesRequest(MOON.id, (AUTISM.id,)))
    assert (await update(merged, Entry(JABS.id, correction="No."))).id == MOON.id


async def test_importing_the_old_file_does_not_split_them_again(merged) -> None:
    assert (await import_all(merged, AUTISM, JABS, MOON)).unchanged == 3


async def test_the_old_id_cannot_be_taken(merged) -> None:
    with pytest.raises(AlreadyExistsError, match="merged into"):
        await create(merged, JABS)


async def test_the_old_id_does_not_remove_the_whole_entry(merged) -> None:
    with pytest.raises(FailedPreconditionError, match="merged into"):
        await merged.delete_entry(calls.DeleteEntryRequest(JABS.id))


@pytest.mark.parametrize("only", ["", AUTISM.id])
async def test_an_undo_splits_them(merged, only: str) -> None:
    await merged.roll_back(calls.RollBackRequest(undo_revision=2, id=only))
    assert ((await get(merged, JABS.id)).id, (await get(merged, AUTISM.id)).aliases) == (JABS.id, ())


async def test_half_an_undo_is_refused(merged) -> None:
    with pytest.raises(FailedPreconditionError, match="two entries"):
        await merged.roll_back(calls.RollBackRequest(1, id=JABS.id))


async def test_an_entry_cannot_be_merged_into_itself(merged) -> None:
    with pytest.raises(InvalidArgumentError, match="itself"):
        await merged.merge_entries(calls.MergeEntriesRequest(MOON.id, (MOON.id,)))


async def test_a_true_claim_cannot_go_live_as_a_variant(editor) -> None:
    await import_all(editor, AUTISM, replace(JABS, fact_checks=(FactCheck(rating="True"),)))
    with pytest.raises(FailedPreconditionError, match="rated true"):
        await editor.merge_entries(calls.MergeEntriesRequest(AUTISM.id, (JABS.id,)))
