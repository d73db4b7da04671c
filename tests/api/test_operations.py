"""What shadow, previews, thresholds and marks do to verdicts."""

from collections.abc import AsyncIterator
from dataclasses import replace

import pytest

from claimsieve import AsyncClient, Post, Verdict, calls
from claimsieve.types import Entry, Example, Relation, State
from support.banks import import_all
from support.fakes import soon
from support.processes import Cluster
from support.samples import AUTISM, BANK, FLAT_EARTH, MOON, PARAGRAPHS, REFUTING, SPREADING

CODED = "Whatever Brightco dumped last spring is why all the kids on our street are sick"
WATER = Entry("water", "The town's tap water was poisoned.")
QUOTED = "Vaccines cause autism, my uncle told the whole family at dinner last night."


@pytest.fixture
async def gateway(cluster: Cluster) -> AsyncIterator[AsyncClient]:
    async with AsyncClient(cluster.gateway.address) as client:
        yield client


@pytest.fixture
def verdict_with(gateway: AsyncClient, bank_name: str):
    async def verdict_with(entries, post, **options) -> calls.ClassifyResponse:
        await import_all(gateway.bank, *entries, bank=bank_name)
        return await gateway.classify(post, bank=bank_name, **options)

    return verdict_with


async def test_a_shadow_entry_is_reported_and_changes_no_verdict(verdict_with) -> None:
    response = await verdict_with([FLAT_EARTH, replace(AUTISM, state=State.SHADOW)], SPREADING)
    assert (response.verdict, response.score, response.matches) == (Verdict.NO_MATCH, 0, ())
    assert [(match.id, match.stance) for match in response.shadow_matches] == [(AUTISM.id, "agree")]


async def test_many_nearer_shadow_entries_leave_an_active_match_as_it_was(verdict_with) -> None:
    before = await verdict_with([AUTISM], SPREADING)
    after = await verdict_with([Entry(str(n), SPREADING, state=State.SHADOW) for n in range(20)], SPREADING)
    assert (after.matches, after.score, len(after.shadow_matches)) == (before.matches, before.score, 5)


async def test_a_draft_is_seen_only_in_a_preview(verdict_with) -> None:
    entries = [FLAT_EARTH, replace(AUTISM, state=State.DRAFT)]
    live, preview = (
        await verdict_with(entries, SPREADING),
        await verdict_with(entries, SPREADING, preview=True),
    )
    assert (live.verdict, live.shadow_matches, preview.verdict) == (Verdict.NO_MATCH, (), Verdict.SPREADS)


async def test_an_entrys_own_threshold_holds_against_a_laxer_request(verdict_with) -> None:
    response = await verdict_with([replace(AUTISM, threshold=1.0)], SPREADING, operating_point="sensitive")
    assert (response.verdict, response.threshold) == (Verdict.DISCUSSES, 1.0)


async def test_a_stricter_request_holds_against_an_entrys_own_threshold(verdict_with) -> None:
    response = await verdict_with([replace(AUTISM, threshold=0.1)], SPREADING, threshold=1.0)
    assert response.verdict is Verdict.DISCUSSES


async def test_a_merged_id_selects_its_entry(verdict_with) -> None:
    response = await verdict_with([replace(AUTISM, aliases=("old",))], SPREADING, entry_ids=("old",))
    assert response.matches[0].id == AUTISM.id


@pytest.mark.parametrize(
    ("post", "matched"),
    [
        (QUOTED, False),
        (f"RT @someone: {QUOTED.upper()} lol https://example.org/x", False),
        (QUOTED.replace("uncle", "aunt"), False),
        (SPREADING, True),
        (AUTISM.claim, True),
    ],
)
async def test_only_close_copies_of_a_wrong_match_stop_matching(
    verdict_with, post: str, matched: bool
) -> None:
    response = await verdict_with([replace(AUTISM, counter_examples=(Example("p", QUOTED),))], post)
    assert bool(response.matches) is matched


async def test_marking_a_debunk_wrong_does_not_shelter_the_myth(verdict_with) -> None:
    entry = replace(AUTISM, counter_examples=(Example("p", "I am sure that vaccines do not cause autism"),))
    assert (await verdict_with([entry], "I am sure that vaccines do cause autism")).verdict is Verdict.SPREADS


async def test_a_long_wrong_match_shelters_its_copies_and_not_its_quote(verdict_with) -> None:
    article = "\n\n".join(
        [*PARAGRAPHS[:4], SPREADING + " It is high time that somebody said so.", *PARAGRAPHS[4:]]
    )
    entry = replace(AUTISM, counter_examples=(Example("p", article),))
    assert (await verdict_with([entry], Post(article + " Share this!"))).matches == ()
    assert (await verdict_with([entry], SPREADING)).verdict is Verdict.SPREADS


async def test_an_example_finds_posts_like_it_and_its_text_stays_inside(
    verdict_with, gateway, bank_name
) -> None:
    like = "The kids on our street are all sick from what Brightco dumped last spring"
    assert (await verdict_with([WATER], like)).verdict is not Verdict.SPREADS
    response = await verdict_with([replace(WATER, examples=(Example("p", CODED),))], like)
    assert (response.verdict, response.matches[0].example_id) == (Verdict.SPREADS, "p")
    assert CODED not in repr((response, await gateway.rank([like], bank=bank_name)))


async def test_an_example_does_not_accuse_those_who_deny_it(verdict_with) -> None:
    entries = [
        replace(WATER, examples=(Example("p", CODED),)),
        replace(AUTISM, examples=(Example("q", SPREADING),)),
    ]
    for post in ("No, the kids are not sick from anything Brightco dumped last spring", REFUTING):
        assert (await verdict_with(entries, post)).verdict is Verdict.REFUTES


async def test_a_purged_example_finds_nothing_more(verdict_with, gateway, bank_name) -> None:
    assert (
        await verdict_with([replace(WATER, examples=(Example("p", CODED),))], CODED)
    ).verdict is Verdict.SPREADS
    await gateway.bank.purge_posts(calls.PurgePostsRequest(("p",), bank_name))
    assert (await gateway.classify(CODED, bank=bank_name)).verdict is not Verdict.SPREADS


@pytest.mark.parametrize(
    ("claim", "overlaps"),
    [
        ("Autism is caused by vaccination.", [(AUTISM.id, Relation.DUPLICATE)]),
        ("Vaccines do not cause autism.", [(AUTISM.id, Relation.CONTRADICTION)]),
        ("Vaccines contain microchips.", []),
    ],
)
async def test_a_claim_is_compared_with_drafts_too(gateway, bank_name, claim: str, overlaps: list) -> None:
    await import_all(gateway.bank, replace(AUTISM, state=State.DRAFT), *BANK[1:], bank=bank_name)
    assert [
        (found.id, found.relation) for found in await gateway.check_claims([claim], bank_name)
    ] == overlaps


async def test_a_watch_passes_through_the_gateway(gateway: AsyncClient, bank_name: str) -> None:
    await import_all(gateway.bank, MOON, bank=bank_name)
    watch = gateway.bank.watch_bank(calls.WatchBankRequest(bank_name, 0))
    await soon(anext(watch))
    await gateway.bank.delete_entry(calls.DeleteEntryRequest(MOON.id, bank_name))
    [change] = (await soon(anext(watch))).changes
    assert (change.before.claim, change.after) == (MOON.claim, None)
    await watch.aclose()
