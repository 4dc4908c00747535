"""The table of hook events decides what an event sets off."""

import json

import pytest

from backstory.app.hooks import answering, handlers
from backstory.settings import Settings
from backstory.store.database import open_store


@pytest.fixture
def store(user):
    user.run("remember", "--pin", "--everywhere", "Never deploy on a Friday")
    with open_store(str(user.data)) as store:
        yield store


def test_an_event_is_answered_by_its_row_and_not_at_all_without_one(user, store, monkeypatch):
    payload = {"event": "start", "session": "s", "cwd": str(user.home)}
    call = answering.parse("some-agent", json.dumps(payload).encode(), {})
    call = call._replace(event=call.event._replace(kind="tool"))
    settings = Settings(str(user.data))

    assert (call.can_receive, call.wants_worker, call.wants_sync) == (False, False, False)
    assert answering.answer(store, settings, call, {}) == answering.Answer("")

    monkeypatch.setitem(handlers.EVENTS, "tool", handlers.EVENTS["start"])
    assert (call.can_receive, call.wants_worker, call.wants_sync) == (True, True, True)
    assert "Never deploy on a Friday" in answering.answer(store, settings, call, {}).reply
