"""The three evaluations, through the real gateway over stages whose answers are written in the posts.

A post such as "moon:agree:0.9" is near the claim "moon", and has that stance to it with that probability.
"""

import json
import re
from dataclasses import replace

import pytest

from claimsieve import calls
from claimsieve.errors import InvalidArgumentError
from claimsieve.types import (
    BankVersion,
    Candidate,
    ClassifyOptions,
    Entry,
    Pair,
    Post,
    Ranking,
    Score,
    Stance,
)
from claimsieve_gateway.gateway import Gateway
from claimsieve_lab.evaluation import banks, cases
from claimsieve_lab.evaluation.asking import Asker
from claimsieve_lab.evaluation.pipeline import evaluate_pipeline
from claimsieve_lab.evaluation.report import report
from claimsieve_lab.evaluation.retrieval import evaluate_retrieval
from claimsieve_lab.evaluation.stance import evaluate_stance
from claimsieve_lab.evaluation.summary import summary
from claimsieve_lab.labelled import FOUR_CLASSES, THREE_CLASSES, Labelled, LabelledPair

AGREE, DISAGREE, DISCUSS, UNRELATED = Stance
SCRIPT = re.compile(r"(\w+):(agree|disagree|discuss|unrelated):([\d.]+)")


class Scripted:
    async def retrieve(self, request):
        rankings = (
            Ranking(tuple(Candidate(name, name, name, 0.99) for name, _, _ in SCRIPT.findall(query.text)))
            for query in request.queries
        )
        return calls.RetrieveResponse(tuple(rankings), BankVersion("scripted", 1, 3), "embedder@1")

    async def score(self, request):
        return calls.ScoreResponse(tuple(map(self._score, request.pairs)), "stance@1", {"balanced": 0.5})

    def _score(self, pair):
        [(stance, sure)] = [(s, float(p)) for name, s, p in SCRIPT.findall(pair.post) if name == pair.claim]
        return Score({str(s): sure if s == stance else (1 - sure) / 3 for s in Stance})


ASKER = Asker(Gateway(Scripted(), Scripted()))


def pair(script: str, stance: Stance, claim: str = "moon", **more) -> LabelledPair:
    return LabelledPair(Pair(f"This is what I have to say {script}", claim), stance, **more)


async def stance_of(*pairs, classes=FOUR_CLASSES):
    return await evaluate_stance(ASKER, Labelled(list(pairs), classes))


async def pipeline_of(*pairs, everyday=(), **more):
    posts = [Post(f"This is what I did today {script}") for script in everyday]
    return await evaluate_pipeline(ASKER, cases.from_pairs(pairs), posts, ClassifyOptions(), **more)


def tally(estimate):
    return estimate.count, estimate.of


async def test_answers_stay_with_their_pairs_across_batches():
    stances = [list(Stance)[n * n % 7 % 4] for n in range(700)]
    found = await stance_of(*(pair(f"moon:{stance}:0.9", stance) for stance in stances))
    assert found.metrics["accuracy"].value == 1


@pytest.mark.parametrize(("classes", "accuracy"), [(THREE_CLASSES, 1), (FOUR_CLASSES, 0)])
async def test_discuss_is_no_stance_only_in_a_three_class_file(classes, accuracy):
    found = await stance_of(pair("moon:discuss:0.7", UNRELATED), classes=classes)
    assert found.metrics["accuracy"].value == accuracy


async def test_accused_debunkers_come_first_and_then_the_most_confident():
    found = await stance_of(
        pair("moon:discuss:0.99", AGREE, id="missed"),
        pair("moon:agree:0.6", DISAGREE, id="doubtful"),
        pair("moon:agree:0.8", DISAGREE, id="sure"),
    )
    assert [item.id for kind in found.mistakes.values() for item in kind.worst] == [
        "sure",
        "doubtful",
        "missed",
    ]


async def test_groups_are_scored_apart():
    found = await stance_of(
        pair("moon:agree:0.9", AGREE, group="plain"), pair("moon:agree:0.9", DISAGREE, group="sarcasm")
    )
    groups = found.breakdowns["groups"]
    assert {name: row["macro_f1"].value for name, row in groups.items()} == {"plain": 1, "sarcasm": 0}


async def test_retrieval_scores_agree_pairs_apart():
    both = "bats:discuss:0.9 moon:agree:0.9"
    pairs = [pair(both, DISCUSS, "bats"), pair(both, AGREE), pair("moon:unrelated:0.9", UNRELATED)]
    found = await evaluate_retrieval(ASKER, cases.from_pairs(pairs))
    assert found.counts == {"posts": 1, "posts_with_no_relevant_claim": 1}
    assert (found.metrics["mrr"].value, found.breakdowns["subsets"]["agree_only"]["mrr"].value) == (1, 0.5)


async def test_retrieval_needs_a_relevant_claim():
    with pytest.raises(InvalidArgumentError, match="no post has a relevant claim"):
        await evaluate_retrieval(ASKER, cases.from_pairs([pair("", UNRELATED)]))


async def test_a_spreader_flagged_on_another_claim_is_not_caught():
    found = await pipeline_of(pair("moon:agree:0.9", AGREE), pair("bats:agree:0.9 moon:discuss:0.9", AGREE))
    assert tally(found.metrics["spreaders_caught"]) == (1, 2)
    assert tally(found.metrics["spreaders_flagged"]) == (2, 2)


async def test_a_post_that_spreads_one_myth_and_debunks_another_is_a_spreader():
    both = "bats:disagree:0.9 moon:agree:0.9"
    found = await pipeline_of(pair(both, DISAGREE, "bats"), pair(both, AGREE))
    assert (found.counts["spreaders"], found.counts["debunkers"], found.mistakes) == (1, 0, {})


async def test_counts_who_is_accused():
    found = await pipeline_of(
        pair("moon:agree:0.9", AGREE),
        pair("moon:agree:0.8", DISAGREE),
        pair("moon:disagree:0.8", DISAGREE),
        pair("moon:agree:0.7", DISCUSS),
    )
    names = ("debunkers_accused", "bystanders_accused", "precision_of_spreads")
    assert [tally(found.metrics[name]) for name in names] == [(1, 2), (1, 1), (1, 3)]


async def test_a_spreader_that_is_not_assessed_is_missed():
    found = await pipeline_of(LabelledPair(Pair("https://example.org/a", "moon"), AGREE))
    assert (found.counts["not_assessed"], tally(found.metrics["spreaders_caught"])) == (1, (0, 1))
    assert json.loads(found.to_json())["metrics"]["ece_score"]["value"] is None


async def test_everyday_posts_need_no_labels():
    found = await pipeline_of(everyday=["moon:agree:0.9", "moon:discuss:0.9", "", ""])
    assert {name: it.value for name, it in found.metrics.items()} == {
        "everyday_matched_per_1000": 500,
        "everyday_spreads_per_1000": 250,
    }


async def test_the_chosen_threshold_gives_its_precision_when_served():
    pairs = [pair("moon:agree:0.9", AGREE), pair("moon:agree:0.7777", AGREE), pair("moon:agree:0.7", DISCUSS)]
    chosen = (await pipeline_of(*pairs, precision=0.95)).breakdowns["thresholds"]["for_precision"]
    options = ClassifyOptions(threshold=chosen["threshold"])
    served = await evaluate_pipeline(ASKER, cases.from_pairs(pairs), [], options)
    assert tally(served.metrics["precision_of_spreads"]) == tally(chosen["precision_of_spreads"]) == (2, 2)


async def test_says_when_no_threshold_reaches_the_precision():
    found = await pipeline_of(pair("moon:agree:0.9", DISAGREE), precision=0.95)
    assert found.notes == ["No threshold reaches a precision of 0.95 on these posts."]


async def test_disguises_count_only_changed_posts_that_were_caught_plain():
    found = await pipeline_of(
        pair("hoax:agree:0.9", AGREE, "hoax"), pair("hoax:discuss:0.9", AGREE, "hoax"), disguise=True
    )
    kinds = found.breakdowns["disguises"]
    assert (tally(kinds["invisible"]["still_caught"]), tally(kinds["emoji"]["still_caught"])) == (
        (1, 1),
        (0, 0),
    )


async def test_the_report_keeps_users_text_as_text():
    markup = "<script>alert(1)</script>"
    found = await stance_of(pair(f"moon:agree:0.9 {markup}", DISAGREE, id=markup, group=markup))
    page = report(replace(found, settings={"input": markup}))
    assert "<script" not in page
    assert page.count("&lt;script&gt;") == 4


async def test_the_report_holds_its_plots_and_links_to_nothing():
    page = report(await pipeline_of(pair("moon:agree:0.9", AGREE), everyday=[""], precision=0.9))
    assert page.count("<svg") == 3
    assert not re.search(r'(href|src)="[^#]|url\([^#]', page)


async def test_the_summary_shows_figures_models_and_groups_as_typed():
    text = summary(await stance_of(pair("moon:agree:0.9", AGREE, group="[bold]:x:")), 120)
    assert re.search(r"Accuracy +100.0%", text)
    assert "stance@1" in text
    assert "[bold]:x:" in text


@pytest.mark.parametrize(("wanted", "variants"), [(True, ("Was It Faked?",)), (False, ())])
def test_a_checkthat_title_is_a_variant(tmp_path, wanted, variants):
    (tmp_path / "claims.tsv").write_text("\tvclaim\ttitle\n0\tIt was faked.\tWas It Faked?\n")
    assert banks.read_bank(tmp_path / "claims.tsv", variants=wanted) == [
        Entry("0", "It was faked.", variants)
    ]


def test_wording_outranks_an_id_that_the_bank_gives_to_another_claim():
    labelled = cases.from_pairs([pair("", AGREE, claim_id="1")])
    [case] = banks.aligned(labelled, [Entry("1", "bats"), Entry("2", "Moon")])
    assert case.main_label.claim_id == "2"


def test_a_bank_with_none_of_the_claims_is_refused():
    with pytest.raises(InvalidArgumentError, match="none of the labelled claims"):
        banks.aligned(cases.from_pairs([pair("", AGREE)]), [Entry("1", "bats")])


def test_qrels_of_grade_zero_are_not_relevant(tmp_path):
    (tmp_path / "qrels").write_text("7\t0\ta\t1\n7 0 b 0\n")
    [case] = cases.from_qrels([Post("A post", "7")], tmp_path / "qrels")
    assert [label.claim_id for label in case.labels] == ["a"]


def test_a_bad_qrels_line_is_named(tmp_path):
    (tmp_path / "qrels").write_text("7 0 a 1\n7 a\n")
    with pytest.raises(InvalidArgumentError, match="line 2"):
        cases.from_qrels([Post("A post", "7")], tmp_path / "qrels")
