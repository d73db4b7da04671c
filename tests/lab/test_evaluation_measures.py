"""The arithmetic, against scikit-learn, SciPy and figures worked by hand."""

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.calibration import calibration_curve

from claimsieve.types import Stance
from claimsieve_lab.evaluation import confusion
from claimsieve_lab.evaluation.bootstrap import Bootstrap
from claimsieve_lab.evaluation.calibration import BINS, calibration
from claimsieve_lab.evaluation.retrieval import DEPTH, Judged, measures
from claimsieve_lab.evaluation.thresholds import lowest_threshold

AGREE, DISAGREE, DISCUSS, UNRELATED = Stance


def by_item(count: int, seed: int = 0) -> Bootstrap:
    return Bootstrap(["one claim"] * count, "pair", seed)


def matrix_of(labels, answers):
    return confusion.cells(labels, answers).sum(axis=0)


@pytest.fixture(params=range(3))
def judged(request):
    random = np.random.default_rng(request.param)
    labels = random.choice(4, 300, p=[0.2, 0.05, 0.15, 0.6])
    answers = np.where(random.random(300) < 0.6, labels, random.choice(4, 300))
    return [list(Stance)[n] for n in labels], [list(Stance)[n] for n in answers]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (confusion.accuracy, metrics.accuracy_score),
        (confusion.mcc, metrics.matthews_corrcoef),
        (confusion.macro_f1, lambda *both: metrics.f1_score(*both, average="macro")),
    ],
)
def test_overall_measures_match_scikit_learn(judged, ours, theirs):
    assert ours(matrix_of(*judged)) == pytest.approx(theirs(*judged))


def test_measures_of_a_class_match_scikit_learn(judged):
    kinds = (confusion.precision, confusion.recall, confusion.f1)
    ours = [[measure(matrix_of(*judged), stance) for stance in Stance] for measure in kinds]
    assert np.allclose(ours, metrics.precision_recall_fscore_support(*judged, labels=list(Stance))[:3])


def test_three_class_f1_matches_scikit_learn_on_merged_labels(judged):
    merged = [[UNRELATED if stance is DISCUSS else stance for stance in side] for side in judged]
    ours = confusion.macro_f1(confusion.merged(matrix_of(*judged)))
    assert ours == pytest.approx(metrics.f1_score(*merged, average="macro"))


def test_macro_f1_leaves_out_a_class_with_no_label():
    assert confusion.macro_f1(matrix_of([AGREE, AGREE], [AGREE, DISCUSS])) == pytest.approx(2 / 3)


def test_fnc_score_gives_a_quarter_for_relatedness():
    matrix = matrix_of([AGREE, DISAGREE, DISCUSS, UNRELATED], [AGREE, DISCUSS, UNRELATED, UNRELATED])
    assert confusion.fnc_weighted(matrix) == pytest.approx((1 + 0.25 + 0 + 0.25) / 3.25)


def test_reliability_bins_match_scikit_learn():
    random = np.random.default_rng(0)
    said = random.random(500)
    happened = random.random(500) < said**2
    _, bins = calibration(said, happened, by_item(500))
    observed, predicted = calibration_curve(happened, said, n_bins=BINS)
    assert np.allclose([(item.observed, item.predicted) for item in bins], np.c_[observed, predicted])


def test_calibration_error_weighs_bins_by_size():
    error, _ = calibration([1, 1, 1, 0.25], [True, True, False, False], by_item(4))
    assert error.value == pytest.approx(3 / 4 * 1 / 3 + 1 / 4 * 0.25)


def test_average_precision_matches_scikit_learn():
    hits = np.array([[0, 1, 0, 0, 1, 0, 0, 1, 0, 0]], float)
    found = measures(Judged(hits, np.array([3.0]), by_item(1)))
    assert found["map_at_10"].value == pytest.approx(
        metrics.average_precision_score(hits[0], -np.arange(DEPTH))
    )


def test_average_precision_counts_relevant_claims_beyond_the_cut():
    found = measures(Judged(np.eye(DEPTH)[:1], np.array([2.0]), by_item(1)))
    assert (found["map_at_5"].value, found["hits_at_1"].value) == (0.5, 1)


@pytest.mark.parametrize(("count", "of"), [(0, 12), (12, 12), (300, 1000)])
def test_a_shares_interval_is_near_the_binomial_one(count, of):
    share = by_item(of).share(np.arange(of) < count)
    assert (share.low, share.high) == pytest.approx(tuple(binomtest(count, of).proportion_ci()), abs=0.005)


def test_a_share_of_nothing_is_undefined():
    assert by_item(2).share([True, False], among=[False, False]).value is None


def test_posts_that_fail_together_widen_the_interval():
    hits = np.arange(1000) < 500
    bootstrap = Bootstrap([str(n // 50) for n in range(1000)], "post", 0)
    by_claim, by_post = bootstrap.share(hits), by_item(1000).share(hits)
    assert bootstrap.unit == "claim"
    assert by_claim.high - by_claim.low > 4 * (by_post.high - by_post.low)


def test_the_seed_fixes_the_interval():
    values = np.linspace(0, 1, 50)
    assert by_item(50, 1).mean(values) == by_item(50, 1).mean(values) != by_item(50, 2).mean(values)


@pytest.mark.parametrize(
    ("scores", "right", "threshold"),
    [
        ([0.9, 0.8, 0.7, 0.61239, 0.2], [1, 0, 1, 1, 0], 0.612),
        ([0.99912, 0.99907], [1, 0], 0.9991),
        ([0.9, 0.9, 0.1], [1, 0, 0], None),
        ([0.0, 0.0], [1, 1], None),
    ],
    ids=["past a dip", "close scores", "tied scores", "no matches"],
)
def test_lowest_threshold_for_a_precision(scores, right, threshold):
    assert lowest_threshold(np.array(scores), np.array(right, bool), 0.75) == threshold
