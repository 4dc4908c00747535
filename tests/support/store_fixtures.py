"""Fixtures that give a test a store that holds one of everything."""

import json
import shutil

import pytest

from scripts.freeze_store import freeze
from support.user import IN_CI, REPOSITORY


@pytest.fixture(scope="session")
def frozen_now(tmp_path_factory):
    return freeze(tmp_path_factory.mktemp("freezing"), tmp_path_factory.mktemp("stores"))


@pytest.fixture
def thaw(user):
    """Gives the user a frozen store, and returns what it must hold."""

    def copy(folder):
        user.data.mkdir(exist_ok=True)
        shutil.copy(folder / "backstory.db", user.data)
        return json.loads((folder / "expected.json").read_text(encoding="utf-8"))

    return copy


@pytest.fixture
def rich(thaw, frozen_now):
    return thaw(frozen_now)


@pytest.fixture
def first_release():
    """The `backstory` program of the first release."""
    program = REPOSITORY / ".tools" / "first-release" / ".venv" / "bin" / "backstory"
    if not program.exists():
        (pytest.fail if IN_CI else pytest.skip)("needs scripts/install_release.py to have run")
    return str(program)
