import asyncio
import sqlite3
import tempfile
from contextlib import closing
from dataclasses import replace
from datetime import date
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from claimsieve import caller, calls, limits
from claimsieve.errors import AbortedError, AlreadyExistsError, InvalidArgumentError, NotFoundError
from claimsieve.types import Bank, Entry, State
from claimsieve_retriever.bank.editor import BankEditor
from claimsieve_retriever.bank.store import BankStore
from support.samples import AUTISM, BANK, FLAT_EARTH, WHOLE_ENTRY


async def create(editor: BankEditor, entry: Entry, bank: str = "") -> Entry:
    return await editor.create_entry(calls.CreateEntryRequest(entry, bank))


async def update(editor: BankEditor, entry: Entry, *paths: str, bank: str = "") -> Entry:
    return await editor.update_entry(calls.UpdateEntryRequest(entry, calls.FieldMask(paths), bank))


async def import_all(editor: BankEditor, *entries: Entry) -> calls.ImportEntriesResponse:
    return await editor.import_entries(calls.ImportEntriesRequest(entries))


async def listed(editor: BankEditor) -> tuple[Entry, ...]:
    return (await editor.list_entries(calls.ListEntriesRequest())).entries


async def banks(editor: BankEditor) -> tuple[Bank, ...]:
    return (await editor.list_banks(calls.ListBanksRequest())).banks


async def test_a_whole_entry_is_there_after_a_restart(editor: BankEditor, tmp_path: Path) -> None:
    created = await create(editor, WHOLE_ENTRY)
    assert created == replace(WHOLE_ENTRY, revision=1, etag=created.etag)
    assert await listed(BankEditor(BankStore(tmp_path))) == (created,)


async def test_an_entry_is_stored_tidy_and_active(editor: BankEditor) -> None:
    entry = await create(
        editor, Entry(" a ", " Bats are blind. ", ("x y", " x y", ""), tags=("Bats", "bats"))
    )
    assert (entry.id, entry.claim, entry.variants, entry.tags) == (
        "a",
        "Bats are blind.",
        ("x y",),
        ("bats",),
    )
    assert entry.state is State.ACTIVE


async def test_a_claim_without_an_id_cannot_be_added_twice(editor: BankEditor) -> None:
    await create(editor, Entry(claim="Bats are blind."))
    with pytest.raises(AlreadyExistsError):
        await create(editor, Entry(claim="bats  are BLIND."))


async def test_a_claim_of_two_thousand_characters_is_accepted(editor: BankEditor) -> None:
    assert len((await create(editor, Entry(claim="é" * 2_000))).claim) == 2_000


@pytest.mark.parametrize(
    ("entry", "field"),
    [
        (Entry(claim="?!"), "entry.claim"),
        (replace(AUTISM, id="a\nb"), "entry.id"),
        (replace(AUTISM, variants=("x" * 2_001,)), "entry.variants"),
        (replace(AUTISM, correction="x" * (limits.CORRECTION_CHARS + 1)), "entry.correction"),
        (replace(AUTISM, tags=("x",) * (limits.TAGS + 1)), "entry.tags"),
        (replace(AUTISM, false_from=date(2021, 1, 2), false_until=date(2021, 1, 1)), "entry.false_until"),
    ],
)
async def test_an_invalid_entry_is_refused_by_field(editor: BankEditor, entry: Entry, field: str) -> None:
    with pytest.raises(InvalidArgumentError) as raised:
        await create(editor, entry)
    assert raised.value.field == field


async def test_an_update_without_a_mask_changes_what_it_sets(editor: BankEditor) -> None:
    await create(editor, AUTISM)
    updated = await update(editor, Entry(AUTISM.id, tags=("vaccines",)))
    assert (updated.tags, updated.claim, updated.correction) == (
        ("vaccines",),
        AUTISM.claim,
        AUTISM.correction,
    )


async def test_a_mask_clears_its_fields_and_spares_the_others(editor: BankEditor) -> None:
    await create(editor, AUTISM)
    updated = await update(editor, Entry(AUTISM.id, "Not named in the mask."), "correction")
    assert (updated.correction, updated.claim) == ("", AUTISM.claim)


async def test_a_star_mask_replaces_the_whole_entry(editor: BankEditor) -> None:
    await create(editor, WHOLE_ENTRY)
    bare = Entry(WHOLE_ENTRY.id, "Bats are blind.", state=State.ACTIVE)
    assert replace(await update(editor, bare, "*"), revision=0, etag="") == bare


async def test_a_mask_cannot_name_an_output_field(editor: BankEditor) -> None:
    await create(editor, AUTISM)
    with pytest.raises(InvalidArgumentError, match="update_mask"):
        await update(editor, AUTISM, "revision")


async def test_a_stale_etag_stops_a_removal(editor: BankEditor) -> None:
    first = await create(editor, AUTISM)
    await update(editor, Entry(AUTISM.id, correction="No."))
    with pytest.raises(AbortedError):
        await editor.delete_entry(calls.DeleteEntryRequest(AUTISM.id, etag=first.etag))


async def test_an_import_counts_what_it_did_in_one_revision(editor: BankEditor) -> None:
    await import_all(editor, AUTISM, FLAT_EARTH)
    done = await import_all(editor, AUTISM, replace(FLAT_EARTH, correction="It is round."), WHOLE_ENTRY)
    assert done == calls.ImportEntriesResponse(created=1, updated=1, unchanged=1, revision=2)


async def test_a_repeated_import_makes_no_revision(editor: BankEditor) -> None:
    await import_all(editor, *BANK)
    assert await import_all(editor, *BANK) == calls.ImportEntriesResponse(0, 0, len(BANK), revision=1)


async def test_an_import_does_not_revive_a_retired_entry(editor: BankEditor) -> None:
    await create(editor, replace(AUTISM, state=State.RETIRED))
    await import_all(editor, AUTISM)
    assert [entry.state for entry in await listed(editor)] == [State.RETIRED]


@pytest.mark.parametrize("bad", [Entry("empty"), replace(AUTISM, claim="The same id again.")])
async def test_one_bad_entry_stops_a_whole_import(editor: BankEditor, bad: Entry) -> None:
    with pytest.raises(InvalidArgumentError, match=r"entries\[1\]"):
        await import_all(editor, AUTISM, bad)
    assert await banks(editor) == ()


async def test_validate_only_counts_and_stores_nothing(editor: BankEditor) -> None:
    done = await editor.import_entries(calls.ImportEntriesRequest(BANK, validate_only=True))
    assert (done.created, await banks(editor)) == (len(BANK), ())


async def test_pages_cover_the_bank_once_in_order_of_id(editor: BankEditor) -> None:
    await import_all(editor, *BANK)
    pages = [await editor.list_entries(calls.ListEntriesRequest(page_size=2))]
    while token := pages[-1].next_page_token:
        pages.append(await editor.list_entries(calls.ListEntriesRequest(page_size=2, page_token=token)))
    assert [entry.id for page in pages for entry in page.entries] == sorted(entry.id for entry in BANK)
    assert {len(page.entries) for page in pages} == {2}


async def test_a_made_up_page_token_is_refused(editor: BankEditor) -> None:
    with pytest.raises(InvalidArgumentError, match="page_token"):
        await editor.list_entries(calls.ListEntriesRequest(page_token="page two"))


async def test_listing_an_unknown_bank_is_not_found(editor: BankEditor) -> None:
    with pytest.raises(NotFoundError, match="typo"):
        await editor.list_entries(calls.ListEntriesRequest("typo"))


async def test_named_banks_are_kept_apart(editor: BankEditor) -> None:
    await create(editor, AUTISM, "one")
    await create(editor, AUTISM, "two")
    await editor.delete_entry(calls.DeleteEntryRequest(AUTISM.id, "one"))
    assert await banks(editor) == (Bank("one", revision=2, entry_count=0), Bank("two", 1, 1))


async def test_writers_on_separate_connections_never_share_a_revision(tmp_path: Path) -> None:
    editors = [BankEditor(BankStore(tmp_path)) for _ in BANK]
    created = await asyncio.gather(*map(create, editors, BANK))
    assert sorted(entry.revision for entry in created) == list(range(1, len(BANK) + 1))


async def test_the_log_says_who_did_what(editor: BankEditor, tmp_path: Path) -> None:
    caller.current.set(caller.Caller("anna"))
    await create(editor, AUTISM)
    caller.current.set(caller.Caller("ben"))
    await editor.delete_entry(calls.DeleteEntryRequest(AUTISM.id))
    with closing(sqlite3.connect(tmp_path / "banks.sqlite")) as database:
        log = database.execute("SELECT revision, actor, action FROM revisions ORDER BY revision").fetchall()
    assert log == [(1, "anna", "create"), (2, "ben", "delete")]


steps = st.tuples(
    st.sampled_from(["create", "update", "delete", "import"]),
    st.sampled_from(["a", "b", "é"]),
    st.sampled_from([AUTISM.claim, FLAT_EARTH.claim]),
)


async def take_step(editor: BankEditor, claims: dict[str, str], action: str, entry: Entry) -> None:
    """Does it to the bank and to the dictionary. The bank must refuse just what makes no sense."""
    call = {
        "create": lambda: create(editor, entry),
        "update": lambda: update(editor, entry),
        "delete": lambda: editor.delete_entry(calls.DeleteEntryRequest(entry.id)),
        "import": lambda: import_all(editor, entry),
    }[action]
    if action != "import" and (entry.id in claims) == (action == "create"):
        with pytest.raises(AlreadyExistsError if action == "create" else NotFoundError):
            await call()
        return
    await call()
    claims[entry.id] = entry.claim
    if action == "delete":
        del claims[entry.id]


@settings(max_examples=30)
@given(st.lists(steps, min_size=4, max_size=15))
async def test_the_bank_and_its_log_behave_as_a_dictionary(steps: list[tuple[str, str, str]]) -> None:
    with tempfile.TemporaryDirectory() as home:
        store = BankStore(Path(home))
        editor = BankEditor(store)
        versions: list[dict[str, str]] = [{}]
        for action, entry_id, claim in steps:
            claims = dict(versions[-1])
            await take_step(editor, claims, action, Entry(entry_id, claim))
            if claims != versions[-1]:
                versions.append(claims)
            assert {entry.id: entry.claim for entry in await listed(editor)} == claims
        for revision, claims in enumerate(versions):
            delta = store.since("default", revision)
            caught_up = claims | {key: entry and entry.claim for key, entry in delta.entries.items()}
            assert {key: claim for key, claim in caught_up.items() if claim} == versions[-1]
            assert delta.revision == len(versions) - 1
