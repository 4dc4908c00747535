"""A floor on how well prompts bring entries, on the model-labelled set recall-dev.

The weights were not fitted on it. Each least number of hits is three below what recall reaches; raise it when
that improves.
"""

import pytest
from support.model import model, multilingual_model  # noqa: F401

from backstory.recall.ask import Ask
from backstory.recall.prompt import compose
from backstory.settings import Settings
from backstory.text.embedding import MODELS, Embedder
from benchmarks.recall import data

MOST_FALSE = 6  # 5%
LEAST_PRECISION = 0.9


@pytest.mark.parametrize(
    ("embedding", "has_cues", "least_hits"),
    [
        ("english", True, 90),
        ("english", False, 61),
        ("multilingual", True, 91),
        (None, True, 89),
        (None, False, 57),
    ],
    ids=["model and cues", "model alone", "multilingual and cues", "cues alone", "neither"],
)
def test_prompts_bring_their_entries_and_little_else(request, embedding, has_cues, least_hits):
    notes, prompts = data.sets()[0]
    fixture = "multilingual_model" if embedding == "multilingual" else "model"
    embedder = Embedder(request.getfixturevalue(fixture), MODELS[embedding]) if embedding else None
    hits = false = right = wrong = 0
    with data.world(notes, prompts, embedder, cues=has_cues) as world:
        for prompt in prompts:
            ask = Ask(world.store, Settings(""), world.scopes[prompt.project])
            handed = {world.keys[item.id] for item in compose(ask, prompt.text, world.meaning).items}
            needed, unwelcome = handed & {*prompt.relevant}, handed - {*prompt.relevant, *prompt.acceptable}
            hits += bool(needed)
            false += bool(unwelcome) and not prompt.relevant
            right, wrong = right + len(needed), wrong + len(unwelcome)
    assert hits >= least_hits, "of the 122 prompts that need an entry"
    assert false <= MOST_FALSE, "of the 118 prompts that need no entry"
    assert right / (right + wrong) >= LEAST_PRECISION
