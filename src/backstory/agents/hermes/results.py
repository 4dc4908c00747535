"""What is kept of Hermes's tool results, and of the text that it sent beside a prompt."""

import json
import re
from collections.abc import Iterator
from typing import Any

import apsw

from backstory.agents.kit.actions import is_own_tool
from backstory.agents.kit.database import columns
from backstory.agents.kit.events import Event, Failed, Injected, Said, millis

Calls = dict[str, list[tuple[int, str, str]]]  # by Hermes's id: the row, key and tool of each

_STEER = re.compile(
    r"\n\[OUT-OF-BAND USER MESSAGE[^\n]*\n(.*?)\n\[/OUT-OF-BAND USER MESSAGE\]\s*\Z", re.DOTALL
)


def side_events(
    db: apsw.Connection, session: str, calls: Calls, fresh: set[int], after: int
) -> Iterator[tuple[int, Event]]:
    """What tool results and `api_content` add: failures, recalls, and what the user typed during a turn."""
    sent = "CAST(api_content AS BLOB)" if "api_content" in columns(db, "messages") else "NULL"
    sql = f"""SELECT id, role, tool_call_id, timestamp, iif(role = 'tool', CAST(content AS BLOB), {sent})
              FROM messages WHERE id IN (SELECT id FROM messages WHERE session_id = ? AND id > ?) ORDER BY id"""
    answered = set()
    for row, role, call, time, value in db.execute(sql, (session, after)):
        text = (value or b"").decode("utf-8", "replace")
        if role != "tool":
            if text and row in fresh:
                yield row, Injected(session, text, millis(time))
            continue
        # Some models number their calls anew in each turn.
        key, tool = next((each[1:] for each in reversed(calls.get(call, ())) if each[0] < row), ("", ""))
        if not key or key in answered:
            continue
        answered.add(key)
        if is_own_tool(tool):
            yield row, Injected(session, text, millis(time))
        elif (output := _failure(text)) is not None:
            yield row, Failed(session, key, output)
        if steer := _steer(text):
            yield row, Said(session, f"{key}/steer", "user", steer, millis(time))


def _failure(result: str) -> str | None:
    try:
        data: Any = json.JSONDecoder().raw_decode(result)[0]
    except (ValueError, RecursionError):
        return result if result.startswith("Error") else None
    if isinstance(data, dict) and (
        data.get("exit_code") or data.get("error") or data.get("success") is False
    ):
        return str(data.get("error") or data.get("output") or data.get("message") or "")
    return None


def _steer(result: str) -> str:
    """Only after a JSON result, whose own text cannot hold a raw line break and so cannot forge the marker."""
    if not result.rstrip().endswith("[/OUT-OF-BAND USER MESSAGE]"):
        return ""
    try:
        end = json.JSONDecoder().raw_decode(result)[1]
    except (ValueError, RecursionError):
        return ""
    return match[1] if (match := _STEER.match(result, end + 1)) else ""
