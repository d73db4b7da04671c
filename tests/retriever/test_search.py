import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta, timezone
from itertools import product
from typing import Any

import pytest

from claimsieve import calls
from claimsieve.models.embedder import Embedder
from claimsieve.types import Candidate, Entry, FactCheck, Query, RetrievalMethod, State
from claimsieve_retriever.places import MOST_ENTRIES
from claimsieve_retriever.retriever import Retriever
from support.samples import AUTISM, BANK, FLAT_EARTH, MOON, OFF_TOPIC, SPREADING

RetrieverOf = Callable[[Sequence[Entry]], Retriever]

WHO = ["The senate", "The central bank", "The army", "NATO", "The tax office", "The supreme court"]
WHO += ["The governor", "A drug company", "The ministry", "The United Nations", "An oil firm", "The police"]
DID = ["banned", "forged", "sold", "destroyed", "hid", "leaked", "stole", "censored", "seized", "altered"]
WHAT = ["postal ballots", "pension records", "nuclear secrets", "census data", "gold reserves", "passports"]
WHAT += ["medical files", "border maps", "spy satellites", "crime statistics"]
WHEN = ["in 2019", "before the election"]
GENERATED = [Entry(f"g{n}", " ".join(words) + ".") for n, words in enumerate(product(WHO, DID, WHAT, WHEN))]
EVERYDAY = (
    OFF_TOPIC,
    "My sourdough finally rose, and it is the best loaf I have baked.",
    "Happy birthday, Gran!",
)

every_method = pytest.mark.parametrize("method", RetrievalMethod)


@pytest.fixture(scope="module")
def of_size(retriever_of: RetrieverOf) -> dict[int, Retriever]:
    """Retrievers by the size of their bank. All but the empty one hold AUTISM."""
    entries = [AUTISM, *GENERATED]
    retrievers = {size: retriever_of(entries[:size]) for size in (0, 1, 2, 2_400)}
    for size, retriever in retrievers.items():
        assert asyncio.run(retriever.retrieve(calls.RetrieveRequest(()))).bank.size == size
    return retrievers


async def search(retriever: Retriever, query: str | Query, **options: Any) -> tuple[Candidate, ...]:
    queries = (Query(query) if isinstance(query, str) else query,)
    [ranking] = (await retriever.retrieve(calls.RetrieveRequest(queries, **options))).rankings
    return ranking.matches


async def found(retriever: Retriever, query: str | Query, **options: Any) -> list[str]:
    return [match.id for match in await search(retriever, query, **options)]


@every_method
@pytest.mark.parametrize("size", [0, 1, 2, 2_400])
async def test_a_post_about_nothing_in_the_bank_matches_nothing(
    of_size: dict[int, Retriever], size: int, method: RetrievalMethod
) -> None:
    for post in EVERYDAY:
        assert await found(of_size[size], post, method=method, relevant_only=True) == []


@every_method
@pytest.mark.parametrize("size", [1, 2, 2_400])
async def test_a_post_about_an_entry_finds_it_first(
    of_size: dict[int, Retriever], size: int, method: RetrievalMethod
) -> None:
    assert (await found(of_size[size], SPREADING, method=method, relevant_only=True))[0] == AUTISM.id


async def test_relevance_hardly_depends_on_the_size_of_the_bank(of_size: dict[int, Retriever]) -> None:
    alone, among_many = [(await search(of_size[size], SPREADING))[0].relevance for size in (1, 2_400)]
    assert alone == pytest.approx(among_many, abs=0.1)


@every_method
async def test_a_ranking_has_top_k_entries_best_first(
    of_size: dict[int, Retriever], method: RetrievalMethod
) -> None:
    levels = [match.relevance for match in await search(of_size[2_400], SPREADING, method=method, top_k=100)]
    assert len(levels) == 100
    assert levels == sorted(levels, reverse=True)
    assert 0 <= levels[-1] < levels[0] <= 1


@every_method
@pytest.mark.parametrize("text", ["", "...", "zzyzx"])
async def test_a_query_with_no_known_word_still_ranks_a_small_bank(
    of_size: dict[int, Retriever], text: str, method: RetrievalMethod
) -> None:
    matches = await search(of_size[2], text, method=method, top_k=10)
    assert [0 <= match.relevance <= 1 for match in matches] == [True, True]


async def test_a_paraphrase_needs_no_word_in_common(retriever_of: RetrieverOf) -> None:
    assert (await found(retriever_of(BANK), "Apollo astronauts never reached lunar soil"))[0] == MOON.id


async def test_a_match_on_a_variant_is_a_match_on_its_entry(retriever_of: RetrieverOf) -> None:
    best, *_ = await search(retriever_of(BANK), AUTISM.variants[0])
    assert (best.id, best.claim, best.wording) == (AUTISM.id, AUTISM.claim, AUTISM.variants[0])


@every_method
async def test_many_variants_count_once_and_crowd_out_nothing(
    retriever_of: RetrieverOf, method: RetrievalMethod
) -> None:
    wordy = replace(AUTISM, variants=tuple(f"Vaccines cause autism, study {n} shows." for n in range(100)))
    ids = await found(retriever_of([wordy, FLAT_EARTH, MOON]), SPREADING, method=method, top_k=3)
    assert sorted(ids) == [AUTISM.id, FLAT_EARTH.id, MOON.id]


@pytest.mark.parametrize(
    ("scope", "ids"),
    [
        ({"tags": ("SPACE",)}, {"flat-earth", "moon"}),
        ({"tags": ("history", "health")}, {"moon", "autism", "5g"}),
        ({"entry_ids": ("autism", "bats", "unknown")}, {"autism", "bats"}),
        ({"tags": ("space",), "entry_ids": ("moon", "bats")}, {"moon"}),
        ({"tags": ("unknown",)}, set()),
    ],
)
async def test_tags_and_ids_choose_the_entries(
    retriever_of: RetrieverOf, scope: dict[str, Any], ids: set[str]
) -> None:
    response = await retriever_of(BANK).retrieve(calls.RetrieveRequest((Query(SPREADING),), **scope))
    assert {match.id for match in response.rankings[0].matches} == ids
    assert response.bank.size == len(ids)


async def test_a_chosen_entry_is_ranked_however_many_are_nearer(of_size: dict[int, Retriever]) -> None:
    assert await found(of_size[2_400], GENERATED[0].claim, entry_ids=(AUTISM.id,)) == [AUTISM.id]


@pytest.mark.parametrize("state", [State.DRAFT, State.RETIRED])
async def test_only_active_entries_are_matched(retriever_of: RetrieverOf, state: State) -> None:
    assert await found(retriever_of([replace(AUTISM, state=state), MOON]), SPREADING) == [MOON.id]


async def test_each_post_meets_the_entries_of_its_own_day_in_utc(retriever_of: RetrieverOf) -> None:
    entry = replace(AUTISM, false_from=date(2020, 3, 1), false_until=date(2020, 3, 31))
    applies = {
        datetime(2020, 2, 29, 23, 59, tzinfo=UTC): False,
        datetime(2020, 3, 1, tzinfo=UTC): True,
        datetime(2020, 3, 31, 23, 59, tzinfo=UTC): True,
        datetime(2020, 4, 1, tzinfo=UTC): False,
        datetime(2020, 4, 1, 8, tzinfo=timezone(timedelta(hours=9))): True,
        None: False,
    }
    request = calls.RetrieveRequest(tuple(Query(SPREADING, time) for time in applies))
    rankings = (await retriever_of([entry]).retrieve(request)).rankings
    assert [bool(ranking.matches) for ranking in rankings] == list(applies.values())


async def test_a_post_with_no_time_is_from_today(retriever_of: RetrieverOf) -> None:
    entries = [replace(AUTISM, false_from=date(2020, 1, 1)), replace(MOON, false_from=date(9000, 1, 1))]
    assert await found(retriever_of(entries), SPREADING) == [AUTISM.id]


async def test_a_ranking_does_not_depend_on_the_other_queries(retriever_of: RetrieverOf) -> None:
    retriever = retriever_of(BANK)
    posts = [SPREADING, *EVERYDAY, *(entry.claim for entry in BANK)]
    together = await retriever.retrieve(calls.RetrieveRequest(tuple(map(Query, posts))))
    assert [ranking.matches for ranking in together.rankings] == [
        await search(retriever, post) for post in posts
    ]


async def test_a_nearer_entry_leaves_anothers_relevance_as_it_was(retriever_of: RetrieverOf) -> None:
    text = "The moon landing was staged, and vaccines are why so many kids have autism"
    [alone] = await search(retriever_of([AUTISM]), text, relevant_only=True)
    beside = await search(retriever_of([AUTISM, Entry("copy", text)]), text, relevant_only=True)
    assert [match.relevance for match in beside if match.id == AUTISM.id] == [alone.relevance]


async def test_near_copies_of_an_entry_do_not_hide_a_weaker_one(retriever_of: RetrieverOf) -> None:
    weaker = Entry("weaker", "Children get too many jabs at once.")
    copies = [Entry(f"copy-{n}", f"Fact {n}: {AUTISM.claim}") for n in range(10)]
    for bank in ([AUTISM, weaker], [AUTISM, weaker, *copies]):
        assert weaker.id in await found(retriever_of(bank), SPREADING, relevant_only=True, top_k=5)


async def test_the_entries_judged_for_one_text_are_bounded(of_size: dict[int, Retriever]) -> None:
    assert len(await found(of_size[2_400], GENERATED[0].claim, relevant_only=True)) == MOST_ENTRIES


async def test_many_entries_on_one_sentence_do_not_hide_the_other_sentences(
    retriever_of: RetrieverOf,
) -> None:
    first = "The central bank forged pension records and census data before the election."
    text = f"{first} Also, jabs give kids autism."
    assert AUTISM.id in await found(retriever_of([AUTISM, *GENERATED[:400]]), text, relevant_only=True)


@pytest.mark.parametrize(
    ("page", "options", "roles"),
    [
        ("a.example/story", {}, ["appearance"]),
        ("b.example/check", {}, ["fact_check"]),
        ("a.example/other", {}, []),
        ("a.example/story", {"entry_ids": (MOON.id,)}, []),
    ],
)
async def test_a_link_finds_the_entry_that_lists_its_page(
    retriever_of: RetrieverOf, page: str, options: dict[str, Any], roles: list[str]
) -> None:
    links = ("https://www.a.example/story/", "https://b.example/check")
    entry = replace(AUTISM, links=links, fact_checks=(FactCheck(url=links[1]),))
    matches = await search(retriever_of([entry, MOON]), Query("", page=page), relevant_only=True, **options)
    assert [match.page_role for match in matches] == roles


async def test_posts_of_different_days_are_embedded_together(retriever_of: RetrieverOf, monkeypatch) -> None:
    retriever = retriever_of([replace(AUTISM, false_from=date(2020, 3, 2)), MOON])
    await search(retriever, SPREADING)
    batches, embed = [], Embedder.embed
    monkeypatch.setattr(Embedder, "embed", lambda self, texts: batches.append(texts) or embed(self, texts))
    queries = tuple(Query(SPREADING, datetime(2020, 3, day, tzinfo=UTC)) for day in (1, 2))
    rankings = (await retriever.retrieve(calls.RetrieveRequest(queries))).rankings
    assert ([len(ranking.matches) for ranking in rankings], len(batches)) == ([1, 2], 1)
