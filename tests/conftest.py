import os

import pytest
from hypothesis import HealthCheck, settings
from support.user import User

from backstory.store.database import open_store

pytest_plugins = ["support.hub_fixtures", "support.store_fixtures"]

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=60,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    """A new user with a scratch HOME. No test sees the real environment, in process or in a child."""
    scratch = User(tmp_path / "home")
    for name in list(os.environ):
        if not name.startswith("PYTEST_"):
            monkeypatch.delenv(name)
    for name, value in scratch.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(scratch.home)
    yield scratch
    scratch.settle()


@pytest.fixture
def store(user):
    with open_store(str(user.data), durable=False) as opened:
        yield opened


@pytest.fixture
def shop(user):
    return user.repository("shop")
