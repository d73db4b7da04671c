from concurrent.futures import ThreadPoolExecutor

import pytest

from claimsieve.text import terms


def test_words_are_lowered_and_stemmed_and_none_is_dropped() -> None:
    assert terms("The Vaccines are not killing!") == ["the", "vaccin", "are", "not", "kill"]


@pytest.mark.parametrize("spelling", ["COVID-19", "covid19", "Covid 19", "covid_19"])
def test_letters_and_digits_part_however_they_are_joined(spelling: str) -> None:
    assert terms(spelling) == ["covid", "19"]


def test_numbers_lose_their_commas_and_keep_their_decimals() -> None:
    assert terms("1,000,000 or 2.5 or 1,2") == ["1000000", "or", "2.5", "or", "1", "2"]


def test_accents_are_folded() -> None:
    assert terms("Café México") == terms("cafe mexico")


def test_apostrophes_do_not_matter() -> None:
    assert terms("Pfizer’s don't") == terms("Pfizer dont")


def test_threads_get_the_same_terms() -> None:
    texts = [f"running{number} vaccines" for number in range(500)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(terms, texts)) == [["run", str(number), "vaccin"] for number in range(500)]
