"""The database: the tables of 1.x, which ZCode shares, and those of 2.x. Its credentials are never selected."""

import json
from collections.abc import Iterator
from typing import Any

import apsw

from backstory.agents.kit.database import columns, opened
from backstory.agents.kit.events import BadRecord, Event
from backstory.agents.kit.whole import decode
from backstory.agents.opencode.following import (
    MAX_RECORD_BYTES,
    OPENCODE,
    Flavour,
    Follower,
    Header,
    Thread,
    checksum,
)
from backstory.agents.opencode.messages import KEPT_ROLES, Dated, Message, Part
from backstory.errors import InvalidInputError

# An oversized row comes back empty, and so counts as damaged.
_DATA = f"CAST(iif(octet_length(data) <= {MAX_RECORD_BYTES}, data, '') AS BLOB)"
_TEXTS = ("id", "directory", "title", "parent_id", "revert", "permission", "fork_session_id", "task_type")


class _Tables:
    """The tables of 1.x: a row for each message, and one for each of its parts."""

    sessions, messages, parts = "session", "message", "part"

    def __init__(self, db: apsw.Connection) -> None:
        self._db = db
        self._message_order = self._order(self.messages, "time_created, id")
        self._part_order = self._order(self.parts, "id")

    def _order(self, table: str, fallback: str) -> str | None:
        present = columns(self._db, table)
        own = [f"{name} NULLS LAST" for name in ("seq", "sequence", "ordinal") if name in present]
        return ", ".join([*own, *([fallback] if "id" in present else [])]) or None

    def listing(self) -> list[tuple[str, int, int]]:
        """Each session's id, when it last changed, and a stamp. A new message need not touch its session."""
        if not (present := columns(self._db, self.sessions)):
            return []
        rows = self._db.execute(
            f"""SELECT id, coalesce(time_updated, 0), {"length(revert)" if "revert" in present else "0"},
                       (SELECT max(time_created) FROM {self.messages} WHERE session_id = s.id)
                FROM {self.sessions} s ORDER BY time_created, id"""
        )
        return [(row[0], row[1], checksum(*row[1:])) for row in rows]

    def thread(self, session: str) -> Thread:
        header = self._header(session)
        listed = self._db.execute(
            f"""SELECT id, coalesce(time_created, 0) FROM {self.messages}
                WHERE session_id = ? ORDER BY {self._message_order}""",
            (session,),
        )
        return Thread(header, list(listed), self._load, lambda time: self._origin(header, time))

    def _header(self, session: str) -> Header:
        present = columns(self._db, self.sessions)
        texts = ", ".join(f"CAST({name} AS BLOB)" if name in present else "NULL" for name in _TEXTS)
        sql = f"SELECT time_created, {texts} FROM {self.sessions} WHERE id = ?"
        created, *values = self._db.execute(sql, (session,)).get
        row: dict[str, Any] = {
            name: value.decode("utf-8", "replace") if value else None
            for name, value in zip(_TEXTS, values, strict=True)
        }
        revert, permission = (json.loads(row[name] or "null") for name in ("revert", "permission"))
        return Header(
            *(session, row["directory"], row["title"], row["parent_id"], created, revert, permission),
            forked_from=row["fork_session_id"],
            task_type=row["task_type"],
        )

    def _origin(self, fork: Header, time: float) -> str | None:
        sql = f"""SELECT id FROM {self.sessions} s WHERE time_created < ?1
                  AND EXISTS (SELECT 1 FROM {self.messages} WHERE session_id = s.id AND time_created = ?2)
                  ORDER BY time_created LIMIT 1"""
        return next((origin for (origin,) in self._db.execute(sql, (fork.created, time))), None)

    def _load(self, key: str) -> Message:
        message = self._message(key)
        if self._part_order:
            sql = f"SELECT {_DATA} FROM {self.parts} WHERE message_id = ? ORDER BY {self._part_order}"
            parts = [decode(data, Part) for (data,) in self._db.execute(sql, (key,))]
            message.content = parts or message.content
        return message

    def _message(self, key: str) -> Message:
        return decode(self._db.execute(f"SELECT {_DATA} FROM message WHERE id = ?", (key,)).get, Message)


class _TablesV2(_Tables):
    """The tables of 2.x: a message holds its parts, except while they are being written."""

    sessions, messages, parts = "session_v2", "session_message", "session_part"

    def _header(self, session: str) -> Header:
        """The header, with the directory in which the session began. Its own row has the latest one."""
        sql = f"""SELECT iif(json_valid(data), data ->> '$.previous.location.directory', NULL) FROM session_message
                  WHERE session_id = ? AND type = 'location-switched' ORDER BY {self._message_order} LIMIT 1"""
        header, first = super()._header(session), self._db.execute(sql, (session,)).get
        return header._replace(directory=first) if isinstance(first, str) else header

    def _message(self, key: str) -> Message:
        role, data = self._db.execute(f"SELECT type, {_DATA} FROM session_message WHERE id = ?", (key,)).get
        if role not in KEPT_ROLES:
            return Message(decode(data, Dated).time, role)
        message = decode(data, Message)
        message.role = role
        return message


def read(path: str, cursor: bytes | None, flavour: Flavour = OPENCODE) -> Iterator[Event]:
    follower = Follower(cursor, flavour)
    with opened(path) as db:
        old, new = _Tables(db), _TablesV2(db)
        if not columns(db, old.sessions) and not columns(db, new.sessions):
            raise InvalidInputError("the database has no table of sessions that this release knows")
        # 2.x copies every session under its id. The old rows count only if 1.x has written to them since.
        listing = new.listing()
        copied = {session: changed for session, changed, _ in listing}
        wanted = [(old, *row) for row in old.listing() if row[1] > copied.get(row[0], -1)]
        for tables, session, _, stamp in [*wanted, *((new, *row) for row in listing)]:
            if not follower.is_current(name := f"{tables.sessions}/{session}", stamp):
                try:
                    thread = tables.thread(session)
                except ValueError:
                    yield BadRecord("a session has an unexpected shape")
                else:
                    yield from follower.follow(name, stamp, thread)
    yield follower.checkpoint()
