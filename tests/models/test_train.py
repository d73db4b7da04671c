"""Training on a tiny model, with a task that it learns in seconds: a post's one letter gives its stance."""

import json
from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import load_file

from claimsieve.errors import FailedPreconditionError, InvalidArgumentError
from claimsieve.models import recipe
from claimsieve.models.prepare import load
from claimsieve.models.recipe import Recipe
from claimsieve.models.runtime import pool, softmax
from claimsieve.settings import Settings
from claimsieve.types import Pair, Stance
from claimsieve_lab.labelled import LabelledPair
from claimsieve_lab.training import loop
from claimsieve_lab.training.calibration import calibrate
from claimsieve_lab.training.embedder import train_embedder
from claimsieve_lab.training.run import Run
from claimsieve_lab.training.settings import TrainSettings
from claimsieve_lab.training.stance import train_stance

POSTS = dict(zip(("a a a", "d d d", "s s s", "u u u"), Stance, strict=True))
PAIRS = [LabelledPair(Pair(post, claim), stance) for claim in "bcefghijkl" for post, stance in POSTS.items()]


@pytest.fixture
def run(tiny_base, tmp_path, cache):
    settings = TrainSettings(base=str(tiny_base), epochs=12, batch_size=8, learning_rate=5e-3, rank=4)
    return Run(tmp_path / "trained", settings, Settings(home=tmp_path, model_cache=cache), PAIRS)


def served_stances(run):
    model = load(Recipe.from_folder(run.folder), run.machine)
    calibration = model.recipe.manifest.calibration
    return [list(Stance)[calibration.apply(model.run_one((post, "z"))).argmax()] for post in POSTS]


def test_a_trained_recipe_serves_what_it_learnt(run):
    train_stance(run)
    assert served_stances(run) == list(POSTS.values())
    assert not run.folder.with_name("trained.checkpoint").exists()


def test_training_goes_on_from_a_recipes_adapter_and_head(run):
    train_stance(run)
    idle = TrainSettings(base=str(run.folder), epochs=1, learning_rate=1e-9)
    again = replace(run, folder=run.folder.with_name("again"), settings=idle)
    train_stance(again)
    assert served_stances(again) == list(POSTS.values())


def test_frozen_layers_keep_their_weights(run):
    train_stance(replace(run, settings=run.settings.model_copy(update={"epochs": 1, "frozen_layers": 1})))
    adapter = load_file(run.folder / recipe.ADAPTER)
    changed = {name for name, values in adapter.items() if name.endswith("lora_B") and values.any()}
    assert changed
    assert not any(".layer.0." in name for name in changed)


def test_freezing_every_layer_is_refused(run):
    with pytest.raises(InvalidArgumentError, match="frozen_layers"):
        train_stance(replace(run, settings=run.settings.model_copy(update={"frozen_layers": 99})))


def test_a_teacher_labels_the_unlabelled_pairs(run):
    train_stance(run)
    student = replace(
        run,
        folder=run.folder.with_name("student"),
        train=PAIRS[:1],
        validation=PAIRS[:4],
        unlabelled=[item.pair for item in PAIRS[4:]],
        teachers=[str(run.folder)],
    )
    train_stance(student)
    assert served_stances(student) == list(POSTS.values())


@pytest.fixture
def interrupted(run, monkeypatch):
    save = loop._save

    def save_and_stop(checkpoint, step, *state):
        save(checkpoint, step, *state)
        if step == 7:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(loop, "CHECKPOINT_SECONDS", 0)
        patch.setattr(loop, "_save", save_and_stop)
        with pytest.raises(KeyboardInterrupt):
            train_stance(run)
    return run


def test_a_resumed_run_ends_like_an_unbroken_one(interrupted, caplog):
    caplog.set_level("INFO")
    unbroken = replace(interrupted, folder=interrupted.folder.with_name("unbroken"))
    train_stance(interrupted)
    train_stance(unbroken)
    assert "Resuming from step 7" in caplog.text
    resumed, whole = (load_file(run.folder / recipe.ADAPTER) for run in (interrupted, unbroken))
    assert all(np.array_equal(resumed[name], whole[name]) for name in whole)


def test_a_checkpoint_of_other_data_is_not_resumed(interrupted):
    with pytest.raises(FailedPreconditionError, match="other data or settings"):
        train_stance(replace(interrupted, train=PAIRS[4:]))


def test_one_post_cannot_be_split_for_calibration(run):
    with pytest.raises(InvalidArgumentError, match="--validation"):
        train_stance(replace(run, train=PAIRS[:1]))


def test_calibration_undoes_overconfidence():
    random = np.random.default_rng(0)
    logits = random.normal(0, 2, (4_000, 4)).astype(np.float32)
    labels = (softmax(logits).cumsum(axis=1) > random.random((4_000, 1))).argmax(axis=1)
    assert calibrate(3 * logits, np.eye(4, dtype=bool)[labels]).temperature == pytest.approx(3, rel=0.1)


def test_a_trained_embedder_puts_each_post_nearest_its_claim(run):
    claims = dict(zip("abcd", "wxyz", strict=True))
    pairs = [
        LabelledPair(Pair(post, claim), Stance.AGREE if claim == right else Stance.UNRELATED)
        for post, right in claims.items()
        for claim in claims.values()
    ]
    run = replace(run, train=pairs, settings=run.settings.model_copy(update={"epochs": 60}))
    train_embedder(run)
    model = load(Recipe.from_folder(run.folder), run.machine)
    posts, bank = (
        np.array([pool(model.run_one(text), "mean") for text in texts]) for texts in (claims, claims.values())
    )
    assert (posts @ bank.T).argmax(axis=1).tolist() == [0, 1, 2, 3]


def test_the_command_trains_on_fnc_1s_layout(cli, tiny_base, tmp_path):
    (tmp_path / "bodies.csv").write_text(
        "Body ID,articleBody\n" + "".join(f"{post[0]},{post}\n" for post in POSTS)
    )
    rows = "".join(f"{item.pair.claim},{item.pair.post[0]},{item.stance}\n" for item in PAIRS)
    (tmp_path / "stances.csv").write_text(f"Headline,Body ID,Stance\n{rows}")
    files = ("--input", tmp_path / "stances.csv", "--bodies", tmp_path / "bodies.csv")
    cli("train", *files, "--base", tiny_base, "--epochs", 1, "--name", "mine")
    assert json.loads((cli.home / "recipes/mine/manifest.json").read_text())["labels"] == list(Stance)


def test_a_misspelt_setting_is_named(tmp_path):
    (tmp_path / "run.toml").write_text("epocs = 2")
    with pytest.raises(InvalidArgumentError, match="epocs"):
        TrainSettings.from_file(tmp_path / "run.toml", "post")


def test_a_language_that_is_accused_too_readily_gets_a_bias_of_its_own():
    right = np.tile(np.eye(2, dtype=bool), (200, 1))
    logits = np.where(right, 1.0, -1.0) + np.random.default_rng(0).normal(size=right.shape) * 2
    logits[200:, 0] += 2
    languages = ["es"] * 200 + ["tr"] * 190 + ["zh"] * 10
    by_language = calibrate(logits.astype(np.float32), right, languages).by_language
    assert by_language.keys() == {"es", "tr"}
    assert by_language["tr"][0] < 0 < by_language["es"][0]
