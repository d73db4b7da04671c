import zlib
from collections.abc import Collection

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from claimsieve.models.runtime import Floats
from claimsieve.text import terms
from claimsieve.types import Entry
from claimsieve_retriever.index.snapshot import Snapshot, wordings_of

WORDS = ["bats", "moon", "blind", "flat", "earth", "is"]
QUERY = "the moon is flat and bats are blind bats"

wordings = st.lists(st.sampled_from(WORDS), min_size=1, max_size=4).map(" ".join)
entries = st.builds(
    Entry,
    claim=wordings,
    variants=st.lists(wordings, max_size=2).map(tuple),
    tags=st.sampled_from([(), ("chosen",)]),
)
Changes = dict[str, Entry | None]
histories = st.lists(st.dictionaries(st.sampled_from("abcd"), entries | st.none()), min_size=1, max_size=6)


def vector(text: str) -> Floats:
    return np.random.default_rng(zlib.crc32(text.encode())).normal(size=8).astype(np.float32)


def edited(snapshot: Snapshot, changes: Changes) -> Snapshot:
    added = wordings_of(
        [Entry(key, entry.claim, entry.variants, tags=entry.tags) for key, entry in changes.items() if entry]
    )
    vectors = np.array([vector(wording.cleaned) for wording in added], np.float32)
    return snapshot.edited(changes, added, vectors)


def answers(snapshot: Snapshot, tags: Collection[str] = ()) -> list[tuple[str, str, float, float, float]]:
    """All that a search can learn: each wording that it can reach, with its three scores."""
    allowed = snapshot.select(tags, ())
    if not allowed.any():
        return []
    rows = np.sort(snapshot.dense.nearest(vector(QUERY)[None], len(allowed), allowed)[0])
    scores = (
        snapshot.lexical.bm25(terms(QUERY))[rows],
        snapshot.lexical.tfidf(terms(QUERY))[rows],
        snapshot.dense.vectors(rows) @ vector(QUERY),
    )
    found = (snapshot.wordings[row] for row in rows)
    return sorted((one.entry.id, one.original, *values) for one, *values in zip(found, *scores, strict=True))


def assert_alike(one: Snapshot, other: Snapshot) -> None:
    assert one.count_entries(one.alive) == other.count_entries(other.alive)
    for tags in ((), ("chosen",)):
        ours, theirs = answers(one, tags), answers(other, tags)
        assert [row[:2] for row in ours] == [row[:2] for row in theirs]
        np.testing.assert_allclose([row[2:] for row in ours], [row[2:] for row in theirs], atol=1e-5)


@settings(max_examples=60)
@given(histories)
def test_an_edited_snapshot_equals_one_built_afresh(history: list[Changes]) -> None:
    snapshot, bank = Snapshot(), {}
    for changes in history:
        snapshot, bank = edited(snapshot, changes), bank | changes
        assert_alike(snapshot, edited(Snapshot(), bank))


@settings(max_examples=40)
@given(histories)
def test_compacting_drops_dead_rows_and_changes_no_answer(history: list[Changes]) -> None:
    snapshot = edited(Snapshot(), {"a": Entry(claim="bats")})
    for changes in history:
        snapshot = edited(snapshot, changes)
    compacted = snapshot.compacted()
    assert compacted.alive.all()
    assert_alike(compacted, snapshot)


@settings(max_examples=40)
@given(histories)
def test_an_edit_does_not_disturb_the_snapshots_before_it(history: list[Changes]) -> None:
    snapshot, seen = Snapshot(), []
    for changes in history:
        snapshot = edited(snapshot, changes)
        seen.append((snapshot, answers(snapshot)))
    assert [answers(old) for old, _ in seen] == [before for _, before in seen]
