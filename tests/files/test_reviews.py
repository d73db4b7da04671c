import json
from dataclasses import replace
from datetime import date
from pathlib import Path

import pytest

from claimsieve.bank_rules import checked
from claimsieve.errors import InvalidArgumentError
from claimsieve.types import Entry, FactCheck
from claimsieve_retriever.bank.files import load_entries

CLAIM, URL = "Fish & chips cure gout.", "https://example.org/gout?a=1&copy=2"
REVIEW = {
    "@context": "https://schema.org",
    "@type": "ClaimReview",
    "url": URL,
    "datePublished": "2024-03-05T10:00:00Z",
    "author": {"@type": "Organization", "name": "Town Checks"},
    "claimReviewed": "Fish &amp; chips cure gout.",
    "reviewRating": {"@type": "Rating", "ratingValue": 1, "alternateName": "False"},
    "sdLicense": "CC0",
}
CHECK = FactCheck("Town Checks", URL, CLAIM, "False", date(2024, 3, 5), licence="CC0")
GOOGLE = {
    "publisher": {"name": "Town Checks"},
    "url": URL,
    "reviewDate": "2024-03-05",
    "textualRating": "False",
}
UNLICENSED = {key: value for key, value in REVIEW.items() if key != "sdLicense"}
SCRIPT = f'<script type="application/ld+json">{json.dumps(REVIEW)}</script>'


@pytest.fixture
def load(tmp_path: Path):
    def load(content: object, name: str = "checks.json") -> list[Entry]:
        (tmp_path / name).write_text(
            content if isinstance(content, str) else json.dumps(content, indent=1), "utf-8"
        )
        return load_entries(tmp_path / name)

    return load


@pytest.mark.parametrize(
    "content",
    [
        REVIEW,
        [REVIEW],
        "\ufeff" + json.dumps(REVIEW) + "\n" + json.dumps(REVIEW),
        {
            "@graph": [
                {"@type": "WebPage"},
                REVIEW | {"author": {"@id": "#us"}},
                {"@id": "#us", "name": "Town Checks"},
            ]
        },
        {"@type": "DataFeed", "license": "CC0", "dataFeedElement": [{"item": None}, {"item": [UNLICENSED]}]},
        SCRIPT,
        f'<!DOCTYPE html><script>a = {{</script><script type="application/ld+json">{{</script>{SCRIPT}',
    ],
    ids=["single", "list", "lines", "graph", "feed", "script", "page"],
)
def test_claimreview_is_read_in_every_wrapping(load, content: object) -> None:
    [entry] = load(content)
    assert (entry.claim, entry.fact_checks, entry.state) == (CLAIM, (CHECK,), None)


def test_a_google_response_is_read(load) -> None:
    [entry] = load({"claims": [{"text": CLAIM, "claimReview": [GOOGLE]}], "nextPageToken": "x"})
    assert (entry.claim, entry.fact_checks) == (CLAIM, (replace(CHECK, licence=""),))


def test_two_reviews_of_one_claim_make_one_entry(load) -> None:
    [entry] = load([REVIEW, REVIEW | {"url": "https://example.org/2"}])
    assert len(entry.fact_checks) == 2


@pytest.mark.parametrize(("rating", "read"), [(None, "unrated"), ({"ratingValue": 1, "bestRating": 5}, "1")])
def test_a_review_with_no_worded_rating_is_not_taken_for_false(load, rating: object, read: str) -> None:
    assert load(REVIEW | {"reviewRating": rating})[0].fact_checks[0].rating == read


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("<html><p>Nothing here</p></html>", "no ClaimReview"),
        (json.dumps([REVIEW, REVIEW])[:-30], "not valid JSON"),
        (SCRIPT + SCRIPT[:-30], "not valid JSON"),
        ([REVIEW | {"claimReviewed": " "}], "line 1: has no claim"),
    ],
)
def test_a_broken_file_is_refused_with_its_cause(load, content: object, cause: str) -> None:
    with pytest.raises(InvalidArgumentError, match=cause):
        load(content)


@pytest.mark.parametrize("column", ["Rating", "verdict", "label", "claim_label"])
def test_a_spreadsheets_ratings_are_read_and_a_blank_is_unrated(load, column: str) -> None:
    entries = load(f"claim,{column},source\nOne thing.,FALSE,{URL}\nAnother.,,Town Checks\n", "bank.csv")
    assert [entry.fact_checks for entry in entries] == [
        (FactCheck("", URL, "One thing.", "False"),),
        (FactCheck("Town Checks", "", "Another.", "unrated"),),
    ]


@pytest.mark.parametrize("cells", [("1", "0"), ("SUPPORTS", "REFUTES")])
def test_labels_that_may_mean_true_are_ratings(load, cells: tuple[str, str]) -> None:
    entries = load("claim,label\nOne thing.,{}\nAnother.,{}\n".format(*cells), "bank.csv")
    assert tuple(entry.fact_checks[0].rating for entry in entries) == cells


def test_a_label_column_of_topics_is_no_rating(load) -> None:
    assert load("claim,label\nOne thing.,health\n", "bank.csv")[0].fact_checks == ()


@pytest.mark.parametrize("cell", ["0.85", "0,85", "85%", "85,00 %"])
def test_a_threshold_is_read_as_spreadsheets_show_it(load, cell: str) -> None:
    assert load(f"claim;threshold\nOne thing.;{cell}\n", "bank.csv")[0].threshold == 0.85


PAGE, COPY = "https://rumour.example/a?x=1&copy=2", "https://mirror.example/b"


@pytest.mark.parametrize(
    "item",
    [
        {"firstAppearance": PAGE, "appearance": COPY},
        {"firstAppearance": {"url": PAGE}, "appearance": [{"url": PAGE}, {"@id": COPY}]},
        [{"appearance": [{"url": [PAGE, COPY]}, "Seen on television", {"name": "No address"}, None, URL]}],
        {"@id": "#claim"},
    ],
)
def test_the_pages_on_which_a_claim_appeared_become_its_links(load, item) -> None:
    apart = [{"@id": "#claim", "appearance": [{"@id": "#page"}, COPY]}, {"@id": "#page", "url": PAGE}]
    [entry] = load({"@graph": [REVIEW | {"itemReviewed": item}, *apart]})
    assert checked(entry).links == (PAGE, COPY)


def test_two_reviews_of_a_claim_pool_their_links(load) -> None:
    [entry] = load(
        [
            REVIEW | {"url": f"{URL}/{tag}", "inLanguage": tag, "itemReviewed": {"appearance": page}}
            for tag, page in (("en", PAGE), ("en-GB", COPY))
        ]
    )
    assert (entry.language, entry.links) == ("en", (PAGE, COPY))


@pytest.mark.parametrize(
    ("record", "language"),
    [
        (REVIEW | {"inLanguage": "pt_br"}, "pt-BR"),
        (REVIEW | {"inLanguage": "en", "itemReviewed": {"inLanguage": {"alternateName": "es"}}}, "es"),
        (REVIEW | {"inLanguage": "en", "claimReviewed": {"@value": CLAIM, "@language": "fr"}}, "fr"),
        (REVIEW | {"inLanguage": "English"}, ""),
        ({"text": CLAIM, "claimReview": [GOOGLE | {"languageCode": "de"}]}, "de"),
        ({"text": CLAIM, "claimReview": [GOOGLE | {"languageCode": tag} for tag in ("de", "en")]}, ""),
    ],
)
def test_a_claims_language_is_taken_where_the_record_gives_it(load, record, language) -> None:
    assert load(record)[0].language == language
