"""The shipped models through the serving code, so that quality cannot slip unseen.

hard_cases.jsonl is model-written and model-labelled, and no model was trained on it.
"""

import json
from collections.abc import Iterator
from pathlib import Path

import pytest

from claimsieve import Client, Pair, Post
from claimsieve.types import LabelledText, Link
from support.processes import PATIENCE, ROOT, Cli

HARD_FILE = Path(__file__).with_name("hard_cases.jsonl")
HARD = [json.loads(line) for line in HARD_FILE.read_text(encoding="utf-8").splitlines()]
VALIDATION = ROOT / "training/pairs/validation-written.jsonl"
CANCER = "Masks cause cancer"

# The cases that the models get wrong, by words in the post. None of these errors accuses anybody.
KNOWN_FAILURES = {
    "the juice": "the models do not know 'the juice' as a vaccine",
}


def marks_for(post):
    return [pytest.mark.xfail(reason=why) for words, why in KNOWN_FAILURES.items() if words in post]


@pytest.fixture(scope="module")
def client(tmp_path_factory) -> Iterator[Client]:
    """Over a bank of the hard cases' claims, most of which share a subject."""
    with (
        Cli(tmp_path_factory.mktemp("hard")).serving("--bank", HARD_FILE) as served,
        Client(served.address, timeout=PATIENCE) as client,
    ):
        yield client


@pytest.mark.parametrize(
    "case",
    [pytest.param(case, id=str(line), marks=marks_for(case["post"])) for line, case in enumerate(HARD, 1)],
)
def test_a_hard_case_gets_its_stance_and_verdict(client, case):
    response = client.classify(case["post"])
    stances = {match.claim: match.stance for match in response.matches}
    assert stances.get(case["claim"], "unrelated") == case["stance"]
    assert (response.verdict == "spreads") == (case["stance"] == "agree")


@pytest.mark.parametrize(
    ("reply", "context", "verdict"),
    [
        ("Absolute rubbish, stop sharing this.", "Wearing a mask gives you cancer!", "refutes"),
        ("So true. Everyone needs to read this.", "Wearing a mask gives you cancer!", "spreads"),
        pytest.param(
            *("Are you coming to dinner on Friday?", "Wearing a mask gives you cancer!", "no_match"),
            marks=pytest.mark.xfail(reason="a reply that changes the subject is read as a denial"),
        ),
        ("Thank you for setting this straight.", "No, masks do not cause cancer.", "refutes"),
    ],
)
def test_a_reply_has_its_own_authors_stance(client, reply, context, verdict):
    assert client.classify(Post(reply, context=context)).verdict == verdict


@pytest.mark.parametrize("reply", ["Are you coming to dinner on Friday?", "Happy birthday mate!"])
def test_a_reply_that_changes_the_subject_is_not_accused(client, reply):
    assert client.classify(Post(reply, context="Wearing a mask gives you cancer!")).verdict != "spreads"


@pytest.mark.parametrize(
    ("post", "verdict"),
    [
        (Post(f"Senator Pell: {CANCER}"), "discusses"),
        (Post(f'"{CANCER}" - Senator Pell. WRONG'), "refutes"),
        (Post("Knew it. https://a.example/2026/05/masks-cause-cancer-doctors-silent"), "spreads"),
        (Post("https://a.example/fact-check/no-masks-do-not-cause-cancer"), "refutes"),
        (Post("", links=(Link("https://a.example/1", CANCER),)), "spreads"),
        (Post("", extra=(LabelledText("image_text", CANCER),)), "spreads"),
        (Post("This is a scam, warn your parents.", extra=(LabelledText("image_text", CANCER),)), "refutes"),
        (Post("It causes cancer"), "no_match"),
    ],
)
def test_quoted_and_shared_material_takes_its_stance_from_the_author(client, post, verdict):
    assert client.classify(post).verdict == verdict


@pytest.mark.parametrize("edit", [str.upper, '"{}"'.format])
def test_letter_case_and_enclosing_quotation_marks_leave_the_stance_as_it_is(client, edit):
    post = "My cousin says masks gave her cancer, and I believe her"
    plain, edited = client.score_stance([Pair(post, CANCER), Pair(edit(post), CANCER)])
    assert plain.probabilities == edited.probabilities


@pytest.mark.xfail(reason="the model takes this for sarcasm")
def test_a_claim_given_as_a_reason_is_agreed_with(client):
    post = "The reservoir was poisoned, and that is why Millbrook council is buying bottled water."
    [result] = client.score_stance([Pair(post, "The Millbrook reservoir was poisoned.")])
    assert result.stance == "agree"


def test_a_post_with_two_claims_gets_both(client):
    matches = client.classify("Masks cause cancer and vaccines cause miscarriage").matches
    assert {CANCER, "Vaccines cause miscarriage"} <= {
        match.claim for match in matches if match.stance == "agree"
    }


def test_an_article_that_debunks_its_own_title_refutes_it(client):
    body = (
        "That is what a viral post says. It is false: masks have been worn for a century with no such effect."
    )
    assert client.classify(Post(body, extra=(LabelledText("title", CANCER),))).verdict == "refutes"


@pytest.mark.parametrize(
    "post", ["thanks bae, see you soon", "What a view! #sunset", "Trust me, check it out. Link in bio"]
)
def test_a_vague_post_takes_no_stance_on_a_far_claim(client, post):
    claims = (
        CANCER,
        "The election was stolen.",
        "A wife discovers that her husband is meeting a neighbour in their RV.",
    )
    assert {result.stance for result in client.score_stance(Pair(post, claim) for claim in claims)} == {
        "unrelated"
    }


def test_stance_on_unseen_subjects_stays_above_its_floor(cli):
    metrics = json.loads(cli("evaluate", "stance", "--input", VALIDATION, "--sample", 400).stdout)["metrics"]
    assert metrics["macro_f1_four_class"]["value"] >= 0.88
    assert metrics["ece_top_label"]["value"] <= 0.05


def test_the_pipeline_on_unseen_subjects_stays_within_its_bounds(cli):
    metrics = json.loads(cli("evaluate", "pipeline", "--input", VALIDATION, "--sample", 400).stdout)[
        "metrics"
    ]
    assert metrics["spreaders_caught"]["value"] >= 0.70
    assert metrics["debunkers_accused"]["value"] <= 0.05
    assert metrics["bystanders_accused"]["value"] <= 0.05


def test_no_subject_or_claim_is_in_two_splits():
    names = ("train-written", "validation-written", "test")
    files = [(VALIDATION.parent / f"{name}.jsonl").read_text(encoding="utf-8") for name in names]
    for field in ("subject", "claim"):
        splits = [{json.loads(line)[field] for line in text.splitlines()} for text in files]
        assert sum(map(len, splits)) == len(set().union(*splits))
