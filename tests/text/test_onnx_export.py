"""The exported network computes what the published weights say, checked on a small encoder with random ones."""

import math

import numpy as np
import onnxruntime
import pytest
from safetensors.numpy import save_file

from backstory.errors import BackstoryError
from backstory.settings import Settings
from backstory.text.embedding import fetch
from backstory.text.onnx_export import export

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


def test_the_network_agrees_with_the_weights_within_rounding(weights, tmp_path):
    save_file(weights, tmp_path / "weights")
    export(str(tmp_path / "weights"), str(tmp_path / "network"))
    ids = np.array([0, 7, 31, 7, 49, 2])
    inputs = {"input_ids": ids[None], "attention_mask": np.ones_like(ids)[None]}
    ((found,),) = onnxruntime.InferenceSession(tmp_path / "network").run(None, inputs)
    assert np.abs(found - encoded(weights, ids)).mean() < 0.04


@pytest.mark.parametrize("is_cut_short", [True, False])
def test_damaged_or_foreign_weights_are_refused_by_name(tmp_path, is_cut_short):
    (tmp_path / "tokenizer.json").touch()
    save_file({"other": np.zeros(3)}, tmp_path / "model.safetensors")
    if is_cut_short:
        (tmp_path / "model.safetensors").write_bytes(b"\x01")
    with pytest.raises(BackstoryError, match=r"Cannot make .* from .*model\.safetensors"):
        fetch(Settings("", embedding="multilingual", model=str(tmp_path)))
