import re
import uuid

import pytest
from starlette.testclient import TestClient

from backstory.agents.kit.events import SessionInfo
from backstory.archive.ingest.batch import Batch
from backstory.store.archive import sessions
from backstory.text import times
from backstory.web.access import OneTimeLinks, on_loopback
from backstory.web.app import create_app

ORIGIN = "http://127.0.0.1:7000"


class Client(TestClient):
    """Asks the app in process, as a browser would."""

    def __init__(self, app, origin=ORIGIN):
        super().__init__(app, base_url=origin)
        self.origin = origin

    def send_form(self, path, **fields):
        csrf = re.search(r'name="csrf" value="(\w+)"', self.get("/search").text)[1]
        return self.post(path, data={"csrf": csrf, **fields}, headers={"Origin": self.origin})


@pytest.fixture
def door():
    return OneTimeLinks()


@pytest.fixture
def connect(user, door):
    """Makes a client that is not signed in."""

    def connect(access=None, origin=ORIGIN, **options):
        return Client(
            create_app(str(user.data), user.env, access or on_loopback(door, 7000), **options), origin
        )

    return connect


@pytest.fixture
def client(connect, door):
    signed_in = connect()
    signed_in.get(f"/sign-in?token={door.new_token()}").raise_for_status()
    return signed_in


@pytest.fixture
def archive(store):
    """Stores a session. Each event is its class and its fields after the session."""

    def archive(*events, agent="codex", session=None, **facts):
        session, batch = session or str(uuid.uuid4()), Batch(store)
        batch.add(agent, SessionInfo(session, **{"cwd": "/code/acme"} | facts), times.now())
        for kind, *fields in events:
            batch.add(agent, kind(session, *fields), times.now())
        batch.commit()
        return sessions.get(store, agent, session)

    return archive
