"""What is kept of Hermes's tool results, of its notices, and of the text that it sent beside a prompt."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple

import apsw

from backstory.agents.kit import calls, turns
from backstory.agents.kit.actions import is_own_tool
from backstory.agents.kit.database import columns
from backstory.agents.kit.events import REFUSED, Event, Injected, Said, Unknown, millis

_OTHER_ROLES = ("user", "assistant", "system", "session_meta", "developer")
_STEER = re.compile(
    r"\s*(?:\[OUT-OF-BAND USER MESSAGE[^\n]*\n(.*?)\n\[/OUT-OF-BAND USER MESSAGE\]\s*\Z|User guidance: (.*))",
    re.DOTALL,
)
_DENIED = re.compile(r'BLOCKED: [^\n"]*Reason given by the user: "(.*)"\. ', re.DOTALL)
_UNANSWERED = ("The user did not provide a response within", "[user did not respond", "[clarify prompt")
_ROW = attrgetter("row")
_LAUNCHED = "Background process started"
_NOTICE = re.compile(
    r"\[(?:IMPORTANT|SYSTEM): Background process (\S+) (?:completed|exited|failed)[^\n(]*\(exit code (-?\d+)\)"
    r"\.\nCommand: .*?\nOutput:\n(.*)\]",
    re.DOTALL,
)


class Made(NamedTuple):
    """A call, and the row of the message that made it."""

    row: int
    started: calls.Started
    arguments: Any


Calls = dict[str, list[Made]]  # by Hermes's id, which some models use again in each turn


def keys_of(call: str) -> list[str]:
    """A call's key, and those of the turns that its result can give."""
    return [
        call,
        *(f"{call}/{each}" for each in ("steer", "rejection", "question/0", "answer/0")),
    ]


def side_events(
    db: apsw.Connection, session: str, made: Calls, fresh: set[int], after: int
) -> Iterator[tuple[int, Event]]:
    """Each row's failures, commits, recalls, and words that the user typed during a turn."""
    sent = "CAST(api_content AS BLOB)" if "api_content" in columns(db, "messages") else "NULL"
    sql = f"""SELECT id, role, tool_call_id, timestamp, {sent},
                     iif(role = 'tool' OR (role = 'user' AND content LIKE '[%'), CAST(content AS BLOB), NULL)
              FROM messages WHERE id IN (SELECT id FROM messages WHERE session_id = ? AND id > ?) ORDER BY id"""
    results = _Results(db, session, made)
    answered: set[str] = set()
    for row, role, name, time, context, value in db.execute(sql, (session, after)):
        text, at = (value or b"").decode("utf-8", "replace"), millis(time)
        if role == "tool":
            if call := results.call_of(name, row, answered):
                answered.add(call.started.key)
                yield from ((row, event) for event in results.of_call(call, text, at))
        elif role not in _OTHER_ROLES:
            yield row, Unknown(f"message/{role}")
        elif context and row in fresh:
            yield row, Injected(session, context.decode("utf-8", "replace"), at)
        if role == "user" and (notice := _NOTICE.match(text)):
            yield from (
                (row, event) for event in results.of_process(notice[1], int(notice[2]), notice[3], at)
            )


class _Results:
    """Matches one session's tool results with their calls."""

    def __init__(self, db: apsw.Connection, session: str, made: Calls) -> None:
        self._db, self._session, self._made = db, session, made

    def call_of(self, name: str, row: int, answered: set[str]) -> Made | None:
        """The first call still without a result, in the last message before `row` that used this id."""
        earlier = self._made.get(name, [])
        end = bisect_left(earlier, row, key=_ROW)
        start = bisect_left(earlier, earlier[end - 1].row, key=_ROW) if end else 0
        return next((each for each in earlier[start:end] if each.started.key not in answered), None)

    @cached_property
    def _launches(self) -> dict[str, calls.Started]:
        """The call that began each background process, by the process's id."""
        sql = """SELECT id, tool_call_id, CAST(content AS BLOB) FROM messages
                 WHERE session_id = ? AND role = 'tool' AND instr(content, ?) ORDER BY id DESC"""
        return {
            str(_parsed(value.decode("utf-8", "replace"))[0].get("session_id")): call.started
            for row, name, value in self._db.execute(sql, (self._session, _LAUNCHED))
            if (call := self.call_of(name, row, set()))
        }

    def of_process(self, process: str, code: int, output: str, at: int | None) -> Iterator[Event]:
        """The outcome of a background process, which belongs to the call that began it."""
        if call := self._launches.get(process):
            yield from calls.ended(self._session, call, output, at, failed=code != 0)

    def of_call(self, made: Made, text: str, at: int | None) -> Iterator[Event]:
        session, call, (data, rest) = self._session, made.started, _parsed(text)
        output = str(data.get("output") or data.get("output_preview") or "")
        process = str(made.arguments.get("session_id")) if isinstance(made.arguments, dict) else ""
        if is_own_tool(call.tool):
            yield Injected(session, text, at)
        elif call.tool == "process" and isinstance(data.get("exit_code"), int) and process in self._launches:
            if data.get("status") != "killed" and data.get("completion_reason") != "killed":
                yield from self.of_process(process, data["exit_code"], output, at)
        elif _has_failed(data, text):
            error = str(data.get("error") or output or data.get("message") or "") if data else text
            denied = _DENIED.match(error) if data.get("error") else None
            yield from calls.ended(session, call, REFUSED if denied else error, at, failed=True)
            if denied:
                yield turns.rejection(session, call.key, denied[1], at)
        elif call.tool == "clarify" and not (said := str(data.get("user_response") or "")).startswith(
            _UNANSWERED
        ):
            yield from turns.answered(session, call.key, [(str(data.get("question") or ""), said)], at)
        else:
            yield from calls.ended(session, call, output, at, failed=False)
        if isinstance(recalled := data.get("backstory"), str):
            yield Injected(session, recalled, at)
        if steer := _STEER.match(rest):
            yield Said(session, f"{call.key}/steer", "user", steer[1] or steer[2] or "", at)


def _parsed(result: str) -> tuple[dict[str, Any], str]:
    """A result's JSON object and the text that Hermes added after it.

    Any other result gives neither, as a tool's own output could pose as that added text.
    """
    try:
        data, end = json.JSONDecoder().raw_decode(result)
    except (ValueError, RecursionError):
        return {}, ""
    return data if isinstance(data, dict) else {}, result[end:]


def _has_failed(data: dict[str, Any], result: str) -> bool:
    if not data:
        return result.startswith("Error")
    # Hermes explains a code that is no error, such as grep's for no match.
    exited_badly = data.get("exit_code") and "not an error" not in str(data.get("exit_code_meaning"))
    return bool(exited_badly or data.get("error") or data.get("success") is False)
