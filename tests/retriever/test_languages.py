"""Searching a bank of several languages, with the real embedders."""

import asyncio
from dataclasses import replace

import pytest

from claimsieve import calls
from claimsieve.models.embedder import Embedder
from claimsieve.types import Audience, Entry, Example, Query, Reason, State
from claimsieve_retriever import startup
from claimsieve_retriever.bank.editor import BankEditor
from claimsieve_retriever.bank.store import BankStore
from claimsieve_retriever.catalog import FixedBank
from claimsieve_retriever.follower import StoredBanks
from claimsieve_retriever.multilingual import Multilingual
from claimsieve_retriever.retriever import Retriever
from claimsieve_retriever.settings import RetrieverSettings
from support.banks import create, import_all
from support.fakes import soon
from support.samples import AUTISM, MOON, SPREADING

FLAT = Entry("flat", "La Tierra es plana.")
GARLIC = Entry("garlic", "Το σκόρδο θεραπεύει τον κορονοϊό.", ("Garlic cures the coronavirus.",))
AUTISM_ES = Query(
    "Las vacunas son la causa del autismo de los niños, y es algo que se oculta.", language="es"
)
FLAT_EN = Query("The Earth is flat and they hide it.")


@pytest.fixture(scope="module")
def multilingual(tmp_path_factory):
    return Multilingual(RetrieverSettings(home=tmp_path_factory.mktemp("multilingual")), wait=True)


@pytest.fixture
def over(embedder, vectors, multilingual):
    return lambda *entries: Retriever(embedder, FixedBank("test", entries, vectors), 100, multilingual)


def request(*queries, **options):
    return calls.RetrieveRequest(queries, **{"relevant_only": True, "audience": Audience.TRAFFIC} | options)


def first_ids(response):
    nearest = (max(r.matches, key=lambda found: found.relevance, default=None) for r in response.rankings)
    return [found and found.id for found in nearest]


async def test_english_posts_and_entries_never_load_the_multilingual_embedder(tmp_path):
    named = replace(MOON, variants=("Fiorello La Guardia Legend", "Ma Sacrée Toux!"))
    place = Entry("place", "Coronavirus in Sant'Egidio (Abruzzo, Italy).")
    draft = replace(FLAT, state=State.DRAFT)
    retriever = await startup.over_entries(
        RetrieverSettings(home=tmp_path), "test", (AUTISM, named, place, draft)
    )
    assert first_ids(await retriever.retrieve(request(Query(SPREADING)))) == [AUTISM.id]
    main, other = (await retriever.list_models(calls.ListModelsRequest())).models
    assert (main.device, other.device, "es" in other.languages) == ("cpu", "", True)


@pytest.mark.parametrize("given", [False, True])
async def test_posts_find_entries_in_any_language(over, given):
    entries = (AUTISM, MOON, FLAT)
    queries = (
        AUTISM_ES,
        FLAT_EN,
        Query("Die Erde ist eine flache Scheibe.", language="de"),
        Query(SPREADING),
    )
    retriever = over() if given else over(*entries)
    response = await retriever.retrieve(request(*queries, entries=entries if given else ()))
    assert first_ids(response) == [AUTISM.id, "flat", "flat", AUTISM.id]
    assert [model == response.model for model in response.query_models] == [False, True, False, True]


async def test_entries_in_other_languages_do_not_change_an_english_match(over):
    async def match(*others):
        [ranking] = (await over(AUTISM, MOON, *others).retrieve(request(Query(SPREADING)))).rankings
        return ranking.matches[0]

    assert await match(FLAT, GARLIC) == await match()


async def test_stop_words_give_an_entry_in_the_posts_language_no_lead(over):
    other = Entry("other", "Las tormentas son de la marina, y es algo que se paga con los impuestos.")
    found = (await over(AUTISM, MOON, other).retrieve(request(AUTISM_ES, relevant_only=False))).rankings[0]
    scores = {candidate.id: candidate.scores for candidate in found.matches}
    assert found.matches[0].id == AUTISM.id
    assert (scores["other"]["same_language"], scores[AUTISM.id]["same_language"]) == (1, 0)


async def test_stop_words_are_no_lexical_match(over):
    other = Entry("other", "Las tormentas son de la marina, y es algo que se paga con los impuestos.")
    rare_word = Query("Las tormentas de la semana", language="es")
    [with_rare] = (await over(AUTISM, other).retrieve(request(rare_word, relevant_only=False))).rankings
    only_stop_words = Query("Las de la y es que se con los", language="es")
    [with_none] = (await over(AUTISM, other).retrieve(request(only_stop_words, relevant_only=False))).rankings
    assert [max(c.scores["bm25"] for c in r.matches) > 0 for r in (with_rare, with_none)] == [True, False]


@pytest.mark.parametrize("entry", [GARLIC, Entry("garlic", "Garlic cures covid.", language="sw")])
async def test_an_entry_in_an_unsupported_language_is_never_a_candidate(over, entry):
    queries = Query("Garlic cures the coronavirus."), Query("El ajo cura el coronavirus.", language="es")
    response = await over(entry, MOON).retrieve(request(*queries, no_cutoff=True))
    assert (first_ids(response), response.bank.size) == ([MOON.id, MOON.id], 1)


async def test_a_marked_example_helps_a_post_in_another_language(over):
    entry = replace(MOON, examples=(Example("post", "Kubrick filmed all of it in a Hollywood studio."),))
    query = Query("Kubrick lo filmó todo en un estudio de Hollywood.", language="es")
    [ranking] = (await over(entry).retrieve(request(query))).rankings
    assert (ranking.matches[0].example_id, ranking.matches[0].example_language) == ("post", "en")


async def test_edits_are_live_in_both_indexes(embedder, vectors, multilingual, tmp_path):
    editor, banks = (
        BankEditor(BankStore(tmp_path)),
        StoredBanks(BankStore(tmp_path), vectors, allow_starter=False),
    )
    retriever, both = Retriever(embedder, banks, 100, multilingual), request(AUTISM_ES, FLAT_EN)
    await create(editor, MOON)
    await retriever.retrieve(both)
    await create(editor, AUTISM)
    await create(editor, FLAT)
    assert first_ids(await retriever.retrieve(both)) == [AUTISM.id, "flat"]
    await editor.delete_entry(calls.DeleteEntryRequest(AUTISM.id))
    assert AUTISM.id not in first_ids(await retriever.retrieve(both))


async def test_english_calls_and_edits_go_on_while_the_bank_is_embedded(tmp_path, monkeypatch):
    reached, release, embed = asyncio.Event(), asyncio.Event(), Embedder.embed

    async def held(self, texts):
        if "es" in self.model.recipe.manifest.languages:
            reached.set()
            await release.wait()
        return await embed(self, texts)

    monkeypatch.setattr(Embedder, "embed", held)
    settings = RetrieverSettings(home=tmp_path)
    retriever, editor = await startup.over_store(settings, allow_starter=False, wait_for_models=False)
    await import_all(editor, *[Entry(f"pier-{n}", f"Pier {n} was sold to a casino.") for n in range(130)])
    both = request(AUTISM_ES, Query(SPREADING))
    async with asyncio.timeout(900):
        while not reached.is_set():
            await retriever.retrieve(both)
            await asyncio.sleep(0.05)
    await soon(create(editor, AUTISM))
    during = await soon(retriever.retrieve(both))
    assert first_ids(during) == [None, AUTISM.id]
    assert [(caveat.position, caveat.reason) for caveat in during.caveats] == [(0, Reason.MODEL_LOADING)]
    release.set()
    async with asyncio.timeout(60):
        while (after := await retriever.retrieve(both)).caveats:
            await asyncio.sleep(0.05)
    assert (first_ids(after), after.bank.revision) == ([AUTISM.id] * 2, during.bank.revision)


@pytest.mark.parametrize(
    ("text", "crosses"), [(FLAT_EN.text, True), ("Happy birthday to my lovely sister!", False)]
)
async def test_an_english_post_meets_the_multilingual_embedder_only_near_a_foreign_entry(
    over, monkeypatch, text, crosses
):
    """After either embedder is trained again, `claimsieve train gate` must fit the bridge again."""
    texts, embed = [], Embedder.embed

    async def recorded(self, given):
        texts.extend(given if "es" in self.model.recipe.manifest.languages else ())
        return await embed(self, given)

    monkeypatch.setattr(Embedder, "embed", recorded)
    response = await over(AUTISM, FLAT).retrieve(request(Query(text)))
    assert (text in texts, first_ids(response) == ["flat"]) == (crosses, crosses)


async def test_an_english_post_finds_a_foreign_entry_through_its_example(over):
    post = "My sourdough finally rose, and it is the best loaf I have baked."
    entry = replace(FLAT, examples=(Example("post", post),))
    assert first_ids(await over(AUTISM, entry).retrieve(request(Query(post)))) == ["flat"]
