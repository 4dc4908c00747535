"""Conversations, written as Claude Code logs and read into the store."""

import json
import uuid

from backstory.app.sync.reading import sync
from backstory.memory.noticing import notice
from backstory.model import Scope
from backstory.store import projects
from backstory.text import times


def log(user, cwd, session, *turns, headless=False, branch="main", age=0):
    """Appends turns. A text is a prompt, ("reply", text) a reply, and ("run", command) a tool call."""
    path = user.home / ".claude" / "projects" / "-code" / f"{session}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    before = path.read_text().splitlines() if path.exists() else []
    parent = json.loads(before[-1])["uuid"] if before else None
    with path.open("a") as file:
        for number, turn in enumerate(turns, len(before)):
            own = str(uuid.uuid5(uuid.NAMESPACE_URL, f"{session}/{number}"))
            role = "user" if isinstance(turn, str) else "assistant"
            record = {
                "type": role,
                "uuid": own,
                "parentUuid": parent,
                "sessionId": session,
                "cwd": str(cwd),
                "gitBranch": branch,
                "entrypoint": "sdk-cli" if headless else "cli",
                "timestamp": times.iso(times.now() - age + number),
                "message": {"role": role, "id": own, "content": _content(turn, own)},
            }
            file.write(json.dumps(record, separators=(",", ":")) + "\n")
            parent = own


def _content(turn, key):
    if isinstance(turn, str):
        return turn
    if turn[0] == "run":
        return [{"type": "tool_use", "id": key, "name": "Bash", "input": {"command": turn[1]}}]
    return [{"type": "text", "text": turn[1]}]


def talk(store, user, cwd, session, *turns, **options):
    """Logs the turns and reads them. Returns the scope of the directory."""
    log(user, cwd, session, *turns, **options)
    sync(store, user.env)
    notice(store)
    return Scope(projects.of_directory(store, str(cwd)).id)
