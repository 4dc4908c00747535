"""An `EmbeddingModel` value decides how texts become vectors. The second model here reuses the first's files."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from support.model import model, multilingual_model  # noqa: F401

from backstory.errors import InvalidInputError
from backstory.memory.entries import Draft, remember
from backstory.model import EVERYWHERE
from backstory.recall.match import calibration
from backstory.recall.match.meaning import Meaning
from backstory.recall.match.scoring import match
from backstory.settings import Settings
from backstory.store.database import open_store
from backstory.text.embedding import MODEL, MODELS, Embedder, model_folder

TEXT = "Releases go out on Tuesdays, after the database backup"


@pytest.fixture(scope="module")
def usual(model):  # noqa: F811
    return Embedder(model)


@pytest.fixture
def changed(model):  # noqa: F811
    return lambda **fields: Embedder(model, MODEL._replace(**fields))


# The first components of TEXT's vector by ONNX Runtime, which made the vectors that release 0.1.0 stored.
REFERENCE = {
    "english": [0.021, -0.074, 0.044, 0.011, 0.005, -0.032, -0.048, -0.078, 0.0, 0.035, 0.016, 0.124],
    "multilingual": [0.085, 0.058, 0.005, 0.025, 0.025, 0.019, 0.053, 0.039, 0.041, 0.016, -0.059, 0.02],
}
FIXTURES = {"english": "model", "multilingual": "multilingual_model"}


@pytest.mark.parametrize("name", MODELS)
def test_vectors_agree_with_another_runtime(request, name):
    embedder = Embedder(request.getfixturevalue(FIXTURES[name]), MODELS[name])
    assert embedder.embed_entry([TEXT])[0, :12] == pytest.approx(REFERENCE[name], abs=0.018)


@pytest.mark.parametrize("kept", [0, 5, 3_000_000])
@pytest.mark.parametrize("name", MODELS)
def test_weights_that_are_cut_short_are_refused(request, model, tmp_path, name, kept):  # noqa: F811
    network = MODELS[name].network.path
    shutil.copy(Path(model, MODEL.tokenizer.path), tmp_path)
    (tmp_path / network).parent.mkdir(exist_ok=True)
    with Path(request.getfixturevalue(FIXTURES[name]), network).open("rb") as whole:
        (tmp_path / network).write_bytes(whole.read(kept))
    with pytest.raises(InvalidInputError, match="is damaged"):
        Embedder(str(tmp_path), MODELS[name])


def test_stored_vectors_keep_their_tag_until_the_recipe_changes(usual, changed):
    assert usual.fingerprint == changed(prompt_prefix="query: ").fingerprint == "df4d1c08"
    recipes = [{"pooling": "first"}, {"entry_prefix": "passage: "}, {"entry_tokens": 9}, {"byte_scale": 9}]
    assert len({usual.fingerprint, *(changed(**each).fingerprint for each in recipes)}) == 5


def test_prefixes_are_put_before_entries_and_prompts(usual, changed):
    other = changed(entry_prefix="passage: ", prompt_prefix="query: ")
    assert np.array_equal(other.embed_entry([TEXT]), usual.embed_entry([f"passage: {TEXT}"]))
    assert np.array_equal(other.embed_prompt([TEXT]), usual.embed_prompt([f"query: {TEXT}"]))
    assert not np.allclose(other.embed_entry([TEXT]), other.embed_prompt([TEXT]), atol=0.01)


def test_token_limits_cut_entries_and_prompts(usual, changed):
    other = changed(entry_tokens=5, prompt_tokens=8)  # two tokens of each text mark its start and end
    assert np.array_equal(other.embed_entry([TEXT]), usual.embed_entry(["Releases go out"]))
    assert np.array_equal(other.embed_prompt([TEXT, TEXT]), usual.embed_prompt(["Releases go"] * 2))


@pytest.mark.parametrize(("pooling", "expected"), [("first", [1, 0]), ("mean", [0.6, 0.8])])
def test_pooling(changed, monkeypatch, pooling, expected):
    by_token = np.zeros((2, MODEL.dimensions), np.float32)
    by_token[0, 0], by_token[1, 1] = 3, 4
    embedder = changed(pooling=pooling)
    monkeypatch.setattr(embedder._encoder, "encode", lambda *_: [by_token])
    assert embedder.embed_entry([TEXT])[0, :2] == pytest.approx(expected)


def test_a_model_has_its_own_folder(tmp_path):
    other = MODEL._replace(folder="other")
    for file in other.files:
        (path := tmp_path / "other" / file.path).parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    assert model_folder(Settings(str(tmp_path)), other) == str(tmp_path / "other")
    assert model_folder(Settings(str(tmp_path))) is None


def test_another_model_embeds_entries_again_and_scores_with_its_own_weights(
    tmp_path, usual, changed, monkeypatch
):
    even_odds = dict.fromkeys(calibration.weights()[MODEL.calibration], 0.0)
    monkeypatch.setitem(calibration.weights(), "other", even_odds)
    first, other = Meaning(usual), Meaning(changed(pooling="first", calibration="other"))
    with open_store(str(tmp_path)) as store:
        remember(store, Draft(TEXT, "fact", EVERYWHERE), EVERYWHERE)
        assert (first.refresh(store), first.waiting(store), other.refresh(store)) == (1, 0, 1)
        (found,) = match(store, "When do releases go out?", EVERYWHERE, None, Settings(""), (), other)
    assert found.score == 0.5
