"""A store with two projects, in which prompts are matched on words alone and with the model."""

import pytest

from backstory.memory import entries
from backstory.memory.entries import Draft
from backstory.model import Scope
from backstory.recall.match.meaning import Meaning
from backstory.recall.match.scoring import match
from backstory.settings import Settings
from backstory.store import projects
from backstory.text.embedding import Embedder


@pytest.fixture(scope="module")
def embedder(model):
    return Embedder(model)


class Memory:
    def __init__(self, store, home, meaning):
        self.store, self.meaning = store, meaning
        self.here, self.elsewhere = (Scope(projects.of_directory(store, f"{home}/{n}").id) for n in "ab")

    def save(self, text, **fields):
        return entries.remember(self.store, Draft(text, **fields), self.here, keep_similar=True).entry.id

    def candidates(self, prompt, agent=None, **settings):
        while self.meaning and self.meaning.refresh(self.store):
            pass
        return match(self.store, prompt, self.here, agent, Settings("", **settings), (), self.meaning)

    def handed(self, prompt, **options):
        return [each.entry.id for each in self.candidates(prompt, **options) if not each.stopped_by]


@pytest.fixture(params=["words", "meaning"])
def memory(request, store, user):
    meaning = Meaning(request.getfixturevalue("embedder")) if request.param == "meaning" else None
    return Memory(store, user.home, meaning)
