"""Fits any of the methods on part of a task, or on all of it for the recipe."""

import asyncio
import json
import logging
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import save

from claimsieve.models import recipe
from claimsieve.models.embedder import Embedder
from claimsieve.models.prepare import load
from claimsieve.models.recipe import ENCODER, PAIRS, Calibration, Manifest, Member
from claimsieve.models.runtime import Floats
from claimsieve.settings import Settings
from claimsieve_lab.export.writer import write_recipe
from claimsieve_lab.signals.linear import LEARNERS, fit_linear
from claimsieve_lab.signals.networks import Trainer
from claimsieve_lab.signals.task import MAX_CHARS, Task
from claimsieve_lab.training.adapters import Trainee
from claimsieve_lab.training.loop import torch_device
from claimsieve_lab.training.settings import TrainSettings
from claimsieve_lab.training.stance import predict
from claimsieve_stance.classifier import Classifier
from claimsieve_stance.signals.methods import (
    DEFINITIONS,
    NEAREST,
    Definitions,
    Linear,
    Nearest,
    paired,
    sentence_vectors,
)
from claimsieve_stance.signals.signal import MEAN, VOTE
from claimsieve_stance.signals.tfidf import UNITS, Tfidf

log = logging.getLogger(__name__)

LINEAR = tuple(f"{unit}-{learner}" for unit in UNITS for learner in LEARNERS)
NETWORKS = (ENCODER, PAIRS)
# As published, so that it never changes under a signal's stored vectors.
_EMBEDDER = "minilm"


@dataclass(frozen=True)
class Fitter:
    task: Task
    folder: Path
    settings: TrainSettings
    machine: Settings
    stance_model: str
    """The one that reads the definitions."""

    def held_out(
        self, methods: Sequence[str], train: Sequence[int], test: Sequence[int], later: int = 0
    ) -> dict[str, Floats]:
        """Each method's logits for the `test` rows, after learning from the others.

        `later` is the most posts that networks may be trained on afterwards, for showing the time left.
        """
        known, texts = self.task.part(train), self.task.part(test).texts
        linear = _linear(methods, known)
        rows = {model.features.unit: model.features for model in linear.values()}
        features = {unit: tfidf(texts) for unit, tfidf in rows.items()}
        found = {method: model.of_features(features[model.features.unit]) for method, model in linear.items()}
        if DEFINITIONS in methods:
            found[DEFINITIONS] = asyncio.run(self._definitions.logits(texts))
        if NEAREST in methods:
            found[NEAREST] = self._nearest(train).of_vectors(self._vectors[list(test)])
        networks = [method for method in NETWORKS if method in methods]
        for done, method in enumerate(networks, 1):
            pairs = paired(texts, known.narratives.values() if method == PAIRS else ())
            network = self._network(method, train, later + (len(networks) - done) * len(train))
            logits = predict(network, pairs, torch_device(self.machine.device))
            found[method] = logits.reshape(len(texts), known.heads, -1)
        return found

    def write(self, calibrations: dict[str, Calibration], card: str, kept: str = VOTE) -> None:
        """Learns from every post."""
        task, linear = self.task, _linear(list(calibrations), self.task)
        everything = range(len(task.texts))
        weights: dict[str, Any] = {}
        for method, model in linear.items():
            weights |= {
                f"{method}.idf": model.features.idf,
                f"{method}.weights": model.weights,
                f"{method}.bias": model.bias,
            }
        if NEAREST in calibrations:
            nearest = self._nearest(everything)
            weights |= {
                f"{NEAREST}.vectors": nearest.vectors.astype(np.float16),
                f"{NEAREST}.votes": nearest.votes,
            }
        networks = {
            method: self._network(method, everything) for method in NETWORKS if method in calibrations
        }
        members = tuple(self._member(method, calibration) for method, calibration in calibrations.items())
        with recipe.drafted(self.folder) as draft:
            for method, trainee in networks.items():
                about = f"The {method} network of {self.folder.name}: a LoRA adapter on {trainee.source}.\n"
                write_recipe(
                    draft / method,
                    trainee.model,
                    trainee.tokenizer,
                    trainee.source,
                    trainee.manifest,
                    about,
                )
            terms = {model.features.unit: model.features.terms for model in linear.values()}
            (draft / recipe.VOCABULARIES).write_text(json.dumps(terms), encoding="utf-8")
            (draft / recipe.ADAPTER).write_bytes(save(weights))
            (draft / recipe.CARD).write_text(card, encoding="utf-8")
            Manifest(
                kind="signal",
                input="text",
                max_tokens=self.settings.max_tokens or 0,
                max_chars=MAX_CHARS,
                labels=task.labels,
                narratives=dict(task.narratives),
                members=members,
                combine=MEAN if kept == MEAN else VOTE,
            ).write(draft)
        shutil.rmtree(self._checkpoints, ignore_errors=True)

    def _member(self, method: str, calibration: Calibration) -> Member:
        name = {DEFINITIONS: self.stance_model, NEAREST: _EMBEDDER}.get(method, "")
        digest = recipe.find(name, self.machine.home).weights_digest if name else ""
        return Member(method=method, model=name, weights_digest=digest, calibration=calibration)

    def _network(self, method: str, rows: Sequence[int], later: int = 0) -> Trainee:
        log.info("Training %s on %d posts", method, len(rows))
        trainer = Trainer(
            self.task.part(rows), self.settings, self.machine, self._checkpoints, later / len(rows)
        )
        return trainer.pairs(self._vectors[list(rows)]) if method == PAIRS else trainer.heads()

    def _nearest(self, rows: Sequence[int]) -> Nearest:
        known = self.task.part(rows)
        # Half way to equal priors: at the full inverse, a few neighbours of a rare label would always win.
        votes = (known.chosen * np.sqrt(known.weights)).astype(np.float32)
        return Nearest(self._embedder, self._vectors[list(rows)], votes)

    @property
    def _checkpoints(self) -> Path:
        return self.folder.with_name(f".{self.folder.name}.checkpoints")

    @cached_property
    def _embedder(self) -> Embedder:
        return Embedder(load(recipe.find(_EMBEDDER, self.machine.home), self.machine))

    @cached_property
    def _vectors(self) -> Floats:
        return asyncio.run(sentence_vectors(self._embedder, self.task.texts))

    @cached_property
    def _definitions(self) -> Definitions:
        model = load(recipe.find(self.stance_model, self.machine.home, "classifier"), self.machine)
        return Definitions(Classifier(model), list(self.task.narratives.values()))


def _linear(methods: Sequence[str], task: Task) -> dict[str, Linear]:
    fitted: dict[str, Linear] = {}
    for unit in UNITS:
        if learners := [learner for learner in LEARNERS if f"{unit}-{learner}" in methods]:
            features = Tfidf.from_texts(unit, task.texts)
            rows = features(task.texts)
            fitted |= {f"{unit}-{learner}": fit_linear(learner, features, rows, task) for learner in learners}
    return fitted
