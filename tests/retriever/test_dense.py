"""The approximate index that large banks get."""

import numpy as np
import pytest

from claimsieve.models.vectors import unit_rows
from claimsieve_retriever.index.dense import APPROXIMATE_FROM, DenseIndex

RANDOM = np.random.default_rng(0)
VECTORS = unit_rows(RANDOM.normal(size=(APPROXIMATE_FROM + 10, 64)).astype(np.float32))
QUERIES = unit_rows(RANDOM.normal(size=(40, 64)).astype(np.float32))


@pytest.fixture(scope="module")
def index():
    return DenseIndex.build(VECTORS[:-10]).extended(VECTORS[-10:])


def test_it_finds_nearly_all_of_exact_searchs_top_five(index):
    exact = np.argsort(-QUERIES @ VECTORS.T)[:, :5]
    found = index.nearest(QUERIES, 16, None)
    assert np.mean([np.isin(right, rows[:5]) for right, rows in zip(exact, found, strict=True)]) >= 0.95


def test_it_finds_a_row_added_since_it_was_built(index):
    assert index.nearest(VECTORS[-1:], 5, None)[0][0] == len(VECTORS) - 1


def test_it_returns_just_the_allowed_rows_when_they_are_few(index):
    allowed = np.zeros(len(VECTORS), bool)
    allowed[[3, 20_001, len(VECTORS) - 2]] = True
    assert {frozenset(rows) for rows in index.nearest(QUERIES, 16, allowed)} == {
        frozenset(np.flatnonzero(allowed))
    }


def test_each_query_of_a_batch_gets_the_nearest_of_its_own_rows():
    rows = VECTORS[:200]
    exact = DenseIndex.build(rows[:190]).extended(rows[190:])
    shared = [np.random.default_rng(0).random(len(rows)) < share for share in (1, 0.9, 0.3, 0.02, 0)]
    masks = shared * (len(QUERIES) // len(shared))
    expected = [
        [row for row in np.argsort(-rows @ query) if mask[row]][:8]
        for query, mask in zip(QUERIES, masks, strict=True)
    ]
    assert [found.tolist() for found in exact.nearest_each(QUERIES, 8, masks)] == expected
