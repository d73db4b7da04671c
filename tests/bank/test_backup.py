import gzip
from pathlib import Path

import pytest

from claimsieve import calls
from claimsieve.errors import AlreadyExistsError, FailedPreconditionError, InvalidArgumentError
from claimsieve.types import Bank
from claimsieve_retriever.bank.backup import FORMAT_VERSION
from claimsieve_retriever.bank.editor import BankEditor
from support.banks import banks, create, get, history, import_all, listed
from support.samples import AUTISM, BANK, FLAT_EARTH, MOON, WHOLE_ENTRY

FORMATS = Path(__file__).parent / "formats"


@pytest.fixture
async def archive(editor) -> bytes:
    await import_all(editor, *BANK, WHOLE_ENTRY)
    await editor.merge_entries(calls.MergeEntriesRequest(MOON.id, (FLAT_EARTH.id,)))
    await create(editor, AUTISM, "other")
    return (await editor.back_up(calls.BackUpRequest())).archive


@pytest.fixture
def empty(new_store) -> BankEditor:
    return BankEditor(new_store("empty"))


async def test_a_restored_bank_has_the_same_entries_and_history(editor, archive, empty) -> None:
    await empty.restore(calls.RestoreRequest(archive))
    for read in (banks, listed, history):
        assert await read(empty) == await read(editor)
    assert (await get(empty, FLAT_EARTH.id)).id == MOON.id


async def test_a_stored_bank_is_replaced_only_on_request(editor, archive) -> None:
    await editor.delete_entry(calls.DeleteEntryRequest(AUTISM.id))
    with pytest.raises(AlreadyExistsError):
        await editor.restore(calls.RestoreRequest(archive))
    await editor.restore(calls.RestoreRequest(archive, replace=True))
    assert ((await get(editor, AUTISM.id)).revision, len(await history(editor))) == (1, 2)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:-5],
        lambda data: b"id,claim\n",
        lambda data: b"",
        lambda data: gzip.compress(b'{"claim": "An export is no backup."}\n'),
        lambda data: gzip.compress(gzip.decompress(data).replace(b'"claim"', b'"clam"')),
    ],
)
async def test_a_damaged_backup_changes_nothing(editor, archive, damage) -> None:
    before = await history(editor)
    with pytest.raises(InvalidArgumentError, match="not a whole backup"):
        await editor.restore(calls.RestoreRequest(damage(archive), replace=True))
    assert await history(editor) == before


async def test_a_backup_from_a_later_version_is_refused(editor) -> None:
    with pytest.raises(FailedPreconditionError, match="upgrade"):
        await editor.restore(
            calls.RestoreRequest(gzip.compress(b'{"format": "claimsieve-backup", "version": 99}'))
        )


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
async def test_every_released_format_restores(editor, version: int) -> None:
    await editor.restore(
        calls.RestoreRequest(gzip.compress((FORMATS / f"backup-{version}.jsonl").read_bytes()))
    )
    assert await banks(editor) == (Bank("default", 3, 1), Bank("local", 1, 1))
    entry = await editor.get_entry(calls.GetEntryRequest(WHOLE_ENTRY.id, "local"))
    assert (entry.fact_checks, entry.examples) == (WHOLE_ENTRY.fact_checks, WHOLE_ENTRY.examples)
