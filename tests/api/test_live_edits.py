"""An edit is used by the next Classify, wherever it was made."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import replace

import pytest

from claimsieve import AsyncClient, Client, Verdict, calls
from claimsieve.errors import AbortedError
from claimsieve.types import Entry, State
from support.processes import Cli, Cluster, Served
from support.samples import AUTISM, FLAT_EARTH, MOON, SPREADING, WHOLE_ENTRY


@pytest.fixture(params=["one process", "three processes"])
async def gateway(
    request: pytest.FixtureRequest, server: Served, cluster: Cluster, bank_name: str
) -> AsyncIterator[AsyncClient]:
    """A client of a server that has already answered from `bank_name`, which holds one entry."""
    async with AsyncClient((server if request.param == "one process" else cluster.gateway).address) as client:
        await client.bank.create_entry(calls.CreateEntryRequest(FLAT_EARTH, bank_name))
        await client.classify_batch([SPREADING, FLAT_EARTH.claim], bank=bank_name)
        yield client


async def test_a_new_entry_is_matched_at_once(gateway: AsyncClient, bank_name: str) -> None:
    await gateway.bank.create_entry(calls.CreateEntryRequest(AUTISM, bank_name))
    response = await gateway.classify(SPREADING, bank=bank_name)
    assert (response.verdict, response.bank.revision, response.matches[0].revision) == (Verdict.SPREADS, 2, 2)


async def test_a_reworded_entry_is_matched_by_its_new_wording_only(
    gateway: AsyncClient, bank_name: str
) -> None:
    await gateway.bank.update_entry(
        calls.UpdateEntryRequest(Entry(FLAT_EARTH.id, AUTISM.claim), bank=bank_name)
    )
    new, old = await gateway.classify_batch([SPREADING, FLAT_EARTH.claim], bank=bank_name)
    assert (new.response.verdict, old.response.verdict) == (Verdict.SPREADS, Verdict.NO_MATCH)


async def test_a_retired_entry_is_no_longer_matched(gateway: AsyncClient, bank_name: str) -> None:
    change = Entry(FLAT_EARTH.id, state=State.RETIRED)
    await gateway.bank.update_entry(calls.UpdateEntryRequest(change, bank=bank_name))
    assert (await gateway.classify(FLAT_EARTH.claim, bank=bank_name)).matches == ()


async def test_a_removed_entry_is_no_longer_matched(gateway: AsyncClient, bank_name: str) -> None:
    await gateway.bank.delete_entry(calls.DeleteEntryRequest(FLAT_EARTH.id, bank_name))
    assert (await gateway.classify(FLAT_EARTH.claim, bank=bank_name)).matches == ()


async def test_a_whole_entry_comes_back_as_it_was_sent(gateway: AsyncClient, bank_name: str) -> None:
    await gateway.bank.import_entries(calls.ImportEntriesRequest((WHOLE_ENTRY,), bank_name))
    stored = await gateway.bank.get_entry(calls.GetEntryRequest(WHOLE_ENTRY.id, bank_name))
    assert replace(stored, revision=0, etag="") == WHOLE_ENTRY


async def test_of_two_edits_from_one_reading_only_one_wins(gateway: AsyncClient, bank_name: str) -> None:
    read = await gateway.bank.get_entry(calls.GetEntryRequest(FLAT_EARTH.id, bank_name))
    edits = [calls.UpdateEntryRequest(replace(read, correction=text), bank=bank_name) for text in "AB"]
    outcomes = await asyncio.gather(*map(gateway.bank.update_entry, edits), return_exceptions=True)
    assert {type(outcome) for outcome in outcomes} == {Entry, AbortedError}


async def test_each_of_many_writers_sees_its_own_edit(gateway: AsyncClient, bank_name: str) -> None:
    async def add_and_find(number: int) -> list[str]:
        entry = Entry(str(number), f"{MOON.claim} So says witness {number}.")
        await gateway.bank.create_entry(calls.CreateEntryRequest(entry, bank_name))
        [ranking] = await gateway.rank([MOON.claim], bank=bank_name, entry_ids=(entry.id,))
        return [match.id for match in ranking.matches]

    assert await asyncio.gather(*map(add_and_find, range(12))) == [[str(number)] for number in range(12)]


def test_an_edit_by_another_process_is_seen_at_once(server: Served, client: Client, bank_name: str) -> None:
    other = Cli(server.home)
    other("bank", "add", FLAT_EARTH.claim, "--bank-name", bank_name)
    assert client.classify(SPREADING, bank=bank_name).verdict is Verdict.NO_MATCH
    other("bank", "add", AUTISM.claim, "--bank-name", bank_name)
    assert client.classify(SPREADING, bank=bank_name).verdict is Verdict.SPREADS
