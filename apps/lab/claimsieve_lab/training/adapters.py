"""Gets a model ready to train: a published one with a new adapter, or a recipe with its own."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from safetensors.torch import load_file
from tokenizers import Tokenizer

from claimsieve.errors import FailedPreconditionError, InvalidArgumentError
from claimsieve.models import recipe
from claimsieve.models.base import optional_base_file
from claimsieve.models.inputs import Encoder
from claimsieve.models.recipe import Kind, Manifest
from claimsieve.stances import NEUTRAL, stance_columns
from claimsieve.types import Stance
from claimsieve_lab.export.hub import load_classifier, load_embedder
from claimsieve_lab.lean import forward_pass
from claimsieve_lab.training.settings import TrainSettings

Outputs = Sequence[tuple[str, Stance | None]]
"""Each output's label, and the stance whose weights in the base's head it starts from."""

STANCES: Outputs = tuple((str(stance), stance) for stance in Stance)

_LAYER = re.compile(r"\.layers?\.(\d+)\.")


@dataclass(frozen=True, slots=True)
class Trainee:
    model: Any
    tokenizer: Any
    source: str
    manifest: Manifest

    def encoder(self) -> Encoder:
        # The file that serving reads, since transformers rebuilds some tokenizers its own way.
        file = optional_base_file(self.source, recipe.TOKENIZER)
        text = file.read_text(encoding="utf-8") if file else self.tokenizer.backend_tokenizer.to_str()
        return Encoder(Tokenizer.from_str(text), self.manifest.max_tokens)

    def network(self, device: torch.device) -> torch.nn.Module:
        classifier = self.manifest.kind == "classifier"
        return forward_pass(
            self.model.get_base_model(), classifier=classifier, max_tokens=self.manifest.max_tokens
        ).to(device)


def open_trainee(settings: TrainSettings, kind: Kind, home: Path, outputs: Outputs = STANCES) -> Trainee:
    torch.manual_seed(settings.seed)
    source, stored, earlier = settings.base, {}, None
    if source in recipe.installed(home) or (Path(source) / recipe.MANIFEST).is_file():
        found = recipe.find(source, home, kind)
        if found.manifest.base is None:
            raise FailedPreconditionError(f"recipe {found.name!r} has no base model to train on")
        source, stored, earlier = (
            found.manifest.base.source,
            load_file(found.folder / recipe.ADAPTER),
            found.manifest,
        )
    stored = {name.removeprefix("model."): values.float() for name, values in stored.items()}
    if kind == "embedder":
        model, tokenizer, published = load_embedder(source)
        manifest = earlier or published
    else:
        model, tokenizer = load_classifier(source, earlier.labels if earlier else ())
        limit = min(tokenizer.model_max_length, 512)
        manifest = earlier or Manifest(kind=kind, input="pair", max_tokens=limit)
    model.load_state_dict(stored, strict=False)
    labels = tuple(label for label, _ in outputs) if kind == "classifier" else ()
    if labels and not (earlier and earlier.labels == labels):
        _give_outputs(model, outputs)
    update = settings.model_dump(
        include={"max_tokens", "max_chars", "normalises", "languages"}, exclude_none=True
    )
    update["pad_id"] = tokenizer.pad_token_id
    manifest = manifest.model_copy(update={"labels": labels, **update})
    adapted = _with_lora(model, stored, settings.rank)
    _freeze(adapted, settings.frozen_layers)
    return Trainee(adapted, tokenizer, source, manifest)


def _freeze(model: Any, layers: int) -> None:
    if layers and layers >= (depth := model.config.num_hidden_layers):
        raise InvalidArgumentError(f"must be less than the model's {depth} layers", "frozen_layers")
    for name, weight in model.named_parameters():
        if (layer := _LAYER.search(name)) and int(layer[1]) < layers:
            weight.requires_grad_(False)


def _give_outputs(model: Any, outputs: Outputs) -> None:
    """Each starts from the old output that meant the same; NLI's neutral serves for two stances."""
    name, old = [
        (name, layer) for name, layer in model.named_modules() if isinstance(layer, torch.nn.Linear)
    ][-1]
    new = torch.nn.Linear(old.in_features, len(outputs))
    labels = [label.lower() for _, label in sorted(model.config.id2label.items())]
    try:
        rows = {stance: row for row, stance in enumerate(stance_columns(labels))}
    except FailedPreconditionError:
        rows = {}
    if NEUTRAL in labels:
        rows.setdefault(Stance.DISCUSS, labels.index(NEUTRAL))
    with torch.no_grad():
        for index, (_, stance) in enumerate(outputs):
            if stance in rows:
                new.weight[index], new.bias[index] = old.weight[rows[stance]], old.bias[rows[stance]]
    model.set_submodule(name, new)
    model.num_labels = len(outputs)
    model.config.id2label = {index: label for index, (label, _) in enumerate(outputs)}


def _with_lora(model: Any, stored: dict[str, torch.Tensor], rank: int) -> Any:
    linear = {name: layer for name, layer in model.named_modules() if isinstance(layer, torch.nn.Linear)}
    targets = [name for name in linear if _LAYER.search(name)]
    rank = next((len(values) for name, values in stored.items() if name.endswith(".lora_A")), rank)
    adapted = get_peft_model(model, LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=targets))
    for name in targets:
        # Mixed precision would only cast the input back again.
        model.get_submodule(name).cast_input_dtype_enabled = False
    for name, layer in linear.items():
        if f"{name}.weight.lora_A" in stored:
            lora = model.get_submodule(name)
            lora.lora_A["default"].weight.data = stored[f"{name}.weight.lora_A"]
            lora.lora_B["default"].weight.data = stored[f"{name}.weight.lora_B"] / lora.scaling["default"]
        if name.startswith("classifier"):
            layer.requires_grad_(True)
    return adapted
