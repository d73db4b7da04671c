from dataclasses import replace
from datetime import date

import pytest

from claimsieve import caller, calls
from claimsieve.errors import FailedPreconditionError, PermissionDeniedError
from claimsieve.files import write_entries
from claimsieve.types import Entry, Example, FactCheck, State
from claimsieve_retriever.bank.files import load_entries
from support.banks import contents, create, get, import_all, update
from support.samples import AUTISM, BANK, FLAT_EARTH

QUESTION = "Did the mayor sell the harbour?"
STATEMENT = "The mayor sold the harbour."
ACTIVE, DRAFT, SHADOW, RETIRED = State.ACTIVE, State.DRAFT, State.SHADOW, State.RETIRED


def rated(rating: str, claim: str = STATEMENT, url: str = "https://example.org/1") -> Entry:
    return Entry("harbour", claim, fact_checks=(FactCheck("Town Checks", url, claim, rating, licence="CC0"),))


async def state(editor) -> State:
    return (await get(editor, "harbour")).state


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        (rated("False"), ACTIVE),
        (rated("True"), RETIRED),
        (rated("Half True"), DRAFT),
        (rated("False", QUESTION), DRAFT),
        (rated("Yanlış", "Belediye başkanı limanı sattı."), ACTIVE),
        (rated("Falso", "¿Vendió el alcalde el puerto?"), DRAFT),
        (Entry("harbour", "市长卖掉了港口"), ACTIVE),
        (Entry("harbour", "นายกเทศมนตรีขายท่าเรือแล้ว", language="en"), DRAFT),
        (Entry("harbour", "Haven verkocht", language="nl"), DRAFT),
        (Entry("harbour", "A video shows the mayor selling the harbour."), DRAFT),
        (replace(rated("True"), state=ACTIVE), RETIRED),
        (replace(rated("True"), state=ACTIVE, edited_fields=("state",)), RETIRED),
        (replace(rated("Mixed"), state=ACTIVE), DRAFT),
        (Entry("harbour", QUESTION, state=ACTIVE), DRAFT),
    ],
)
async def test_only_a_false_statement_goes_live_and_the_rest_are_listed(editor, entry, expected) -> None:
    done = await import_all(editor, entry)
    assert (await state(editor), len(done.notes)) == (expected, expected is not ACTIVE)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("False", "True", RETIRED),
        ("False", "Mixed", DRAFT),
        ("Mixed", "False", ACTIVE),
        ("True", "False", ACTIVE),
    ],
)
async def test_a_changed_rating_is_followed(editor, first, second, expected) -> None:
    await import_all(editor, rated(first))
    await import_all(editor, rated(second))
    entry = await get(editor, "harbour")
    assert (entry.state, entry.fact_checks) == (expected, rated(second).fact_checks)


async def test_publishers_who_differ_make_it_a_draft(editor) -> None:
    await import_all(editor, rated("False"))
    await import_all(editor, rated("True", url="https://example.org/2"))
    entry = await get(editor, "harbour")
    assert (entry.state, len(entry.fact_checks)) == (DRAFT, 2)


async def test_a_rewording_and_its_publication_outlast_the_next_import(editor) -> None:
    await import_all(editor, rated("False", QUESTION))
    await update(editor, Entry("harbour", STATEMENT, state=ACTIVE))
    done = await import_all(editor, rated("False", QUESTION))
    entry = await get(editor, "harbour")
    assert (entry.claim, entry.state, done.unchanged) == (STATEMENT, ACTIVE, 1)
    assert "kept an operator's claim" in done.notes[0].message


async def test_an_entry_published_by_hand_is_withdrawn_when_it_is_rated_true(editor) -> None:
    await import_all(editor, rated("False", QUESTION))
    await update(editor, Entry("harbour", STATEMENT, state=ACTIVE))
    await import_all(editor, rated("True", QUESTION))
    assert await state(editor) is not ACTIVE


async def test_an_entry_retired_by_hand_stays_retired_when_it_is_rated_false(editor) -> None:
    await import_all(editor, rated("Mixed"))
    await update(editor, Entry("harbour", state=RETIRED))
    await import_all(editor, rated("False"))
    assert await state(editor) is RETIRED


async def test_an_import_changes_the_fields_that_no_operator_has(editor) -> None:
    await import_all(editor, AUTISM)
    await update(editor, Entry(AUTISM.id, correction="Mine."))
    await import_all(editor, replace(AUTISM, correction="Theirs.", tags=("new",)))
    entry = await get(editor, AUTISM.id)
    assert (entry.correction, entry.tags) == ("Mine.", ("new",))


async def test_overwrite_gives_a_field_back_to_the_file(editor) -> None:
    await import_all(editor, AUTISM)
    await update(editor, Entry(AUTISM.id, correction="Mine."))
    await import_all(editor, AUTISM, overwrite=True)
    assert (await contents(editor))[AUTISM.id] == replace(AUTISM, state=ACTIVE)


async def test_a_change_to_an_export_is_taken(editor) -> None:
    await import_all(editor, AUTISM)
    exported = await update(editor, Entry(AUTISM.id, correction="Mine.", state=DRAFT))
    await import_all(editor, replace(exported, correction="Mine, improved.", state=ACTIVE))
    entry = await get(editor, AUTISM.id)
    assert (entry.correction, entry.state) == ("Mine, improved.", ACTIVE)


async def test_a_removed_entry_comes_back_only_on_request(editor) -> None:
    await import_all(editor, AUTISM, FLAT_EARTH)
    await editor.delete_entry(calls.DeleteEntryRequest(AUTISM.id))
    assert "removed" in (await import_all(editor, AUTISM)).notes[0].message
    assert AUTISM.id not in await contents(editor)
    assert (await import_all(editor, AUTISM, overwrite=True)).created == 1


async def test_an_import_that_was_undone_can_be_made_again(editor) -> None:
    await import_all(editor, *BANK)
    await editor.roll_back(calls.RollBackRequest(undo_revision=1))
    assert (await import_all(editor, *BANK)).created == len(BANK)


async def test_a_reworded_row_goes_live(editor) -> None:
    await import_all(editor, Entry("harbour", QUESTION))
    await import_all(editor, Entry("harbour", STATEMENT))
    assert await state(editor) is ACTIVE


async def test_a_live_entry_is_withdrawn_if_its_row_becomes_a_correction(editor) -> None:
    await import_all(editor, Entry("harbour", STATEMENT, state=ACTIVE))
    await import_all(editor, Entry("harbour", "No, the mayor did not sell the harbour.", state=ACTIVE))
    assert await state(editor) is DRAFT


async def test_entries_held_in_shadow_stay_there_on_the_next_import(editor) -> None:
    await import_all(editor, rated("False"), hold_as=SHADOW)
    await import_all(editor, rated("False"))
    assert await state(editor) is SHADOW


async def test_a_dry_run_gives_the_diff(editor) -> None:
    await import_all(editor, rated("False"))
    done = await import_all(editor, rated("True"), AUTISM, validate_only=True)
    assert [(change.id, bool(change.before)) for change in done.changes] == [
        ("harbour", True),
        (AUTISM.id, False),
    ]
    assert (done.changes[0].fields, await state(editor)) == (("state", "fact_checks"), ACTIVE)


async def test_a_question_is_added_as_a_draft_and_says_why(editor) -> None:
    entry = await create(editor, Entry("harbour", QUESTION))
    assert (entry.state, entry.caution) == (DRAFT, "it is worded as a question")


async def test_a_question_is_published_only_by_force(editor) -> None:
    await create(editor, Entry("harbour", QUESTION))
    request = calls.UpdateEntryRequest(Entry("harbour", state=ACTIVE))
    with pytest.raises(FailedPreconditionError, match="question"):
        await editor.update_entry(request)
    assert (await editor.update_entry(replace(request, force=True))).state is ACTIVE


async def test_a_true_claim_cannot_be_published_even_by_force(editor) -> None:
    await import_all(editor, rated("True"))
    with pytest.raises(FailedPreconditionError, match="rated true"):
        await editor.update_entry(calls.UpdateEntryRequest(Entry("harbour", state=ACTIVE), force=True))


async def test_what_an_operator_overruled_survives_an_export(editor, new_store) -> None:
    await editor.create_entry(
        calls.CreateEntryRequest(replace(rated("Mixed", QUESTION), state=ACTIVE), force=True)
    )
    other = type(editor)(new_store("other"))
    await import_all(other, *(await contents(editor)).values())
    assert await contents(other) == await contents(editor)


async def test_a_file_with_no_ratings_erases_none(editor) -> None:
    await import_all(editor, rated("True"))
    assert (
        (await import_all(editor, rated(""))).unchanged
        == (await import_all(editor, rated("unrated"))).unchanged
        == 1
    )


async def test_a_merged_rows_rating_does_not_replace_its_entrys(editor) -> None:
    twin = replace(rated("False", "The harbour was sold by the mayor."), id="twin")
    await import_all(editor, rated("False"), twin)
    await editor.merge_entries(calls.MergeEntriesRequest("harbour", ("twin",)))
    assert (await import_all(editor, rated("False"), twin)).unchanged == 2
    await import_all(editor, rated("True"), twin)
    assert await state(editor) is DRAFT


@pytest.mark.parametrize("row", [rated("True"), rated("False", "No, the mayor did not sell the harbour.")])
async def test_an_entry_published_on_mixed_ratings_is_withdrawn_when_its_grounds_change(editor, row) -> None:
    await import_all(editor, rated("Mixed", url="https://example.org/2"))
    await import_all(editor, rated("False"))
    await update(editor, Entry("harbour", state=ACTIVE))
    await import_all(editor, row)
    assert await state(editor) is DRAFT


async def test_an_old_export_undoes_no_later_edit(editor, tmp_path) -> None:
    await import_all(editor, Entry("harbour", STATEMENT), hold_as=DRAFT)
    write_entries(
        [await update(editor, Entry("harbour", correction="Old.", state=ACTIVE))], tmp_path / "bank.csv"
    )
    [row] = load_entries(tmp_path / "bank.csv")
    assert (await import_all(editor, replace(row, correction="New."), validate_only=True)).updated == 1
    await update(editor, Entry("harbour", state=RETIRED))
    assert (await import_all(editor, row)).unchanged == 1


async def test_rewording_a_true_claim_does_not_make_it_publishable(editor) -> None:
    await import_all(editor, rated("True", QUESTION))
    with pytest.raises(FailedPreconditionError, match="rated true"):
        await update(editor, Entry("harbour", STATEMENT, state=ACTIVE))


async def test_what_was_merged_into_a_removed_entry_stays_removed(editor) -> None:
    await import_all(editor, AUTISM, FLAT_EARTH)
    await editor.merge_entries(calls.MergeEntriesRequest(AUTISM.id, (FLAT_EARTH.id,)))
    await editor.delete_entry(calls.DeleteEntryRequest(AUTISM.id))
    assert (await import_all(editor, AUTISM, FLAT_EARTH)).created == 0


async def test_a_post_marked_wrong_stays_so(editor) -> None:
    row = replace(AUTISM, examples=(Example("p", "A post"),))
    await import_all(editor, row)
    await editor.mark_posts(calls.MarkPostsRequest(AUTISM.id, counter_examples=row.examples))
    assert (await import_all(editor, row)).unchanged == 1


async def test_a_dry_run_finds_an_id_that_would_name_two_entries(editor) -> None:
    await import_all(editor, AUTISM, FLAT_EARTH)
    with pytest.raises(FailedPreconditionError, match="two entries"):
        await import_all(editor, replace(AUTISM, aliases=(FLAT_EARTH.id,)), validate_only=True)


async def test_a_dry_run_finds_an_id_that_is_merged_into_another_entry(editor) -> None:
    await import_all(editor, replace(AUTISM, aliases=("old",)))
    with pytest.raises(FailedPreconditionError, match="two entries"):
        await import_all(editor, replace(FLAT_EARTH, aliases=("old",)), validate_only=True)


async def test_a_dry_run_finds_two_rows_with_one_alias(editor) -> None:
    rows = (replace(entry, aliases=("old",)) for entry in (AUTISM, FLAT_EARTH))
    with pytest.raises(FailedPreconditionError, match="two entries"):
        await import_all(editor, *rows, validate_only=True)


async def test_a_dry_run_is_refused_to_a_caller_who_may_not_make_the_change(editor) -> None:
    await import_all(editor, AUTISM)
    caller.current.set(caller.Caller("editor", drafts_only=True))
    with pytest.raises(PermissionDeniedError):
        await import_all(editor, replace(AUTISM, correction="Mine."), validate_only=True)


def dated(rating: str, year: int | None) -> Entry:
    [check] = rated(rating).fact_checks
    return replace(rated(rating), fact_checks=(replace(check, date=year and date(year, 3, 1)),))


OLD, NEW = dated("False", 2020), dated("True", 2021)


@pytest.mark.parametrize(
    "files",
    [
        (OLD, NEW, OLD),
        (NEW, OLD),
        (NEW, rated("False")),
        (NEW, replace(OLD, state=ACTIVE, edited_fields=("state",))),
        (rated("False"), rated("True"), rated("False")),
        (OLD, rated("True"), OLD),
        (OLD, dated("True", 2020), OLD),
        (rated("False"), rated("Mixed"), rated("False")),
        (replace(OLD, fact_checks=OLD.fact_checks + NEW.fact_checks), OLD),
    ],
)
async def test_an_older_file_does_not_undo_a_later_rating(editor, files) -> None:
    for entry in files:
        done = await import_all(editor, entry)
    assert (await state(editor) is ACTIVE, done.unchanged) == (False, 1)
    assert "kept a later fact-check" in done.notes[0].message


async def test_a_still_later_rating_is_followed(editor) -> None:
    for entry in (OLD, NEW, dated("False", 2022)):
        await import_all(editor, entry)
    assert await state(editor) is ACTIVE


@pytest.mark.parametrize(
    ("old", "new", "expected"), [(OLD, NEW, RETIRED), (rated("False"), rated("True"), ACTIVE)]
)
async def test_overwrite_takes_a_rating_back_unless_the_dates_show_it_is_older(
    editor, old, new, expected
) -> None:
    for entry in (old, new, old):
        await import_all(editor, entry, overwrite=True)
    assert await state(editor) is expected


async def test_a_claim_that_no_model_reads_is_held_with_the_reason(editor) -> None:
    entry = await create(editor, Entry("harbour", "Ο δήμαρχος πούλησε το λιμάνι."))
    assert (entry.state, entry.caution) == (DRAFT, "no model reads its language (el)")
    with pytest.raises(FailedPreconditionError, match="Translate it"):
        await update(editor, Entry("harbour", state=ACTIVE))
