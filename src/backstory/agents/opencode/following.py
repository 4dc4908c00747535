"""Following sessions whose messages are edited in place, and taken back, after they were first read."""

import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from backstory.agents.kit.events import (
    BadRecord,
    Checkpoint,
    Did,
    Event,
    Moved,
    Restated,
    Rewound,
    Said,
    SessionInfo,
    millis,
)
from backstory.agents.opencode import messages, tools
from backstory.agents.opencode.messages import Message
from backstory.errors import InvalidInputError
from backstory.model import DAY, SessionKind
from backstory.text import times

MAX_RECORD_BYTES = 64 << 20
_CHECKPOINT_MESSAGES = 2000
_PLACEHOLDER_TITLE = re.compile(r"(?:New|Child) session - \d{4}-")


class Header(NamedTuple):
    id: str
    directory: str | None
    title: str | None
    parent: str | None
    created: float | None
    revert: Any
    permission: Any
    forked_from: str | None = None
    task_type: str | None = None  # ZCode's


class Thread(NamedTuple):
    """One session in any of the stores."""

    header: Header
    messages: list[tuple[str, float]]  # each one's id and time, in order
    load: Callable[[str], Message]
    origin: Callable[[float], str | None]  # the earlier session that holds a message of this time


class Flavour(NamedTuple):
    """The rules in which ZCode differs from OpenCode."""

    kind: Callable[[Header], SessionKind]
    standing: Callable[[list[str], dict[str, Any]], list[str]]  # the messages that a revert leaves


class _Mark(Struct, array_like=True):
    stamp: int  # 0 while a reply is under way
    seen: int
    check: int  # of the ids seen, to notice that some were taken back
    resume: int  # messages before the latest reply no longer change
    running: tools.Running = {}


def _kind(header: Header) -> SessionKind:
    if header.parent:
        return "subagent"
    # `opencode run` has nobody to put a question to.
    rules = header.permission if isinstance(header.permission, list) else []
    return "headless" if {"permission": "question", "pattern": "*", "action": "deny"} in rules else "unknown"


def _standing(ids: list[str], revert: dict[str, Any]) -> list[str]:
    if revert.get("messageID") not in ids:
        return ids
    return ids[: ids.index(revert["messageID"]) + bool(revert.get("partID"))]


OPENCODE = Flavour(_kind, _standing)


def checksum(*values: object) -> int:
    return zlib.crc32(msgspec.json.encode(values)) + 1


class Follower:
    """Remembers how far each session of one database or file has been read."""

    def __init__(self, cursor: bytes | None, flavour: Flavour = OPENCODE) -> None:
        self._marks = msgspec.json.decode(cursor or b"{}", type=dict[str, _Mark])
        self._flavour = flavour
        self._restarted = not cursor
        self._unsaved = 0

    def is_current(self, name: str, stamp: int) -> bool:
        return name in self._marks and self._marks[name].stamp == stamp

    def checkpoint(self) -> Checkpoint:
        restarted, self._restarted, self._unsaved = self._restarted, False, 0
        return Checkpoint(msgspec.json.encode(self._marks), restarted)

    def follow(self, name: str, stamp: int, thread: Thread) -> Iterator[Event]:
        header, earlier = thread.header, self._marks.get(name)
        revert = header.revert if isinstance(header.revert, dict) else {}
        ids = [key for key, _ in thread.messages]
        undone = set(ids).difference(self._flavour.standing(ids, revert) if revert else ids)
        goes_on = earlier is not None and earlier.check == checksum(revert, ids[: earlier.seen])
        resume, origin = (earlier.resume, None) if earlier and goes_on else _own_start(thread, ids)
        yield self._info(header, origin)
        standing, finished, by_user = set(), not ids[resume:], False
        running = earlier.running if earlier and goes_on else {}
        for index, key in enumerate(ids[resume:], resume):
            try:
                message = thread.load(key)
                found = list(messages.events(header.id, key, message, running, by_user))
            except (InvalidInputError, ValueError, TypeError, AttributeError, RecursionError):
                standing.add(key)
                yield BadRecord(f"a message is damaged, or larger than {MAX_RECORD_BYTES >> 20} MiB")
                continue
            if not header.directory and message.path:
                yield SessionInfo(header.id, cwd=message.path.cwd)
            if cwd := _directory(thread, message, ids[index + 1 : index + 2]):
                yield Moved(header.id, cwd)
            yield from found
            keys = [event.key for event in found if isinstance(event, Said | Did)]
            if key in undone:
                yield from (Rewound(header.id, each, each) for each in keys)
            else:
                standing.update(keys)
            finished = message.ends_turn
            # A shell command is read again together with the message that announces it.
            resume = index - by_user if message.role == "assistant" else resume
            by_user = message.announces_shell
            self._unsaved += 1
            if self._unsaved >= _CHECKPOINT_MESSAGES:
                yield self.checkpoint()
        if earlier and not goes_on:
            yield Restated(header.id, frozenset(standing))
        # A turn that is unfinished after a day is no longer watched.
        settled = finished or thread.messages[-1][1] < times.now() - DAY
        self._marks[name] = _Mark(stamp if settled else 0, len(ids), checksum(revert, ids), resume, running)

    def _info(self, header: Header, origin: str | None) -> SessionInfo:
        kind = self._flavour.kind(header)
        parent, forked_from = (header.parent, None) if kind == "subagent" else (None, header.parent)
        return SessionInfo(
            header.id,
            cwd=header.directory or None,
            kind=kind,
            title=None if _PLACEHOLDER_TITLE.match(header.title or "") else header.title,
            parent=parent,
            forked_from=header.forked_from or forked_from or origin,
            at=millis(header.created),
        )


def _directory(thread: Thread, message: messages.Message, following: list[str]) -> str | None:
    """Where a message was written. A prompt does not say, so the reply that follows it does."""
    if message.role == "user" and following:
        with suppress(InvalidInputError, ValueError, TypeError, AttributeError, RecursionError):
            message = thread.load(following[0])
    return message.path.cwd if message.path else None


def _own_start(thread: Thread, ids: list[str]) -> tuple[int, str | None]:
    """How many messages a fork copied, and from where. Copies have new ids, but are older than their session."""
    time_of, created = dict(thread.messages), thread.header.created or 0
    copied = next((index for index, key in enumerate(ids) if time_of[key] >= created), len(ids))
    origin = thread.origin(time_of[ids[copied - 1]]) if copied else None
    # Where the origin was deleted, the copies are all that is left of it.
    return (copied, origin) if origin else (0, None)
