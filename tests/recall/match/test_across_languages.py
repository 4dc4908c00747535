"""With the multilingual model, meaning alone can bring an entry."""

import pytest
from support.matching import Memory
from support.model import multilingual_model  # noqa: F401

from backstory.recall.match import calibration
from backstory.recall.match.meaning import Meaning
from backstory.recall.match.scoring import evidence
from backstory.settings import Settings
from backstory.text.embedding import MULTILINGUAL, Embedder

BACKUP = "Back up the database before you run a migration"


@pytest.fixture(scope="module")
def multilingual(multilingual_model):  # noqa: F811
    return Embedder(multilingual_model, MULTILINGUAL)


@pytest.fixture
def memory(store, user, multilingual):
    made = Memory(store, user.home, Meaning(multilingual))
    for text in ["The footer is teal on every page", "Invoice numbers have no gaps", "Tests need Docker"]:
        made.save(text)
    return made


@pytest.mark.parametrize(
    "prompt", ["运行数据库迁移之前需要先备份吗", "Нужна ли резервная копия базы данных перед миграцией?"]
)
def test_a_prompt_finds_an_entry_in_another_language(memory, prompt):
    entry = memory.save(BACKUP)
    assert memory.handed(prompt) == [entry]
    assert memory.candidates(prompt)[0].words == ()


def test_a_weak_likeness_does_not_pass_however_low_the_floor(memory):
    memory.save(BACKUP)
    assert memory.handed("把登录按钮移到右上角", prompt_min_score=0) == []


def test_the_weights_are_those_of_the_features(memory):
    memory.candidates(BACKUP)
    _, (found, *_) = evidence(memory.store, BACKUP, memory.here, None, Settings(""), memory.meaning)
    assert {"bias", *found.features} == set(calibration.weights()[MULTILINGUAL.calibration])
