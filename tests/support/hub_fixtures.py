"""Fixtures that give a test a hub, in this process or in its own."""

import importlib.util

import pytest

from support import postgres as server
from support.hub import HubProcess, LocalHub
from support.hub_proxy import Proxy
from support.user import IN_CI, PROGRAM


@pytest.fixture(scope="session")
def postgres():
    if not (server.programs() and importlib.util.find_spec("psycopg")):
        (pytest.fail if IN_CI else pytest.skip)("needs PostgreSQL's server programs and the postgres extra")
    # The write-ahead log is kept as the manual advises for purging.
    running = server.Postgres(fsync="off", wal_recycle="off")
    yield running
    running.close()


@pytest.fixture
def start_hub(tmp_path):
    started = []

    def start(name="hub", database=None, arguments=(), program=PROGRAM):
        started.append(HubProcess(tmp_path / name, database, arguments, program))
        return started[-1].start()

    yield start
    for each in started:
        each.process.kill()
    for each in started:
        each.kill()


@pytest.fixture(params=["sqlite", "postgres"])
def hubs(request, start_hub):
    """Two ways into one hub: its only process on SQLite, and two processes on PostgreSQL."""
    if request.param == "sqlite":
        return [start_hub()] * 2
    database = request.getfixturevalue("postgres").new_database()
    return [start_hub(name, database) for name in ("hub-1", "hub-2")]


@pytest.fixture
def proxy(hubs):
    with Proxy([each.url for each in hubs]) as running:
        yield running


@pytest.fixture
def hub(tmp_path):
    local = LocalHub(tmp_path)
    yield local
    local.close()


@pytest.fixture(params=["sqlite", "postgres"])
def any_hub(request, tmp_path):
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgres" else None
    local = LocalHub(tmp_path, url)
    yield local
    local.close()
