import pytest

from claimsieve_retriever.bank.files import STARTER, load_entries
from claimsieve_retriever.bank.ratings import Rating, read_rating
from claimsieve_retriever.bank.wording import unfit_form

RATINGS = {
    Rating.FALSE: [
        "FALSE",
        "Pants on Fire!",
        "pants-fire",
        "Not true",
        "False. It was filmed in 2015.",
        "This is incorrect.",
    ],
    Rating.TRUE: ["True", "Mostly True", "Correct.", "True - but see below"],
    Rating.UNCLEAR: [
        "Half True",
        "Mostly false",
        "Partly false",
        "Not false",
        "False?",
        "True/False",
        "Satire",
        "1",
        "False: the date. True: the rest",
        "False headline",
    ],
}
FORMS = {
    "a question": ["Did the mayor resign?", "“Is the water safe?”", "Does garlic cure flu"],
    "a correction": [
        "No, the mayor has not resigned.",
        "Fact check: the mayor is alive",
        "There is no evidence that garlic cures flu.",
        "A post falsely claims that the mayor died.",
    ],
    "a report": [
        "A video shows the mayor fleeing.",
        "Viral Facebook posts claim that the mayor died.",
        "Says the mayor raised taxes.",
        "Photo of the mayor in handcuffs",
    ],
    "": [
        "Masks do not work.",
        "Climate change is a hoax.",
        "Will Smith has died.",
        "No plane hit the Pentagon.",
        "Video games cause violence.",
        "The Pope said that he backs the mayor.",
        "Fake ballots swung the election.",
    ],
}


@pytest.mark.parametrize(
    ("text", "rating"), [(text, key) for key, texts in RATINGS.items() for text in texts]
)
def test_a_rating_is_read(text: str, rating: Rating) -> None:
    assert read_rating(text) is rating


@pytest.mark.parametrize(("claim", "form"), [(text, key) for key, texts in FORMS.items() for text in texts])
def test_a_claims_form_is_told(claim: str, form: str) -> None:
    assert unfit_form(claim) == form


def test_no_starter_entry_is_held_back() -> None:
    assert [entry.claim for entry in load_entries(STARTER) if unfit_form(entry.claim)] == []
