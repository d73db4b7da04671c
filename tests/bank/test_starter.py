from collections import Counter

from claimsieve_retriever.bank.files import STARTER, load_entries

ENTRIES = load_entries(STARTER)


def test_there_are_about_a_hundred_entries_over_many_subjects() -> None:
    assert len(ENTRIES) >= 90
    assert len({tag for entry in ENTRIES for tag in entry.tags}) >= 10


def test_every_entry_has_a_tag_and_a_short_correction() -> None:
    assert [entry.id for entry in ENTRIES if not (entry.tags and 0 < len(entry.correction) <= 400)] == []


def test_no_wording_belongs_to_two_entries() -> None:
    wordings = Counter(text.casefold() for entry in ENTRIES for text in (entry.claim, *entry.variants))
    assert [text for text, count in wordings.items() if count > 1] == []
