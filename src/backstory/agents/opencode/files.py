"""The JSON store of the releases before the database: a file for each session, message and part."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct

from backstory.agents.kit.events import Event
from backstory.agents.kit.layout import children
from backstory.agents.kit.whole import Shape, decode
from backstory.agents.opencode import folders_of
from backstory.agents.opencode.following import MAX_RECORD_BYTES, Follower, Header, Thread
from backstory.agents.opencode.messages import Dated, Message, Part
from backstory.errors import InvalidInputError


class _Time(Struct):
    created: float = 0
    updated: float = 0


class _Session(Struct):
    id: str
    directory: str | None = None
    title: str | None = None
    parent: str | None = msgspec.field(default=None, name="parentID")
    time: _Time = msgspec.field(default_factory=_Time)
    revert: Any = None
    permission: Any = None


def read(path: str, cursor: bytes | None) -> Iterator[Event]:
    session = _load(path, _Session)
    messages, parts = folders_of(path)

    def load(key: str) -> Message:
        message = _load(os.path.join(messages, f"{key}.json"), Message)
        message.content = [_load(each, Part) for each in _files(os.path.join(parts, key))]
        return message

    header = Header(
        *(session.id, session.directory, session.title, session.parent),
        *(session.time.created, session.revert, session.permission),
    )
    follower = Follower(cursor)
    thread = Thread(header, _listed(messages), load, lambda time: _origin(path, time))
    yield from follower.follow(session.id, 0, thread)
    yield follower.checkpoint()


def _files(folder: str) -> list[str]:
    return [entry.path for entry in children(folder) if entry.name.endswith(".json")]


def _load(path: str, shape: type[Shape]) -> Shape:
    with open(path, "rb") as file:
        if os.fstat(file.fileno()).st_size > MAX_RECORD_BYTES:
            raise InvalidInputError(f"it is larger than {MAX_RECORD_BYTES >> 20} MiB")
        return decode(file.read(), shape)


def _listed(folder: str) -> list[tuple[str, float]]:
    """Each message's id and time, sorted by time: the time inside an id wraps around every 795 days."""
    found, time = [], 0.0
    for path in _files(folder):
        with suppress(InvalidInputError):  # it keeps its place, and is counted when it is read
            time = _load(path, Dated).time.created or time
        found.append((os.path.basename(path).removesuffix(".json"), time))
    return sorted(found, key=lambda message: message[1])


def _origin(fork: str, time: float) -> str | None:
    for path in _files(os.path.dirname(fork)):
        with suppress(InvalidInputError):
            session = _load(path, _Session)
            in_its_time = session.time.created <= time <= session.time.updated
            if in_its_time and any(time == each for _, each in _listed(folders_of(path)[0])):
                return session.id
    return None
