"""Fits a signal's networks: one with a head for each narrative, or one that reads the definitions."""

import hashlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from claimsieve.models.inputs import classifier_input
from claimsieve.models.recipe import Calibration
from claimsieve.models.runtime import Floats
from claimsieve.settings import Settings
from claimsieve.types import Level, Pair, Stance
from claimsieve_lab.signals.task import MAX_CHARS, NEITHER, Task
from claimsieve_lab.training.adapters import Outputs, Trainee, open_trainee
from claimsieve_lab.training.loop import Batch, Checkpoint, by_length, fit, tensors, torch_device
from claimsieve_lab.training.settings import TrainSettings
from claimsieve_stance.signals.methods import paired

DEFAULTS = {"learning_rate": 3e-4, "batch_size": 16, "max_tokens": 256, "max_chars": MAX_CHARS}
# A network needs this many steps however few the posts, and many posts need no more than two passes.
_STEPS = 400
_EPOCHS = (2, 10)
_LEVELS: Outputs = (
    (str(Level.PROMOTES), Stance.AGREE),
    (str(Level.DISCUSSES), Stance.DISAGREE),
    (str(Level.NEITHER), Stance.UNRELATED),
)
# A narrative that is a tenth of cosine nearer to a post is e times as likely to be its wrong one.
_SHARPNESS = 10


@dataclass(frozen=True, slots=True)
class Trainer:
    task: Task
    settings: TrainSettings
    machine: Settings
    checkpoints: Path
    more_runs: float = 0
    """The most training that may follow, in runs of this size."""

    def heads(self) -> Trainee:
        task = self.task
        outputs = [(f"{head}:{label}", None) for head in range(task.heads) for label in task.labels]
        trainee = self._open(outputs, input="text", heads=task.heads)
        trainee.model.config.pool_layers = True
        last = [layer for layer in trainee.model.modules() if isinstance(layer, torch.nn.Linear)][-1]
        epochs = [np.arange(len(task.texts))] * self._epochs
        costs = task.chosen * task.weights
        return self._fit(trainee, paired(task.texts, ()).__getitem__, costs, epochs, list(last.parameters()))

    def pairs(self, vectors: Floats) -> Trainee:
        """Each pass pairs a post with its own narratives, and often with a wrong one that is near it.

        All the wrong ones would cost a pass for each narrative, and most would teach nothing.
        """
        task, random = self.task, np.random.default_rng(self.settings.seed)
        own = task.answers != NEITHER
        centres = own.T @ vectors
        cosines = vectors @ centres.T / np.maximum(np.linalg.norm(centres, axis=1), 1e-6)
        epochs = []
        for _ in range(self._epochs):
            wrong = np.where(own, -np.inf, _SHARPNESS * cosines + random.gumbel(size=own.shape)).argmax(
                axis=1
            )
            wanted = ~own.any(axis=1) | (random.random(len(own)) < 0.5)
            epochs.append(np.flatnonzero(own | (np.eye(task.heads, dtype=np.bool_)[wrong] & wanted[:, None])))
        claims = [pair.claim for pair in paired([""], task.narratives.values())]

        def pair_of(row: int) -> Pair:
            return Pair(task.texts[row // task.heads], claims[row % task.heads])

        costs = task.chosen.reshape(-1, 1, len(_LEVELS)).astype(np.float32)
        return self._fit(self._open(_LEVELS, input="pair", heads=1), pair_of, costs, epochs)

    @property
    def _epochs(self) -> int:
        if "epochs" in self.settings.model_fields_set:
            return self.settings.epochs
        return int(np.clip(math.ceil(_STEPS * self.settings.batch_size / len(self.task.texts)), *_EPOCHS))

    def _open(self, outputs: Outputs, **shape: object) -> Trainee:
        trainee = open_trainee(self.settings, "classifier", self.machine.home, outputs)
        fresh = shape | {"reads_context": False, "calibration": Calibration()}
        return replace(trainee, manifest=trainee.manifest.model_copy(update=fresh))

    def _fit(
        self,
        trainee: Trainee,
        pair_of: Callable[[int], Pair],
        costs: Floats,
        epochs: Sequence[Batch],
        new_head: Sequence[torch.nn.Parameter] = (),
    ) -> Trainee:
        """`costs` is by row, head and label, and `epochs` holds each pass's rows."""
        settings, device = self.settings, torch_device(self.machine.device)
        used, random = np.unique(np.concatenate(epochs)), np.random.default_rng(settings.seed)
        inputs = [classifier_input(pair_of(row), trainee.manifest) for row in used.tolist()]
        tokens, network = trainee.encoder()(inputs), trainee.network(device)
        lengths, weights = (
            np.array([len(item.ids) for item in tokens]),
            torch.from_numpy(costs[used]).to(device),
        )

        def loss_of(batch: Batch) -> Tensor:
            logits = network(*tensors([tokens[row] for row in batch], trainee.manifest.pad_id, device))
            logs = logits.float().reshape(len(batch), *costs.shape[1:]).log_softmax(-1)
            loss: Tensor = -(weights[torch.from_numpy(batch)] * logs).sum(-1).mean()
            return loss

        batches = [
            batch
            for rows in epochs
            for batch in by_length(np.searchsorted(used, rows), lengths, settings.batch_size, random)
        ]
        run = repr((settings, len(batches), trainee.manifest.labels, inputs, self.task.answers.tolist()))
        fingerprint = hashlib.sha256(run.encode(errors="replace")).hexdigest()
        checkpoint = Checkpoint(self.checkpoints / fingerprint[:16], fingerprint)
        fit(network, batches, loss_of, settings, checkpoint, new_head, self.more_runs)
        return trainee
