"""Writing the tables of OpenCode 1.x, as a running OpenCode or ZCode does."""

import itertools
import json
import sqlite3
import time

from backstory.store.archive import sessions
from support.expected import dialogue, synced

_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = OFF;
CREATE TABLE session (id PRIMARY KEY, parent_id, directory, title, task_type, revert, time_created, time_updated);
CREATE TABLE message (id PRIMARY KEY, session_id, time_created, data);
CREATE TABLE part (id PRIMARY KEY, message_id, data);
CREATE INDEX message_session ON message (session_id, time_created, id);
CREATE INDEX part_message ON part (message_id, id);
"""


def text(words, **fields):
    return {"type": "text", "text": words, **fields}


def tool(name, arguments, **state):
    return {"type": "tool", "tool": name, "callID": name, "state": {"input": arguments, **state}}


def read_back(user, agent, session):
    """The dialogue that stands after a sync."""
    with synced(user) as store:
        return [words for _, words in dialogue(store, sessions.get(store, agent, session))]


class Store:
    def __init__(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        self.path = str(path)
        self._db = sqlite3.connect(path, isolation_level=None)
        self._db.executescript(_SCHEMA)
        self._clock = itertools.count(time.time_ns() // 1_000_000)

    def close(self):
        self._db.close()

    def run(self, sql, *values):
        self._db.execute(sql, values)

    def session(self, session, parent=None, task_type=None, cwd="/srv/shop"):
        now = next(self._clock)
        sql = "INSERT INTO session VALUES (?, ?, ?, 'Slow export', ?, NULL, ?, ?)"
        self.run(sql, session, parent, cwd, task_type, now, now)

    def message(self, session, role, *parts, **fields):
        now = next(self._clock)
        data = {"role": role, "time": {"created": now, "completed": now}, **fields}
        self.run("INSERT INTO message VALUES (?, ?, ?, ?)", key := f"m{now}", session, now, json.dumps(data))
        for part in parts:
            self.run("INSERT INTO part VALUES (?, ?, ?)", f"p{next(self._clock)}", key, json.dumps(part))
        return key

    def turn(self, session, prompt, reply):
        """Returns the prompt's id."""
        key = self.message(session, "user", text(prompt))
        self.message(session, "assistant", text(reply))
        return key

    def revert(self, session, revert):
        sql = "UPDATE session SET revert = ?, time_updated = ? WHERE id = ?"
        self.run(sql, revert and json.dumps(revert), next(self._clock), session)
