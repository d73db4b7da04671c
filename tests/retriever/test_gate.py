"""The gate in front of the default embedder."""

import copy
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from claimsieve import calls
from claimsieve.errors import FailedPreconditionError
from claimsieve.models.embedder import Embedder
from claimsieve.models.gate import Gate
from claimsieve.types import Audience, Entry, Example, Query, State
from claimsieve_retriever.catalog import FixedBank
from claimsieve_retriever.claim_vectors import ClaimVectors
from claimsieve_retriever.index.bank_index import BankIndex
from claimsieve_retriever.retriever import Retriever
from support.samples import AUTISM, BANK, MOON, REFUTING, SPREADING

BREAD = "My sourdough finally rose, and it is the best loaf I have baked."
BREAD_CLAIM = Entry("bread", "Sourdough loaves rise best when they are baked twice.")


@pytest.fixture
def embedded(monkeypatch):
    """The texts that have been given to the embedder."""
    texts, embed = [], Embedder.embed
    monkeypatch.setattr(Embedder, "embed", lambda self, given: texts.extend(given) or embed(self, given))
    return texts


async def found(retriever, text, **options):
    request = calls.RetrieveRequest(
        (Query(text),), **{"relevant_only": True, "audience": Audience.TRAFFIC} | options
    )
    return [match.id for match in (await retriever.retrieve(request)).rankings[0].matches]


async def test_a_post_about_nothing_is_not_embedded(retriever_of, embedded):
    assert await found(retriever_of(BANK), BREAD) == []
    assert BREAD not in embedded


@pytest.mark.parametrize("options", [{"relevant_only": False}, {"no_cutoff": True}])
async def test_a_ranking_without_a_cutoff_has_no_gate(retriever_of, options):
    assert await found(retriever_of([MOON]), BREAD, **options) == [MOON.id]


async def test_an_embedder_without_a_gate_embeds_every_post_and_finds_the_same(
    embedder, retriever_of, embedded
):
    plain = copy.copy(embedder)
    plain.gate = None
    retriever, posts = (
        Retriever(plain, FixedBank("test", BANK, ClaimVectors(plain, None))),
        (SPREADING, REFUTING, BREAD),
    )
    answers = [await found(retriever, post) for post in posts]
    assert BREAD in embedded
    assert answers == [await found(retriever_of(BANK), post) for post in posts]


@pytest.mark.parametrize(
    ("entry", "post"),
    [
        (replace(MOON, variants=(BREAD_CLAIM.claim,)), BREAD),
        (
            replace(
                MOON, examples=(Example("post", "My sourdough rose at last, the best loaf I ever baked."),)
            ),
            BREAD,
        ),
        (
            Entry("new", "Zorblatt Quixley smuggled vrellium into Okhranistan."),
            "so quixley and the vrellium, wow",
        ),
        (
            AUTISM,
            "We drove to the lake on Sunday and had a picnic. The dog swam and ate half a pie. "
            "By the way, those shots are why kids get autism. Then we went home to watch football.",
        ),
    ],
    ids=["variant", "marked example", "unseen words", "one sentence of several"],
)
async def test_the_gate_passes_every_way_of_matching(retriever_of, entry, post):
    assert await found(retriever_of([entry]), post) == [entry.id]


async def test_the_gate_follows_edits(embedder, vectors):
    index, passed = BankIndex(), []
    for revision, change in enumerate([{MOON.id: MOON}, {"bread": BREAD_CLAIM}, {"bread": None}]):
        index = await index.edited(
            revision,
            "",
            {key: entry and replace(entry, state=State.ACTIVE) for key, entry in change.items()},
            vectors,
        )
        for snapshot in (index.active, index.active.compacted()):
            passed += snapshot.gate_index.passing(embedder.gate.read_posts([BREAD]), snapshot.alive)
    assert passed == [False, False, True, True, False, False]


async def test_a_bank_too_large_for_a_gate_index_admits_the_same_rows(embedder, vectors):
    index = await BankIndex().edited(1, "", {e.id: replace(e, state=State.ACTIVE) for e in BANK}, vectors)
    [post], rows = embedder.gate.read_posts([SPREADING]), np.flatnonzero(index.active.alive)
    admitted = index.active.gate_admits(post, rows).tolist()
    assert set(admitted) == {True, False}
    assert replace(index.active, gate_index=None).gate_admits(post, rows).tolist() == admitted


@settings(max_examples=30, deadline=None)
@given(st.lists(st.text(max_size=40), min_size=1, max_size=4))
def test_any_text_is_read_as_it_would_be_alone(embedder, texts):
    gate = embedder.gate
    for text, read in zip(texts, gate.read_posts(texts), strict=True):
        assert np.isfinite(read.vectors).all()
        np.testing.assert_array_equal(read.vectors, gate.read_posts([text])[0].vectors)


def test_a_damaged_gate_is_refused_by_name(embedder, tmp_path):
    (file := tmp_path / "gate.safetensors").write_bytes(embedder.gate.to_bytes()[:1_000])
    with pytest.raises(FailedPreconditionError, match="is not a gate"):
        Gate.from_file(file, embedder.model.encode)
