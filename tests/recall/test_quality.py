"""A floor on how well prompts bring entries, on the model-labelled set recall-dev.

The shipped weights were fitted on this set among others, so these counts guard against regressions and are
no measure of quality. Each least number of hits is three below what recall reaches; raise it when that improves.
"""

import pytest
from support.model import model  # noqa: F401

from backstory.recall.ask import Ask
from backstory.recall.prompt import compose
from backstory.settings import Settings
from backstory.text.embedding import Embedder
from benchmarks.recall import data

MOST_FALSE = 6  # 5%
LEAST_PRECISION = 0.9


@pytest.mark.parametrize(
    ("has_model", "has_cues", "least_hits"),
    [(True, True, 92), (True, False, 63), (False, True, 85), (False, False, 59)],
    ids=["model and cues", "model alone", "cues alone", "neither"],
)
def test_prompts_bring_their_entries_and_little_else(request, has_model, has_cues, least_hits):
    notes, prompts = data.sets()[0]
    embedder = Embedder(request.getfixturevalue("model")) if has_model else None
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
