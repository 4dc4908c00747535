"""The BERT encoder, of which both embedding models are one: token ids in, a vector for each token out."""

import math
from collections.abc import Mapping, Sequence
from itertools import accumulate, count, pairwise, takewhile

import numpy as np
from threadpoolctl import threadpool_limits

from backstory.text.encoder.weights import Array, Tensor

_HEAD_DIMENSIONS = 32
_EPSILON = 1e-12
_GELU = math.sqrt(2 / math.pi), 0.044715 * math.sqrt(2 / math.pi)


class Encoder:
    """Holds the layers' weights. Several threads may use it at once."""

    def __init__(self, tensors: Mapping[str, Tensor], first_position: int) -> None:
        threadpool_limits(1)  # texts are short, so more threads only spin
        self._words = tensors["embeddings.word_embeddings.weight"]
        self._positions = tensors["embeddings.position_embeddings.weight"](slice(first_position, None))
        self._positions += tensors["embeddings.token_type_embeddings.weight"](0)
        self._norm = _Norm(tensors, "embeddings")
        names = (f"encoder.layer.{number}" for number in count())
        self._layers = [
            _Layer(tensors, name)
            for name in takewhile(lambda name: f"{name}.output.dense.bias" in tensors, names)
        ]
        self.dimensions: int = self._positions.shape[1]

    def encode(self, texts: Sequence[Sequence[int]]) -> list[Array]:
        """For each text, a row for each token. Texts run together, since reading the weights is half of the cost."""
        spans = [slice(*ends) for ends in pairwise(accumulate(map(len, texts), initial=0))]
        state = self._norm(np.vstack([self._words(list(ids)) + self._positions[: len(ids)] for ids in texts]))
        for layer in self._layers:
            state = layer(state, spans)
        return [state[span] for span in spans]


class _Layer:
    def __init__(self, tensors: Mapping[str, Tensor], name: str) -> None:
        self._project = _Dense(
            tensors, *(f"{name}.attention.self.{each}" for each in ("query", "key", "value"))
        )
        self._join = _Dense(tensors, f"{name}.attention.output.dense")
        self._attention_norm = _Norm(tensors, f"{name}.attention.output")
        self._widen = _Dense(tensors, f"{name}.intermediate.dense")
        self._narrow = _Dense(tensors, f"{name}.output.dense")
        self._norm = _Norm(tensors, f"{name}.output")

    def __call__(self, state: Array, spans: Sequence[slice]) -> Array:
        projected = self._project(state)
        state = self._attention_norm(
            state + self._join(np.vstack([_attended(projected[each]) for each in spans]))
        )
        return self._norm(state + self._narrow(_gelu(self._widen(state))))


class _Dense:
    """One or more linear maps of the same input, with their results side by side."""

    def __init__(self, tensors: Mapping[str, Tensor], *names: str) -> None:
        self._matrix = np.ascontiguousarray(np.vstack([tensors[f"{name}.weight"](...) for name in names]).T)
        self._bias = np.hstack([tensors[f"{name}.bias"](...) for name in names])

    def __call__(self, state: Array) -> Array:
        result: Array = state @ self._matrix
        result += self._bias
        return result


class _Norm:
    def __init__(self, tensors: Mapping[str, Tensor], name: str) -> None:
        self._scale, self._bias = (
            tensors[f"{name}.LayerNorm.{each}"](...).copy() for each in ("weight", "bias")
        )

    def __call__(self, state: Array) -> Array:
        """Normalises each row, in place."""
        state -= state.mean(axis=1, keepdims=True)
        state /= np.sqrt(np.vecdot(state, state) / state.shape[1] + _EPSILON)[:, None]
        state *= self._scale
        state += self._bias
        return state


def _attended(projected: Array) -> Array:
    """Self-attention within one text, from its queries, keys and values side by side."""
    query, key, value = projected.reshape(len(projected), 3, -1, _HEAD_DIMENSIONS).transpose(1, 2, 0, 3)
    scores = (query / math.sqrt(_HEAD_DIMENSIONS)) @ key.swapaxes(1, 2)
    scores -= scores.max(axis=2, keepdims=True)
    np.exp(scores, out=scores)
    mixed: Array = scores @ value / scores.sum(axis=2, keepdims=True)
    return mixed.swapaxes(0, 1).reshape(len(projected), -1)


def _gelu(state: Array) -> Array:
    """The usual approximation by tanh, within 0.0005, since NumPy has no error function."""
    result = state * state
    result *= _GELU[1]
    result += _GELU[0]
    result *= state
    np.tanh(result, out=result)
    result += 1
    result *= state
    result *= 0.5
    return result
