"""Reading an encoder's published weights, from a safetensors file or a quantised ONNX file.

The file is mapped, not loaded: most of it is the table of tokens, of which a text needs a few rows.
"""

import json
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float32]
Bytes = NDArray[np.uint8]
# Gives a tensor's rows for an index, and all of it for `...`.
Tensor = Callable[[Any], Array]

# Field numbers and data types in onnx.proto.
_GRAPH, _NODE, _INITIALIZER = 7, 1, 5
_NODE_INPUT, _NODE_NAME = 1, 3
_DIMENSION, _TYPE, _FLOATS, _INTEGERS, _NAME, _RAW = 1, 2, 4, 5, 8, 9
_FLOAT = 1
_TYPES = {_FLOAT: "<f4", 2: "u1", 3: "i1"}
_VARINT, _DELIMITED = 0, 2


def read(path: str) -> dict[str, Tensor]:
    """The file's tensors, by the names and in the shapes that PyTorch gives them."""
    data = np.asarray(np.memmap(path, np.uint8, "r"))
    return _onnx(data) if path.endswith(".onnx") else _safetensors(data)


def _safetensors(data: Bytes) -> dict[str, Tensor]:
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    tensors: dict[str, Tensor] = {}
    for name, about in json.loads(data[8:start].tobytes()).items():
        if about.get("dtype") == "BF16":
            values = data[start:][slice(*about["data_offsets"])].view("<u2").reshape(about["shape"])
            tensors[name] = partial(_widened, values)
    return tensors


def _widened(values: NDArray[np.uint16], rows: Any) -> Array:
    """A bfloat16 is the upper half of a float32."""
    widened: Array = (values[rows].astype(np.uint32) << 16).view(np.float32)
    return widened


def _onnx(data: Bytes) -> dict[str, Tensor]:
    graph = _fields(_fields(data.data)[_GRAPH][0])
    arrays = {
        str(each[_NAME][0], "utf-8"): _array(each)
        for each in map(_fields, graph[_INITIALIZER])
        if each[_TYPE][0] in _TYPES
    }

    def restored(name: str, rows: Any) -> Array:
        steps = arrays[f"{name}_quantized"][rows].astype(np.float32) - arrays[f"{name}_zero_point"]
        values: Array = steps * arrays[f"{name}_scale"]
        return values

    def transposed(name: str, rows: Any) -> Array:
        return restored(name, ...).T[rows]  # type: ignore[no-any-return]

    tensors: dict[str, Tensor] = {}
    for name, values in arrays.items():
        stem = name.removesuffix("_quantized")
        tensors[stem] = values.__getitem__ if stem == name else partial(restored, stem)
    # A matrix has lost its name, which the node that multiplies by it still bears.
    for node in map(_fields, graph[_NODE]):
        if (name := str(node[_NODE_NAME][0], "utf-8")).endswith("/MatMul_quant"):
            matrix = str(node[_NODE_INPUT][1], "utf-8").removesuffix("_quantized")
            tensors[".".join([*name.split("/")[1:-1], "weight"])] = partial(transposed, matrix)
    return tensors


def _array(tensor: dict[int, list[Any]]) -> NDArray[Any]:
    kind = _TYPES[tensor[_TYPE][0]]
    if stored := tensor[_RAW] or tensor[_FLOATS]:
        return np.frombuffer(stored[0], kind).reshape(tensor[_DIMENSION])
    packed, position, integers = tensor[_INTEGERS][0], 0, []
    while position < len(packed):
        integer, position = _varint(packed, position)
        integers.append(integer & 0xFF)
    return np.frombuffer(bytes(integers), kind).reshape(tensor[_DIMENSION])


def _fields(message: memoryview) -> dict[int, list[Any]]:
    """A protocol buffer's values by field number: integers, and views of all else."""
    fields: dict[int, list[Any]] = defaultdict(list)
    position = 0
    while position < len(message):
        key, position = _varint(message, position)
        number, position = _varint(message, position)
        if key & 7 == _VARINT:
            fields[key >> 3].append(number)
        elif key & 7 == _DELIMITED and position + number <= len(message):
            fields[key >> 3].append(message[position : position + number])
            position += number
        else:
            raise ValueError("it is cut short, or not in ONNX format")
    return fields


def _varint(message: memoryview, position: int) -> tuple[int, int]:
    """The integer at a position, and the position after it."""
    number = 0
    for count, byte in enumerate(message[position : position + 10]):
        number |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return number, position + count + 1
    raise ValueError("it is cut short, or not in ONNX format")
