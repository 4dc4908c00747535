"""The encoder computes what its weights say, checked on a small one with random weights."""

import math

import numpy as np
import pytest

from backstory.text.encoder.bert import Encoder

WIDTH, HEAD, LAYERS = 64, 32, 2


@pytest.fixture
def weights():
    shapes = {f"embeddings.{name}_embeddings": (50, WIDTH) for name in ("word", "position", "token_type")}
    shapes["embeddings.LayerNorm"] = (WIDTH,)
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        for name in ("self.query", "self.key", "self.value", "output.dense"):
            shapes[f"{layer}.attention.{name}"] = WIDTH, WIDTH
        shapes |= {f"{layer}.intermediate.dense": (96, WIDTH), f"{layer}.output.dense": (WIDTH, 96)}
        shapes |= {f"{layer}.attention.output.LayerNorm": (WIDTH,), f"{layer}.output.LayerNorm": (WIDTH,)}
    rng, made = np.random.default_rng(0), {}
    for name, shape in shapes.items():
        made[f"{name}.weight"] = rng.normal("LayerNorm" in name, 0.15, shape).astype(np.float32)
        made[f"{name}.bias"] = rng.normal(0, 0.15, shape[0]).astype(np.float32)
    return made


def encoded(weights, ids):
    def dense(state, name):
        return state @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def normalised(state, name):
        state = (state - state.mean(1, keepdims=True)) / state.std(1, keepdims=True)
        return state * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    rows = {"word": ids, "position": np.arange(len(ids)) + 2, "token_type": 0}
    state = normalised(
        sum(weights[f"embeddings.{n}_embeddings.weight"][at] for n, at in rows.items()), "embeddings"
    )
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        query, key, value = (
            dense(state, f"{layer}.attention.self.{name}").reshape(len(ids), -1, HEAD).swapaxes(0, 1)
            for name in ("query", "key", "value")
        )
        attention = np.exp(query @ key.swapaxes(1, 2) / math.sqrt(HEAD))
        mixed = (attention / attention.sum(2, keepdims=True) @ value).swapaxes(0, 1).reshape(state.shape)
        state = normalised(
            state + dense(mixed, f"{layer}.attention.output.dense"), f"{layer}.attention.output"
        )
        wide = dense(state, f"{layer}.intermediate.dense")
        wide = wide * (1 + np.vectorize(math.erf)(wide / math.sqrt(2))) / 2
        state = normalised(state + dense(wide, f"{layer}.output.dense"), f"{layer}.output")
    return state


def test_texts_that_run_together_each_agree_with_the_plain_formulas(weights):
    texts = [[0, 7, 31, 7, 49, 2], [0, 2], [0, 11, 5, 2]]
    encoder = Encoder({name: values.copy().__getitem__ for name, values in weights.items()}, first_position=2)
    for ids, found in zip(texts, encoder.encode(texts), strict=True):
        assert found == pytest.approx(encoded(weights, ids), abs=0.003)
