"""Trying a log reader."""

import json

import pytest

from backstory.agents.kit.events import Checkpoint, Did, Said
from backstory.store.archive import sessions, sources, steps
from support.expected import synced
from support.user import PUBLIC


def write_lines(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records))
    return path


def stored(user, agent, session):
    """After a sync, the session's steps that stand."""
    with synced(user) as store:
        number = sessions.get(store, agent, session).number
        return steps.of_session(store, number, (*steps.TURNS, "action", "recall"))


def said_in_pieces(read, path, data, cuts):
    """The turns and actions read from a file that is cut off at each of these sizes, and then whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    found, cursor = {}, None
    for size in [*sorted(cuts), len(data)]:
        path.write_bytes(data[:size])
        for event in read(str(path), cursor):
            if isinstance(event, Checkpoint):
                cursor = event.cursor
            elif isinstance(event, Said | Did):
                found[event.key] = event
    assert found
    return list(found.values())


def assert_public_logs_read(user, agent, collection):
    """Returns the agent's sessions."""
    if not (home := PUBLIC / "logs" / collection / "home").is_dir():
        pytest.skip("the public logs are not beside the repository")
    (user.home / f".{agent}").symlink_to(home / f".{agent}")
    with synced(user) as store:
        assert sources.troubled(store) == []
        return sessions.listed(store, None, every_kind=True, agent=agent, limit=-1)
