"""Turns a recipe's empty ONNX graph into one that is ready for a device."""

import gzip
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort
from onnxruntime.transformers.float16 import convert_float_to_float16
from onnxruntime.transformers.onnx_model import OnnxModel
from safetensors.numpy import load_file

from claimsieve.models.recipe import ADAPTER, GRAPH, Recipe


def fill(recipe: Recipe, base_weights: Path | None) -> onnx.ModelProto:
    """An empty tensor's doc string names its values in the base; the adapter has the other empty ones."""
    model = onnx.load_from_string(gzip.decompress((recipe.folder / GRAPH).read_bytes()))
    base = load_file(base_weights) if base_weights else {}
    adapter = {name: values.astype(np.float32) for name, values in load_file(recipe.folder / ADAPTER).items()}
    for tensor in model.graph.initializer:
        if tensor.data_type != onnx.TensorProto.FLOAT:
            continue
        values = base[tensor.doc_string].astype(np.float32) if tensor.doc_string else adapter[tensor.name]
        if f"{tensor.name}.lora_A" in adapter:
            values = values + adapter[f"{tensor.name}.lora_B"] @ adapter[f"{tensor.name}.lora_A"]
        tensor.raw_data = values.tobytes()
    return model


def fold_constants(model: onnx.ModelProto, scratch: Path) -> onnx.ModelProto:
    """Also moves weights out from behind their transposes, where the quantiser would not see them."""
    options = ort.SessionOptions()
    options.log_severity_level = 3
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(scratch)
    # That fusion would turn weights' MatMuls into Gemms, which the quantiser passes over.
    ort.InferenceSession(
        model.SerializeToString(), options, ["CPUExecutionProvider"], disabled_optimizers=["MatMulAddFusion"]
    )
    folded = onnx.load(scratch)
    scratch.unlink()
    return folded


def to_fp16(model: onnx.ModelProto) -> onnx.ModelProto:
    converted: onnx.ModelProto = convert_float_to_float16(
        model, keep_io_types=True, force_fp16_initializers=True
    )
    return converted


def save(model: onnx.ModelProto, path: Path) -> None:
    OnnxModel(model).topological_sort()
    # Weights in a file of their own are mapped into memory instead of parsed.
    onnx.save(model, path, save_as_external_data=True, location="weights.bin")
