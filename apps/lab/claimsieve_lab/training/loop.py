"""The optimisation loop that every kind of training shares, with checkpoints."""

import logging
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from claimsieve.errors import FailedPreconditionError
from claimsieve.models.inputs import Tokens, padded
from claimsieve.settings import Device
from claimsieve_lab.training.settings import TrainSettings

log = logging.getLogger(__name__)

Batch = NDArray[np.int64]

CHECKPOINT_SECONDS = 30.0
_WARM_UP = 0.06
# A head that starts from nothing needs a rate at which the adapter under it would sometimes collapse.
_NEW_HEAD_PACE = 10
# Batches are cut from runs of this many, sorted by length: little padding, and still mixed.
_BATCHES_A_RUN = 32


@dataclass(frozen=True, slots=True)
class Checkpoint:
    path: Path
    fingerprint: str
    """Of the data and settings. A checkpoint from another run is not resumed."""


def torch_device(wanted: Device) -> torch.device:
    if wanted is Device.CUDA and not torch.cuda.is_available():
        raise FailedPreconditionError("CUDA was asked for, but PyTorch finds no GPU")
    return torch.device("cuda" if wanted is not Device.CPU and torch.cuda.is_available() else "cpu")


def mixed_precision(device: torch.device) -> torch.autocast:
    # Without the instructions for it, bf16 is many times slower than fp32.
    native = (
        torch.cuda.is_bf16_supported() if device.type == "cuda" else torch.cpu._is_avx512_bf16_supported()
    )
    return torch.autocast(device.type, torch.bfloat16, enabled=native)


def tensors(batch: Sequence[Tokens], pad_id: int, device: torch.device) -> list[torch.Tensor]:
    width = -(-max(len(tokens.ids) for tokens in batch) // 8) * 8
    return [
        torch.from_numpy(array).to(device, non_blocking=True)
        for array in padded(batch, width, pad_id).values()
    ]


def by_length(rows: Batch, lengths: Batch, size: int, random: np.random.Generator) -> list[Batch]:
    rows = random.permutation(rows)
    runs = np.split(rows, range(size * _BATCHES_A_RUN, len(rows), size * _BATCHES_A_RUN))
    batches = [
        batch
        for run in runs
        for batch in np.split(run[np.argsort(lengths[run])], range(size, len(run), size))
    ]
    return [batches[index] for index in random.permutation(len(batches))]


def fit(
    network: torch.nn.Module,
    batches: Sequence[Batch],
    loss_of: Callable[[Batch], torch.Tensor],
    settings: TrainSettings,
    checkpoint: Checkpoint,
    new_head: Sequence[torch.nn.Parameter] = (),
    more_runs: float = 0,
) -> None:
    """`batches` covers all epochs. A resumed run ends with the weights of an unbroken one.

    `more_runs` is the most training that the command may do afterwards, in runs of this size.
    """
    trained = [weight for weight in network.parameters() if weight.requires_grad]
    rest = [weight for weight in trained if not any(weight is other for other in new_head)]
    groups = [{"params": rest, "pace": 1}, {"params": new_head, "pace": _NEW_HEAD_PACE}]
    optimiser = torch.optim.AdamW(groups, weight_decay=0.01, fused=True)
    first = _resume(checkpoint, trained, optimiser)
    network.train(settings.dropout)
    saved = started = time.monotonic()
    losses = []
    for step in range(first, len(batches)):
        torch.manual_seed(settings.seed * 1_000_003 + step)
        share = (step + 0.5) / len(batches)
        rate = settings.learning_rate * min(share / _WARM_UP, (1 - share) / (1 - _WARM_UP))
        for group in optimiser.param_groups:
            group["lr"] = rate * group["pace"]
        with mixed_precision(trained[0].device):
            loss = loss_of(batches[step])
        loss.backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(trained, 1.0)
        optimiser.step()
        optimiser.zero_grad()
        losses.append(loss.detach())
        if time.monotonic() - saved > CHECKPOINT_SECONDS or step + 1 == len(batches):
            _save(checkpoint, step + 1, trained, optimiser)
            pace = (time.monotonic() - started) / (step + 1 - first)
            left = time_left(pace * (len(batches) - step - 1), pace * len(batches) * more_runs)
            log.info("Step %d of %d, loss %.3f%s", step + 1, len(batches), torch.stack(losses).mean(), left)
            saved, losses = time.monotonic(), []
    network.eval()


def time_left(own_seconds: float, later_seconds: float) -> str:
    """The end of a progress line."""
    own, total = (math.ceil(seconds / 60) for seconds in (own_seconds, own_seconds + later_seconds))
    if later_seconds:
        return f"; up to about {total} min left in all"
    return f"; about {own} min left" if own else ""


def _save(
    checkpoint: Checkpoint, step: int, trained: Sequence[torch.Tensor], optimiser: torch.optim.Optimizer
) -> None:
    state = {
        "fingerprint": checkpoint.fingerprint,
        "step": step,
        "weights": trained,
        "optimiser": optimiser.state_dict(),
    }
    partial = checkpoint.path.with_name(f"{checkpoint.path.name}.partial")
    partial.parent.mkdir(parents=True, exist_ok=True)
    torch.save(state, partial)
    partial.replace(checkpoint.path)


def _resume(checkpoint: Checkpoint, trained: Sequence[torch.Tensor], optimiser: torch.optim.Optimizer) -> int:
    if not checkpoint.path.exists():
        return 0
    state = torch.load(checkpoint.path, map_location="cpu", weights_only=True)
    if state["fingerprint"] != checkpoint.fingerprint:
        raise FailedPreconditionError(
            f"{checkpoint.path} is from a run with other data or settings; repeat that run, or delete it"
        )
    for weight, values in zip(trained, state["weights"], strict=True):
        weight.data.copy_(values)
    optimiser.load_state_dict(state["optimiser"])
    log.info("Resuming from step %d", state["step"])
    return int(state["step"])
