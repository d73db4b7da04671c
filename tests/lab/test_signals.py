"""Signals from training to Classify. The encoder here is a small one, trained for a few steps."""

import asyncio
import csv
import io
import itertools
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.feature_extraction.text import TfidfVectorizer

from claimsieve import Client, Post
from claimsieve.errors import InvalidArgumentError
from claimsieve.models.runtime import softmax
from claimsieve_lab.labelled import LabelledPost
from claimsieve_lab.signals.linear import LEARNERS, fit_linear
from claimsieve_lab.signals.selection import _folds
from claimsieve_lab.signals.task import check_learnable, classifier_task, narrative_task
from claimsieve_stance.signals.signal import combine
from claimsieve_stance.signals.tfidf import Tfidf
from support.processes import Cli, Cluster
from support.samples import LINK_ONLY, OFF_TOPIC, REFUTING, SPREADING

FRAMES = ("I had {} today", "More {} tomorrow, I hope", "What lovely {}", "Too much {} this week")
WORDS = {"Food": ("soup", "bread", "cheese", "pasta"), "Weather": ("rain", "snow", "sunshine", "fog")}
ROWS = [(frame.format(word), label) for label, words in WORDS.items() for word in words for frame in FRAMES]
DEFINITIONS = {"autism": "Vaccines cause autism.", "moon": "The Moon landings were faked."}
SMALL = "cross-encoder/ms-marco-MiniLM-L6-v2"


def write(path: Path, *rows: tuple) -> Path:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


@pytest.fixture(scope="module")
def cluster(cluster: Cluster, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Cluster]:
    """With a stance service of its own, whose home gets the recipes."""
    user = Cli(tmp_path_factory.mktemp("stance"))
    with (
        user.serving("stance") as stance,
        user.serving(
            "gateway", "--retriever", cluster.retriever.address, "--stance", stance.address
        ) as gateway,
    ):
        yield Cluster(gateway, cluster.retriever, stance)


@pytest.fixture(scope="module")
def trained(cluster: Cluster, tmp_path_factory: pytest.TempPathFactory) -> list[dict]:
    """Into the running stance service's home. Returns the table of the vote's cross-validation."""
    folder, user = tmp_path_factory.mktemp("signals"), Cli(cluster.stance.home)
    user(
        "train",
        "narratives",
        "--definitions",
        write(folder / "names.csv", ("name", "definition"), *DEFINITIONS.items()),
        "--name",
        "myths",
    )
    file = write(folder / "posts.csv", ("text", "label"), *ROWS)
    return user(
        "train",
        "classifier",
        "-i",
        file,
        "--name",
        "topic",
        "--base",
        SMALL,
        "--folds",
        2,
        "--method",
        "vote",
        "--method",
        "words-svm",
        "--method",
        "nearest",
        "--method",
        "encoder",
    ).lines


@pytest.fixture
def gateway(cluster: Cluster, trained: list[dict]):
    with Client(cluster.gateway.address, timeout=None) as client:
        yield client


def test_training_reports_every_method_on_the_same_posts(trained: list[dict]) -> None:
    assert {line["method"]: line["kept"] for line in trained} == {
        "words-svm": False,
        "nearest": False,
        "encoder": False,
        "vote": True,
        "mean": False,
    }
    assert {line["posts"] for line in trained} == {len(ROWS)}
    assert trained[0]["mcc"] > 0.8


def test_a_signal_comes_beside_an_unchanged_verdict(gateway: Client) -> None:
    post = f"{SPREADING} Anyway, snow and rain and fog tomorrow."
    plain, both = gateway.classify(post), gateway.classify(post, signals=("topic", "myths"))
    assert (both.verdict, both.score, both.matches, plain.signals) == (
        plain.verdict,
        plain.score,
        plain.matches,
        {},
    )
    assert both.signals["topic"].label == "Weather"


def test_definitions_alone_give_a_level_and_its_narratives(gateway: Client) -> None:
    results = gateway.classify_batch([SPREADING, REFUTING, OFF_TOPIC, LINK_ONLY], signals=("myths",))
    signals = [result.response.signals["myths"] for result in results]
    assert [signal.label for signal in signals] == ["promotes", "discusses", "neither", ""]
    assert [[item.name for item in signal.narratives] for signal in signals] == [
        ["autism"],
        ["autism"],
        [],
        [],
    ]


def test_labelled_narratives_are_served_by_the_mean_of_their_members(
    cluster: Cluster, gateway: Client, tmp_path: Path
) -> None:
    names = write(
        tmp_path / "names.csv", ("name", "definition"), *((name, f"{name} is fine.") for name in WORDS)
    )
    posts = write(
        tmp_path / "posts.csv", ("text", "narrative", "label"), *((*row, "promotes") for row in ROWS)
    )
    methods = [part for name in ("mean", "words-svm", "nearest", "pairs") for part in ("--method", name)]
    flags = ("--definitions", names, "-i", posts, "--name", "small-talk", "--base", SMALL, "--folds", 2)
    lines = Cli(cluster.stance.home)("train", "narratives", *flags, *methods).lines
    assert [line["method"] for line in lines if line["kept"]] == ["mean"]
    signal = gateway.classify("More snow and fog", signals=("small-talk",)).signals["small-talk"]
    assert (signal.label, [item.name for item in signal.narratives]) == ("promotes", ["Weather"])


@pytest.mark.parametrize(
    "options", [{"signals": ("post",)}, {"signals": ("../topic",)}, {"stance_model": "topic"}]
)
def test_a_signal_and_a_stance_model_cannot_stand_in_for_each_other(gateway: Client, options: dict) -> None:
    gateway.classify(SPREADING, signals=("topic",))
    with pytest.raises(InvalidArgumentError, match="must be one of"):
        gateway.classify(SPREADING, **options)


def test_the_commands_show_and_score_it(
    cli: Cli, cluster: Cluster, trained: list[dict], tmp_path: Path
) -> None:
    where = ("--signal", "topic", "--server", cluster.gateway.address)
    [row] = csv.DictReader(io.StringIO(cli("classify", "Soup and bread", "--format", "csv", *where).stdout))
    assert row["signals.topic.label"] == "Food"
    file = write(
        tmp_path / "test.csv", ("text", "label"), ("Cheese and pasta", "food"), ("Fog and snow", "WEATHER")
    )
    assert (
        json.loads(cli("evaluate", "signal", "-i", file, *where).stdout)["metrics"]["macro_f1"]["value"] == 1
    )


def test_a_recipe_holds_no_pickle_and_no_checkpoint(cluster: Cluster, trained: list[dict]) -> None:
    files = [path for path in (cluster.stance.home / "recipes").rglob("*") if path.is_file()]
    assert {path.suffix for path in files} == {".json", ".safetensors", ".md", ".gz"}


def test_tfidf_equals_scikit_learns() -> None:
    texts = [text for text, _ in ROWS]
    ours = Tfidf.from_texts("chars", texts)
    theirs = TfidfVectorizer(
        analyzer="char", ngram_range=(2, 5), sublinear_tf=True, vocabulary=ours.terms
    ).fit(texts)
    asked = ["Soup soup SOUP and sleet", ""]
    np.testing.assert_allclose(ours(asked).toarray(), theirs.transform(asked).toarray(), atol=1e-6)


@pytest.mark.parametrize(("learner", "classes"), list(itertools.product(LEARNERS, (2, 3))), ids=str)
def test_a_stored_linear_model_answers_as_scikit_learns(learner: str, classes: int) -> None:
    task = classifier_task([LabelledPost(Post(text), str(len(text) % classes)) for text, _ in ROWS])
    features = Tfidf.from_texts("words", task.texts)
    rows = features(task.texts)
    logits = asyncio.run(fit_linear(learner, features, rows, task).logits(task.texts))
    assert (
        logits[:, 0].argmax(axis=1).tolist()
        == LEARNERS[learner]().fit(rows, task.answers[:, 0]).predict(rows).tolist()
    )


@given(arrays(np.float32, (3, 4, 2, 3), elements=st.floats(-5, 5, width=32)))
def test_the_majority_wins_a_vote(logits: np.ndarray) -> None:
    views = list(softmax(logits))
    first, second, _ = np.argmax(views, axis=-1)
    assert (combine(views, "vote").argmax(axis=-1) == first)[first == second].all()
    np.testing.assert_allclose(combine(views, "vote").sum(axis=-1), 1, atol=1e-5)


def test_no_fold_splits_an_account() -> None:
    task = classifier_task(
        [LabelledPost(Post(text), label, f"account {row // 3}") for row, (text, label) in enumerate(ROWS)]
    )
    folds = list(_folds(task, 4, 0))
    assert sorted(row for _, test in folds for row in test) == list(range(len(ROWS)))
    assert all(set(task.part(train).groups).isdisjoint(task.part(test).groups) for train, test in folds)


@pytest.mark.parametrize(
    "rows",
    [
        [
            ("text", "narrative", "label"),
            ("A", "Autism", "Promotes"),
            ("A", "moon", "discusses"),
            ("B", "", "none"),
        ],
        [("Text", "Autism", "Moon"), ("A", 3, 2), ("B", 1, "")],
        [("text", "autism", "moon"), ("A", 3.0, 2.0), ("B", 1.0, "")],
    ],
)
def test_both_layouts_of_narrative_labels_give_one_task(rows: list, tmp_path: Path) -> None:
    assert narrative_task(DEFINITIONS, write(tmp_path / "posts.csv", *rows)).answers.tolist() == [
        [0, 1],
        [2, 2],
    ]


@pytest.mark.parametrize(
    "row", [("A", "mon", "promotes"), ("A", "moon", "-1"), ("A", "moon", ""), ("A", "", "promotes")]
)
def test_a_bad_narrative_label_is_refused_by_line(row: tuple, tmp_path: Path) -> None:
    with pytest.raises(InvalidArgumentError, match="line 2"):
        narrative_task(DEFINITIONS, write(tmp_path / "posts.csv", ("text", "narrative", "label"), row))


def test_a_narrative_that_no_post_has_is_refused(tmp_path: Path) -> None:
    task = narrative_task(
        DEFINITIONS, write(tmp_path / "posts.csv", ("text", "autism", "moon"), ("A", 3, 1), ("B", "", 1))
    )
    with pytest.raises(InvalidArgumentError, match="'moon'"):
        check_learnable(task)


def test_no_fold_trains_on_a_copy_of_a_held_out_post() -> None:
    task = classifier_task(
        [LabelledPost(Post(text), label, f"{copy} {text}") for text, label in ROWS for copy in "ab"]
    )
    assert all(
        set(task.part(train).texts).isdisjoint(task.part(test).texts) for train, test in _folds(task, 4, 0)
    )
