"""Hermes's session database."""

import os
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import apsw
import msgspec

from backstory.agents.hermes import messages, results, senders, words
from backstory.agents.hermes.messages import Message
from backstory.agents.kit import turns
from backstory.agents.kit.actions import did
from backstory.agents.kit.calls import started
from backstory.agents.kit.database import columns, opened, selection
from backstory.agents.kit.events import (
    BadRecord,
    Checkpoint,
    Did,
    Disowned,
    Event,
    Restated,
    Rewound,
    Said,
    SessionInfo,
    millis,
)
from backstory.errors import InvalidInputError
from backstory.model import SessionKind

_CHECKPOINT_MESSAGES = 2000


class _Session(NamedTuple):
    id: str
    source: str
    title: str | None
    parent_session_id: str | None
    started_at: float | None
    end_reason: str | None
    cwd: str | None
    git_branch: str | None
    user_id: str | None
    chat_type: str | None
    model_config: str | None


class _Seen(NamedTuple):
    """Enough of a session to tell that it changed, and whether it only grew."""

    rows: int
    active: int
    last: int
    kind: str
    described: int  # the length of its title and directory


def read(path: str, cursor: bytes | None) -> Iterator[Event]:
    seen = msgspec.json.decode(cursor, type=dict[str, _Seen]) if cursor else {}
    accounts = senders.listed(os.path.dirname(path))
    restarted, unsaved = not cursor, 0
    with opened(path) as db:
        if not (present := columns(db, "messages")):
            raise InvalidInputError("the database has no table of messages")
        counts = f"count(*), {'count(*) FILTER (WHERE active)' if 'active' in present else 'count(*)'}"
        sql = f"SELECT {selection(db, 'sessions', *_Session._fields)} FROM sessions ORDER BY started_at"
        sessions = {row[0]: _Session(*row) for row in db.execute(sql)}
        totals = {
            row[0]: row[1:]
            for row in db.execute(f"SELECT session_id, {counts}, max(id) FROM messages GROUP BY session_id")
        }
        for session in (each for each in sessions.values() if each.id in totals):
            (rows, active, last), before = totals[session.id], seen.get(session.id)
            kind = _kind(session, accounts)
            now = _Seen(rows, active, last, kind, len(f"{session.title}{session.cwd}"))
            if now == before:
                continue
            sql = f"SELECT {counts} FROM messages WHERE session_id = ? AND id <= ?"
            grew = (
                before
                and before.kind == kind
                and db.execute(sql, (session.id, before.last)).get == before[:2]
            )
            parent = sessions.get(session.parent_session_id)
            yield from _session(db, session, parent, kind, before.last if before and grew else 0)
            seen[session.id], unsaved = now, unsaved + rows
            if unsaved >= _CHECKPOINT_MESSAGES:
                yield Checkpoint(msgspec.json.encode(seen), restarted)
                restarted, unsaved = False, 0
    yield Checkpoint(msgspec.json.encode({name: seen[name] for name in seen if name in totals}), restarted)


def _kind(session: _Session, accounts: frozenset[str]) -> str:
    """A session's kind, or "foreign" where other people may be speaking."""
    if session.source == "subagent" or '"_delegate_from"' in (session.model_config or ""):
        return "subagent"
    if session.source in senders.UNATTENDED:
        return "headless"
    if session.source in senders.LOCAL:
        return "interactive"
    own = senders.is_user(accounts, session.source, session.user_id, session.chat_type)
    return "interactive" if own else "foreign"


# Others' sessions are filed with the headless ones, which no brief and no default listing shows.
_KINDS: dict[str, SessionKind] = {"subagent": "subagent", "interactive": "interactive"}


def _session(
    db: apsw.Connection, session: _Session, parent: _Session | None, kind: str, after: int
) -> Iterator[Event]:
    """The events of the rows after `after`. Keys depend on earlier rows, so all dialogue is gone through."""
    own = messages.of_session(db, session.id)
    branched = '"_branched_from"' in (session.model_config or "")
    origin = (
        parent if parent and kind != "subagent" and (branched or parent.end_reason == "compression") else None
    )
    yield SessionInfo(
        session.id,
        cwd=session.cwd or (parent.cwd if parent else None),
        kind=_KINDS.get(kind, "headless"),
        title=session.title,
        parent=session.parent_session_id if kind == "subagent" else None,
        forked_from=origin.id if origin else None,
        branch=session.git_branch,
        at=millis(session.started_at),
    )
    earlier = messages.of_session(db, origin.id) if origin else []
    inherited = 0
    if branched:
        began = millis(session.started_at) or 0
        inherited = messages.copied_by_branching([m for m in earlier if (millis(m.time) or 0) <= began], own)
        earlier = []
    copies = messages.copied_by_compaction([*earlier, *own])
    fresh = [m for place, m in enumerate(own) if place >= inherited and len(earlier) + place not in copies]
    yield from _steps(db, session.id, fresh, kind == "foreign", after, _is_whole(db, session.id, own))


def _is_whole(db: apsw.Connection, session: str, own: list[Message]) -> bool:
    """Whether the database has all the session's turns. Some compactions delete those that they summarise."""
    if all(message.role != "summary" for message in own):
        return True
    sql = "SELECT 1 FROM messages WHERE session_id = ? AND compacted LIMIT 1"
    return "compacted" in columns(db, "messages") and bool(db.execute(sql, (session,)).get)


def _steps(
    db: apsw.Connection, session: str, fresh: list[Message], foreign: bool, after: int, whole: bool
) -> Iterator[Event]:
    # Rewrites renumber the rows and keep their times. Listing an account stores its sessions anew.
    prefix = f"{session}/foreign" if foreign else session
    uses: Counter[str] = Counter()
    rows: list[tuple[int, Event]] = []
    standing: set[str] = set()
    calls: results.Calls = {}
    for message in fresh:
        uses[name := f"{prefix}/{message.time}/{message.role}"] += 1
        key, at = f"{name}/{uses[name]}", millis(message.time)
        keys = [f"{key}/{number}" for number in range(len(message.calls))]
        if message.undone:
            taken_back = [key, *(each for call in keys for each in results.keys_of(call))]
            rows += [(message.row, Rewound(session, each, each)) for each in taken_back if not whole]
            continue
        standing.update((key, *keys))
        rows += [(message.row, event) for event in _said(session, key, message, foreign)]
        for call, call_key in zip(message.calls, keys, strict=True):
            rows.append((message.row, action := did(session, call_key, call.tool, call.arguments, at)))
            calls.setdefault(call.id, []).append(results.Made(message.row, started(action), call.arguments))
    for row, event in results.side_events(db, session, calls, {message.row for message in fresh}, after):
        if not (foreign and isinstance(event, Said)):
            rows.append((row, event))
    standing.update(event.key for _, event in rows if isinstance(event, Said | Did))
    yield from (event for row, event in sorted(rows, key=lambda pair: pair[0]) if row > after)
    if whole and not after:
        yield Restated(session, frozenset(standing))


def _said(session: str, key: str, message: Message, foreign: bool) -> Iterator[Event]:
    at = millis(message.time)
    if message.role == "summary":
        # A summary of other people's messages is left out.
        yield from turns.compaction(session, key, "" if foreign else message.summary, at)
    elif message.role == "unreadable":
        yield BadRecord("a message has an unexpected shape")
        yield Said(session, key, "marker", "A message could not be read", at)
    elif message.role == "user" and foreign:
        yield Said(session, key, "marker", f"Message from a chat participant: {message.text}", at)
    elif message.role != "user":
        yield from [turns.reply(session, key, message.text, at)] if message.text else ()
    elif words.has_auto_loaded_skill(message.text):
        yield Said(session, key, "marker", message.text, at, "note")
    elif typed := words.second_pass(message.text):
        yield Said(session, key, "user", typed, at)
    else:
        yield Disowned(session, key)
