"""Writes a PyTorch model, with or without a LoRA adapter, as a recipe."""

import gzip
import hashlib
import io
import json
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx import numpy_helper
from peft import PeftModel
from peft.tuners.lora import LoraLayer
from peft.utils import ModulesToSaveWrapper
from safetensors.numpy import load_file, save

from claimsieve.models import recipe
from claimsieve.models.base import optional_base_file, sha256
from claimsieve.models.recipe import Base, Manifest
from claimsieve.models.runtime import pool
from claimsieve_lab.lean import forward_pass, pools_layers

Tensors = dict[str, NDArray[Any]]

_INPUTS = ["input_ids", "attention_mask", "token_type_ids"]
_REFERENCE_PAIRS = (
    ("The council closed the bridge on Monday, and it is still shut.", "The bridge is closed."),
    ("No, the bridge is open. I drove over it an hour ago & it was fine!", "The bridge is closed."),
    ("Made lentil soup for the café's 3rd birthday. " * 12, "A comet will hit the Earth next year."),
)


def write_recipe(
    folder: Path, model: Any, tokenizer: Any, source: str, manifest: Manifest, card: str
) -> None:
    """Replaces any recipe in `folder`. It takes the adapter out of `model`, which is of no use afterwards."""
    model = model.float().cpu().eval()
    adapter = _lora_tensors(model)
    references = _references(model, tokenizer, manifest)
    graph = _trace(_without_lora(model), manifest)
    base, weights = _base(source)
    adapter |= _empty(graph, weights)
    with recipe.drafted(folder) as draft:
        (draft / recipe.GRAPH).write_bytes(gzip.compress(graph.SerializeToString(), mtime=0))
        (draft / recipe.ADAPTER).write_bytes(save(adapter))
        (draft / recipe.REFERENCES).write_text(json.dumps(references) + "\n", encoding="utf-8")
        (draft / recipe.CARD).write_text(card, encoding="utf-8")
        if base is None or optional_base_file(source, recipe.TOKENIZER) is None:
            tokenizer.backend_tokenizer.save(str(draft / recipe.TOKENIZER))
        manifest.model_copy(update={"base": base, "pad_id": tokenizer.pad_token_id}).write(draft)


def _without_lora(model: Any) -> Any:
    for layer in model.modules():
        # Unloading would put the untrained head back.
        if isinstance(layer, ModulesToSaveWrapper):
            layer.original_module = layer.modules_to_save["default"]
    return model.unload() if isinstance(model, PeftModel) else model


def _lora_tensors(model: Any) -> Tensors:
    """Rounds the model's own adapter to fp16 too, so that the references are those of what is stored."""
    tensors = {}
    for name, layer in model.named_modules():
        if isinstance(layer, LoraLayer):
            weight, scale = f"{name.removeprefix('base_model.')}.weight", layer.scaling["default"]
            for part, factor in (("lora_A", 1.0), ("lora_B", scale)):
                values = getattr(layer, part)["default"].weight
                rounded = (values.detach() * factor).half()
                values.data = rounded.float() / factor
                tensors[f"{weight}.{part}"] = rounded.contiguous().numpy()
    return tensors


@torch.no_grad()
def _references(model: Any, tokenizer: Any, manifest: Manifest) -> list[dict[str, Any]]:
    """From the model's own tokenizer and, if it has one, forward pass, to check the lean graph as well."""
    references = []
    for pair in _REFERENCE_PAIRS:
        texts = [text.strip() for text in (pair if manifest.input == "pair" else pair[:1])]
        inputs = tokenizer(*texts, truncation=True, max_length=manifest.max_tokens, return_tensors="pt")
        if pools_layers(model):
            ids = inputs["input_ids"]
            network = forward_pass(model.get_base_model(), classifier=True, max_tokens=manifest.max_tokens)
            output = network(ids, torch.ones_like(ids), torch.zeros_like(ids))[0].numpy()
        else:
            output = model(**inputs)[0][0].numpy()
        values = pool(output, manifest.pooling) if manifest.kind == "embedder" else output
        references.append(
            {"input": texts if len(texts) > 1 else texts[0], "output": [round(float(x), 5) for x in values]}
        )
    return references


def _trace(model: Any, manifest: Manifest) -> onnx.ModelProto:
    module = forward_pass(
        model, classifier=manifest.kind == "classifier", max_tokens=manifest.max_tokens
    ).eval()
    ids = torch.full((2, 16), 5)
    mask = torch.ones_like(ids)
    mask[1, 9:] = 0
    file: Any = io.BytesIO()
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")
        # Without folding, the tracing exporter keeps every weight whole and under its own name.
        torch.onnx.export(
            module,
            (ids, mask, torch.zeros_like(ids)),
            file,
            input_names=_INPUTS,
            output_names=["output"],
            dynamic_axes={name: {0: "batch", 1: "tokens"} for name in _INPUTS}
            | {"output": {0: "batch", 1: "tokens"} if manifest.kind == "embedder" else {0: "batch"}},
            opset_version=17,
            dynamo=False,
            do_constant_folding=False,
        )
    graph = onnx.load_from_string(file.getvalue())
    del graph.graph.value_info[:]
    return graph


def _base(source: str) -> tuple[Base | None, Tensors]:
    """A source with no single safetensors file is no base, and the recipe holds all the weights."""
    path = optional_base_file(source, recipe.BASE_WEIGHTS)
    if path is None:
        return None, {}
    if Path(source).is_dir():
        return Base(source=str(Path(source).resolve()), sha256=sha256(path)), load_file(path)
    return Base(source=source, revision=path.parent.name, sha256=sha256(path)), load_file(path)


def _empty(graph: onnx.ModelProto, base: Tensors) -> Tensors:
    """Takes the weights out of the graph, and returns those that the base lacks.

    They are matched by value, since transformers renames some on loading and a head keeps its name.
    """

    def key(values: NDArray[Any]) -> bytes:
        return hashlib.sha1(values.astype(np.float32).tobytes()).digest()

    names = {key(values): name for name, values in sorted(base.items())}
    own = {}
    for tensor in graph.graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT:
            values = numpy_helper.to_array(tensor)
            tensor.doc_string = names.get(key(values), "")
            if not tensor.doc_string:
                own[tensor.name] = values.copy()
            tensor.ClearField("raw_data")
    return own
