"""Codex's ledger of the threads that it imported from Claude Code."""

import os
from pathlib import Path, PureWindowsPath

from msgspec import Struct

from backstory.agents.kit.jsonl import loose

TASK = "external-import-turn-"  # how the ids of imported tasks begin
END = "<EXTERNAL SESSION IMPORTED>"  # Codex's own last reply among them


class Origin(Struct):
    """The session that a thread was imported from."""

    session: str  # as `agent/id`
    log: str
    is_lost: bool  # its log is gone, and no later thread was imported from it


def ledger(codex_home: str) -> dict[str, str]:
    """The path of the log that each thread was imported from, oldest first. It is empty if the ledger has none."""
    try:
        text = Path(codex_home, "external_agent_session_imports.json").read_text(encoding="utf-8-sig")
        records = loose(text)["records"]
        return {each["imported_thread_id"]: str(each.get("source_path") or "") for each in records}
    except (OSError, ValueError, LookupError, TypeError):
        return {}


def origin(codex_home: str, thread: str) -> Origin | None:
    logs = ledger(codex_home)
    if not (log := logs.get(thread)):
        return None
    latest = {path: each for each, path in logs.items()}[log]
    name = PureWindowsPath(log).stem  # this takes either kind of slash
    return Origin(f"claude-code/{name}", log, latest == thread and not os.path.exists(log))
