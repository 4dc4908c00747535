"""Sessions written as Claude Code logs, and read into the store."""

import json

import pytest
from support.claude_log import ClaudeLog

from backstory.app.sync.reading import sync
from backstory.store.archive import sessions


class Log(ClaudeLog):
    def ran(self, command, output="", *, failed=False):
        return self.call("Bash", command=command).result(output, failed=failed)

    def edited(self, path):
        return self.call("Edit", file_path=str(path)).result("ok")

    def recapped(self, text):
        record = json.loads(self.line("system", subtype="away_summary")) | {"content": text}
        return self.write(json.dumps(record).encode() + b"\n")


@pytest.fixture
def kiln(user):
    return user.repository("kiln")


@pytest.fixture
def log(user, kiln):
    return lambda session="s", cwd=kiln, **fields: Log(user, session, cwd, gitBranch="main", **fields)


@pytest.fixture
def read(user, store):
    def session(name="s"):
        sync(store, user.env)
        return sessions.get(store, "claude-code", name)

    return session
