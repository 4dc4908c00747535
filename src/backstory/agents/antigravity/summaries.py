"""What Antigravity records of a conversation outside its transcript: its directory, title and parent."""

import json
import os
from contextlib import suppress
from functools import lru_cache

from backstory.agents.cursor.places import directory
from backstory.agents.kit.database import opened, selection
from backstory.agents.kit.events import SessionInfo
from backstory.agents.kit.layout import Source, source
from backstory.agents.kit.tail import lines
from backstory.errors import InvalidInputError

_TABLE = "conversation_summaries"


def session_info(root: str, session: str) -> SessionInfo:
    title, uris, parent = _summary(os.path.join(root, f"{_TABLE}.db"), session)
    history = source(os.path.join(root, "history.jsonl"))
    typed_in = _workspaces(history).get(session) if history else None
    return SessionInfo(
        session,
        cwd=typed_in or _first_folder(uris),
        kind="subagent" if parent else "interactive" if typed_in else None,
        title=title or None,
        parent=parent or None,
    )


def _summary(path: str, session: str) -> list[str]:
    """The conversation's title, workspace URIs and parent; each is empty where it cannot be read."""
    with suppress(OSError, ValueError, InvalidInputError), opened(path) as db:
        names = selection(db, _TABLE, "title", "workspace_uris", "parent_conversation_id")
        for row in db.execute(f"SELECT {names} FROM {_TABLE} WHERE conversation_id = ?", (session,)):
            return [str(value or "") for value in row]
    return ["", "", ""]


def _first_folder(uris: str) -> str | None:
    with suppress(ValueError, LookupError, TypeError):
        return directory(json.loads(uris)[0])
    return None


@lru_cache(maxsize=1)
def _workspaces(history: Source) -> dict[str, str]:
    """The directory of each conversation in the list of typed prompts."""
    found: dict[str, str] = {}
    for line in lines(history.path):
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            prompt = json.loads(line.removeprefix("\ufeff"))
            found.setdefault(prompt["conversationId"], str(prompt["workspace"] or ""))
    return found
