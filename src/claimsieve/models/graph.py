"""Turns a recipe's empty ONNX graph into one that is ready for a device."""

import gzip
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort
from onnx import helper, numpy_helper
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from onnxruntime.transformers.float16 import convert_float_to_float16
from onnxruntime.transformers.onnx_model import OnnxModel
from safetensors.numpy import load_file

from claimsieve.errors import FailedPreconditionError
from claimsieve.models.recipe import ADAPTER, GRAPH, Recipe

# Smaller matrices are a model's head: cheap to run, and touchy about rounding.
_QUANTISE_FROM = 128 * 128
_VOCABULARY_FROM = 10_000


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


def to_int8(model: onnx.ModelProto) -> onnx.ModelProto:
    shapes = {tensor.name: tuple(tensor.dims) for tensor in model.graph.initializer}
    matrices = {
        node.name: shapes.get(node.input[1], ()) for node in model.graph.node if node.op_type == "MatMul"
    }
    large = {name for name, shape in matrices.items() if len(shape) == 2 and np.prod(shape) >= _QUANTISE_FROM}
    # A block that does not divide the rows is padded, and the padding is multiplied too.
    block = 256 if all(matrices[name][0] % 256 == 0 for name in large) else 128
    quantiser = MatMulNBitsQuantizer(
        model,
        bits=8,
        block_size=block,
        is_symmetric=True,
        accuracy_level=4,
        nodes_to_exclude=set(matrices) - large,
    )
    quantiser.process()
    quantised: onnx.ModelProto = quantiser.model.model
    done = sum(node.op_type == "MatMulNBits" for node in quantised.graph.node)
    if done != len(large):
        raise FailedPreconditionError(f"only {done} of {len(large)} weight matrices were quantised")
    _halve_vocabulary(quantised)
    return _sorted(quantised)


def to_fp16(model: onnx.ModelProto) -> onnx.ModelProto:
    return _sorted(convert_float_to_float16(model, keep_io_types=True, force_fp16_initializers=True))


def _halve_vocabulary(model: onnx.ModelProto) -> None:
    """Stores word embeddings in 16 bits. DeBERTa's take 393 MB in 32."""
    tensors = {tensor.name: tensor for tensor in model.graph.initializer}
    for node in list(model.graph.node):
        table = tensors.get(node.input[0]) if node.op_type == "Gather" else None
        if table is None or table.data_type != onnx.TensorProto.FLOAT or table.dims[0] < _VOCABULARY_FROM:
            continue
        table.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(table).astype(np.float16), table.name))
        rows, node.output[0] = node.output[0], f"{node.output[0]}_fp16"
        model.graph.node.append(helper.make_node("Cast", [node.output[0]], [rows], to=onnx.TensorProto.FLOAT))


def _sorted(model: onnx.ModelProto) -> onnx.ModelProto:
    OnnxModel(model).topological_sort()
    return model
