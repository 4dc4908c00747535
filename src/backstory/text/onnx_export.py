"""Turning an XLM-RoBERTa encoder's published weights into an ONNX network with a byte for each weight.

That network is a quarter of the size of a full-precision one, and answers in half of the time.
"""

import os
from typing import Any

import ml_dtypes  # noqa: F401  # gives NumPy the bfloat16 in which weights are published
import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

_RUNTIME = "com.microsoft"  # ONNX Runtime's own operators
_HEAD_DIMENSIONS = 32
_FIRST_POSITION = 2
# On processors without VNNI, products with weights of the full eight bits overflow.
_MATRIX_STEPS, _TABLE_STEPS = 63, 127
_ROWS_AT_ONCE = 20_000

Array = NDArray[Any]


def export(weights: str, network: str) -> None:
    """Reads the safetensors file `weights`, and writes the file `network` whole or not at all."""
    with safe_open(weights, "numpy") as tensors:
        model = _Encoder(tensors).model()
    unfinished = f"{network}.{os.getpid()}"
    onnx.save(model, unfinished, "protobuf")
    os.replace(unfinished, network)


class _Encoder:
    """A graph under construction. Each method adds nodes, and returns the name of their result."""

    def __init__(self, tensors: Any) -> None:
        self._tensors = tensors
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []
        self._dimensions = len(self._weights("embeddings.LayerNorm.bias"))

    def model(self) -> onnx.ModelProto:
        state = self._embeddings()
        for layer in range(
            len({name.split(".")[2] for name in self._tensors.offset_keys() if ".layer." in name})
        ):
            state = self._layer(state, f"encoder.layer.{layer}")
        inputs = [
            helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"])
            for name in ("input_ids", "attention_mask")
        ]
        output = helper.make_tensor_value_info(state, TensorProto.FLOAT, [1, "tokens", self._dimensions])
        graph = helper.make_graph(self._nodes, "encoder", inputs, [output], self._constants)
        operators = [helper.make_opsetid("", 20), helper.make_opsetid(_RUNTIME, 1)]
        return helper.make_model(graph, opset_imports=operators, ir_version=10)

    def _embeddings(self) -> str:
        table = self._tensors.get_tensor("embeddings.word_embeddings.weight")
        pieces = [
            _in_bytes(table[row : row + _ROWS_AT_ONCE], _TABLE_STEPS)
            for row in range(0, len(table), _ROWS_AT_ONCE)
        ]
        rows, scales = (
            self._node("Gather", np.vstack(each), "input_ids") for each in zip(*pieces, strict=True)
        )
        words = self._node("Mul", self._node("Cast", rows, to=TensorProto.FLOAT), scales)
        by_position = self._weights("embeddings.position_embeddings.weight")[_FIRST_POSITION:]
        by_position += self._weights("embeddings.token_type_embeddings.weight")[0]
        positions = self._node("CumSum", "attention_mask", np.array(1), exclusive=1)
        return self._normalised_sum(words, self._node("Gather", by_position, positions), "embeddings")

    def _layer(self, state: str, name: str) -> str:
        projected = (
            self._dense(state, f"{name}.attention.self.{each}") for each in ("query", "key", "value")
        )
        heads = self._dimensions // _HEAD_DIMENSIONS
        attended = self._node("MultiHeadAttention", *projected, domain=_RUNTIME, num_heads=heads)
        attended = self._dense(attended, f"{name}.attention.output.dense")
        state = self._normalised_sum(state, attended, f"{name}.attention.output")
        widened = self._node("Gelu", self._dense(state, f"{name}.intermediate.dense"))
        return self._normalised_sum(state, self._dense(widened, f"{name}.output.dense"), f"{name}.output")

    def _dense(self, state: str, name: str) -> str:
        matrix, scales = _in_bytes(self._weights(f"{name}.weight"), _MATRIX_STEPS)
        product = self._node("DynamicQuantizeMatMul", state, matrix.T, scales[:, 0], domain=_RUNTIME)
        return self._node("Add", product, self._weights(f"{name}.bias"))

    def _normalised_sum(self, one: str, other: str, name: str) -> str:
        scale, bias = (self._weights(f"{name}.LayerNorm.{each}") for each in ("weight", "bias"))
        return self._node("LayerNormalization", self._node("Add", one, other), scale, bias, epsilon=1e-12)

    def _node(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        result = f"result{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [result], **attributes))
        return result

    def _constant(self, values: Array) -> str:
        self._constants.append(numpy_helper.from_array(values, f"constant{len(self._constants)}"))
        return self._constants[-1].name

    def _weights(self, name: str) -> Array:
        return np.array(self._tensors.get_tensor(name), np.float32)


def _in_bytes(matrix: Array, steps: int) -> tuple[Array, Array]:
    """A matrix as whole numbers of at most `steps`, and for each row the factor that restores it."""
    matrix = matrix.astype(np.float32)
    scales = np.abs(matrix).max(axis=1, keepdims=True) / steps + np.float32(1e-12)
    return (matrix / scales).round().astype(np.int8), scales
