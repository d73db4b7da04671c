"""What a training run is given, and the record that it leaves."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from claimsieve.settings import Settings
from claimsieve.types import Pair
from claimsieve_lab.labelled import LabelledPair
from claimsieve_lab.training.adapters import STANCES, Outputs
from claimsieve_lab.training.loop import Checkpoint
from claimsieve_lab.training.settings import TrainSettings


@dataclass(frozen=True, slots=True)
class Run:
    folder: Path
    settings: TrainSettings
    machine: Settings
    train: Sequence[LabelledPair]
    validation: Sequence[LabelledPair] = ()
    unlabelled: Sequence[Pair] = ()
    teachers: Sequence[str] = ()
    outputs: Outputs = STANCES

    def checkpoint(self) -> Checkpoint:
        inputs = repr((self.settings, self.train, self.unlabelled, self.teachers))
        path = self.folder.with_name(f"{self.folder.name}.checkpoint")
        return Checkpoint(path, hashlib.sha256(inputs.encode(errors="replace")).hexdigest())

    def card(self, source: str, result: str) -> str:
        counted = Counter(item.stance for item in self.train)
        counts = ", ".join(f"{counted[stance]:,} {label}" for label, stance in self.outputs if stance)
        return (
            f"# {self.folder.name}\n\nA LoRA adapter on {source}, written by `claimsieve train`.\n\n"
            f"- Data: {len(self.train):,} labelled pairs ({counts})"
            f" and {len(self.unlabelled):,} unlabelled ones.\n"
            f"- Settings: `{self.settings.model_dump_json()}`\n- {result}\n"
        )
