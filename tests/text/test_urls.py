import pytest
from hypothesis import given
from hypothesis import strategies as st

from claimsieve.text import PASSAGE_CHARS, canonical_url, cleaned_pair, find_urls, link_text, read_link
from claimsieve.types import Link, Pair


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("https://www.A.example/story/?utm_source=x&fbclid=1#top", "http://a.example/story"),
        ("m.a.example/caf%C3%A9/amp/", "https://a.example/café"),
        ("https://a.example/p?b=2&a=1", "https://a.example/p?a=1&b=2"),
        ("https://youtu.be/aB3?si=x", "https://www.youtube.com/watch?v=aB3&t=10"),
        ("https://x.com/anna/status/12?s=20", "https://mobile.twitter.com/i/web/status/12"),
        ("https://web.archive.org/web/20260101/https://a.example/story", "a.example/story"),
    ],
)
def test_spellings_of_one_page_are_the_same(one, other):
    assert canonical_url(one) == canonical_url(other) != ""


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("https://a.example/story.php?id=1", "https://a.example/story.php?id=2"),
        ("https://youtu.be/aB3", "https://youtu.be/ab3"),
        ("https://a.example/story", "https://b.example/story"),
    ],
)
def test_different_pages_stay_apart(one, other):
    assert canonical_url(one) != canonical_url(other)


@pytest.mark.parametrize("url", ["https://www.facebook.com/?ref=x", "", "n/a", "https://[broken/x"])
def test_a_home_page_or_a_non_url_names_no_page(url):
    assert canonical_url(url) == ""


@pytest.mark.parametrize(
    ("url", "text"),
    [
        ("https://www.a.example/2026/05/bats-are-blind-88211.html?x=1", "a.example: bats are blind"),
        ("https://a.example/fact-check/5g_kills_birds/index.html", "a.example: fact check 5g kills birds"),
        ("https://t.co/aB3dE5fG7h", ""),
        ("https://a.example/anna/status/1234567890", ""),
        ("https://a.example/bd3c2864-e255-11ea-b69b-64f7b0477ed4", ""),
    ],
)
def test_a_path_is_read_only_if_it_spells_a_headline(url, text):
    assert link_text(Link(url)) == text


def test_cleaning_a_pair_moves_its_links_words_aside():
    pair = cleaned_pair(Pair("Knew it https://a.example/bats-are-blind", "Bats are blind."))
    assert (pair.post, pair.link_text) == ("Knew it", "a.example: bats are blind")


@given(st.text(), st.sampled_from(["", "https://", "https://a.example/"]), st.text())
def test_any_link_can_be_read(rest, start, title):
    assert len(read_link(Link(start + rest, title)).words) <= PASSAGE_CHARS
    assert "#" not in canonical_url(start + rest.replace("%", ""))
    assert all(0 <= begin < end <= len(start + rest) for begin, end, _ in find_urls(start + rest))
