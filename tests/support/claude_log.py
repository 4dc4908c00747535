"""Writing a Claude Code session log, record by record."""

import json
import re
from datetime import UTC, datetime, timedelta

START = datetime(2025, 3, 1, 9, tzinfo=UTC)


class ClaudeLog:
    def __init__(self, user, session, cwd=None, *, start=START, **fields):
        self.session, self.cwd, self.at = session, str(cwd or user.home), start
        self.fields = {"entrypoint": "cli", **fields}
        folder = user.home / ".claude" / "projects" / re.sub(r"[^A-Za-z0-9]", "-", self.cwd)
        folder.mkdir(parents=True, exist_ok=True)
        self.path = folder / f"{fields.get('agentId', session)}.jsonl"
        self.count, self.last = 0, None

    def line(self, kind, content=None, **fields):
        """The next record, not yet written."""
        self.count, self.at = self.count + 1, self.at + timedelta(seconds=1)
        record = {"type": kind, "uuid": f"{self.path.stem}-{self.count}", "parentUuid": self.last}
        record |= {
            "sessionId": self.session,
            "cwd": self.cwd,
            "timestamp": self.at.isoformat(),
            **self.fields,
        }
        self.last = record["uuid"]
        return json.dumps(record | {"message": {"role": kind, "content": content}} | fields).encode() + b"\n"

    def write(self, data):
        with self.path.open("ab") as file:
            file.write(data)
        return self

    def ask(self, text, **fields):
        return self.write(self.line("user", text, **fields))

    def reply(self, text):
        return self.write(self.line("assistant", [{"type": "text", "text": text}]))

    def talk(self, *texts):
        """The user and the agent in turn."""
        for index, text in enumerate(texts):
            (self.reply if index % 2 else self.ask)(text)
        return self

    def call(self, tool, **arguments):
        self.open_call = f"toolu_{self.path.stem}_{self.count}"
        block = {"type": "tool_use", "id": self.open_call, "name": tool, "input": arguments}
        return self.write(self.line("assistant", [block]))

    def result(self, output, *, failed=False):
        block = {"type": "tool_result", "tool_use_id": self.open_call, "content": output, "is_error": failed}
        return self.write(self.line("user", [block]))

    def title(self, text):
        record = {"type": "custom-title", "sessionId": self.session, "customTitle": text}
        return self.write(json.dumps(record).encode() + b"\n")
