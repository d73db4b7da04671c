"""Fits one encoder with a head for each narrative."""

import hashlib
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from claimsieve.models.recipe import Calibration
from claimsieve.settings import Settings
from claimsieve_lab.signals.task import MAX_CHARS, Task
from claimsieve_lab.training.adapters import Trainee, open_trainee
from claimsieve_lab.training.loop import Batch, Checkpoint, by_length, fit, tensors, torch_device
from claimsieve_lab.training.settings import TrainSettings

DEFAULTS = {"learning_rate": 3e-4, "batch_size": 16, "max_tokens": 256, "max_chars": MAX_CHARS}
# New heads need this many steps however few the posts, and many posts need no more than two passes.
_STEPS = 400
_EPOCHS = (2, 10)


def fit_encoder(task: Task, settings: TrainSettings, machine: Settings, checkpoints: Path) -> Trainee:
    device, random = torch_device(machine.device), np.random.default_rng(settings.seed)
    outputs = [(f"{head}:{label}", None) for head in range(task.heads) for label in task.labels]
    trainee = open_trainee(settings, "classifier", machine.home, outputs)
    trainee.model.config.pool_layers = True
    fresh = {"input": "text", "heads": task.heads, "reads_context": False, "calibration": Calibration()}
    trainee = replace(trainee, manifest=trainee.manifest.model_copy(update=fresh))
    tokens, network = trainee.encoder()(list(task.texts)), trainee.network(device)
    costs = torch.from_numpy(task.chosen * task.weights).to(device)

    def loss_of(batch: Batch) -> torch.Tensor:
        logits = network(*tensors([tokens[row] for row in batch], trainee.manifest.pad_id, device))
        logs = logits.float().reshape(len(batch), task.heads, -1).log_softmax(-1)
        loss: torch.Tensor = -(costs[torch.from_numpy(batch)] * logs).sum(-1).mean()
        return loss

    epochs = int(np.clip(math.ceil(_STEPS * settings.batch_size / len(tokens)), *_EPOCHS))
    lengths = np.array([len(item.ids) for item in tokens])
    batches = [
        batch
        for _ in range(settings.epochs if "epochs" in settings.model_fields_set else epochs)
        for batch in by_length(np.arange(len(tokens)), lengths, settings.batch_size, random)
    ]
    inputs = repr((settings, len(batches), outputs, task.texts, task.answers.tolist()))
    fingerprint = hashlib.sha256(inputs.encode(errors="replace")).hexdigest()
    head = list(
        [layer for layer in trainee.model.modules() if isinstance(layer, torch.nn.Linear)][-1].parameters()
    )
    fit(network, batches, loss_of, settings, Checkpoint(checkpoints / fingerprint[:16], fingerprint), head)
    return trainee
