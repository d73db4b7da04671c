import unicodedata

import pytest

from claimsieve_lab.evaluation.disguises import KINDS, disguise

CLAIM = "Garlic cures influenza"
POST = "The garlic cures influenza, my neighbour swears, doctors hide https://example.org/garlic @garlic"


@pytest.mark.parametrize("kind", KINDS)
def test_hides_the_claims_words_and_leaves_the_rest(kind):
    disguised = disguise(POST, CLAIM, kind, 0)
    assert " garlic " not in disguised
    assert disguised.startswith("The ")
    assert disguised.endswith(" https://example.org/garlic @garlic")


@pytest.mark.parametrize("kind", KINDS)
def test_leaves_some_content_words(kind):
    assert any(word in disguise(POST, CLAIM, kind, 0) for word in ("neighbour", "swears", "doctors", "hide"))


def test_the_seed_fixes_the_disguise():
    first, again, other = (disguise(POST, CLAIM, "digits", seed) for seed in (0, 0, 1))
    assert first == again != other


@pytest.mark.parametrize("seed", range(20))
def test_styled_letters_are_the_same_letters(seed):
    assert unicodedata.normalize("NFKC", disguise(POST, CLAIM, "styled", seed)) == POST


def test_emoji_replace_only_the_words_that_name_one():
    assert disguise("Lemons cure influenza", "", "emoji", 0) == "🍋 cure influenza"
