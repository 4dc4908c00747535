"""Grok's chat_history.jsonl: the model's current context, read where a session has no full log."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from msgspec import Raw, Struct

from backstory.agents.grok import tools
from backstory.agents.kit import calls, turns, whole
from backstory.agents.kit.actions import is_own_tool
from backstory.agents.kit.events import Did, Disowned, Event, Failed, Injected, Said, Unknown
from backstory.agents.kit.jsonl import Format, loose, text_of
from backstory.agents.kit.layout import children
from backstory.errors import InvalidInputError

MISSING = "Context compacted; this log no longer has the turns before"

_QUERY = re.compile(r"<user_query>(.*?)(?:</user_query>|\Z)", re.DOTALL)
_WRAPPERS = re.compile(r"<(user_info|git_status|system[-_]reminder)>.*?(?:</\1>|\Z)", re.DOTALL)
_SHELL = re.compile(r"I executed a terminal command: `(.*?)`\n\nOutput:\n```", re.DOTALL)
_FAILED_COMMAND = re.compile(r"exit: -?[1-9]\d*\s")
_SUMMARY_LEAD = "This session is being continued from a previous conversation"
_IGNORED = ("system", "user", "reasoning", "backend_tool_call", "tool_result", "tool")


class _Record(Struct, gc=False):
    type: str = ""
    role: str = ""  # in the first format, in place of `type`
    content: Raw = Raw()
    synthetic_reason: str | None = None
    tool_calls: list[dict[str, Any]] | None = None
    tool_call_id: str | None = None


class _Checkpoint(Struct):
    compacted_history: list[_Record] = []


class _State(Struct):
    count: int = 0  # of messages and calls. What is derived from one of them takes no number.
    awaited: dict[str, tools.Call] = {}
    refused: bool = False


def typed_words(text: str) -> str:
    """A prompt without the context that Grok wraps around it."""
    return (query[1] if (query := _QUERY.search(text)) else _WRAPPERS.sub("", text)).strip()


def checkpoint_summary(folder: str, checkpoint: str) -> str:
    """The summary in the context that Grok saved at a compaction; empty if that file is gone."""
    path = os.path.join(folder, "compaction_checkpoints", f"{os.path.basename(checkpoint)}.json")
    try:
        return next(filter(None, map(_summary, whole.load(path, _Checkpoint).compacted_history)), "")
    except (OSError, ValueError, InvalidInputError):
        return ""


def _summary(record: _Record) -> str:
    text = text_of(loose(record.content)) if record.synthetic_reason == "compaction_meta" else ""
    return text.partition("\n\n")[2] if text.startswith(_SUMMARY_LEAD) else ""


def read(path: str) -> Iterator[Event]:
    """Reads the file from the top each time: it is no larger than a context, and its lines have no ids."""
    folder = os.path.dirname(path)
    session, events = os.path.basename(folder), list(_FORMAT.read(path, None))
    is_compacted = any(isinstance(each, Said) and each.role == "marker" for each in events)
    # Each compaction starts the file afresh, and its turns must not take the keys of those before.
    compactions = max(1, len(children(os.path.join(folder, "compaction")))) if is_compacted else 0
    prefix = f"{session}/history/{compactions}"
    if is_compacted:
        yield Said(session, f"{prefix}/1", "marker", MISSING)
    for event in events:
        if not isinstance(event, Said | Did | Disowned | Failed):
            yield event
        elif event.key:
            number, slash, rest = event.key.partition("/")
            yield event._replace(key=f"{prefix}/{int(number) + is_compacted}{slash}{rest}")


def _handle(record: _Record, state: _State, path: str) -> Iterator[Event]:
    """Keys count from 1 here; `read` completes them."""
    session, kind = os.path.basename(os.path.dirname(path)), record.type or record.role

    def key() -> str:
        state.count += 1
        return str(state.count)

    if record.synthetic_reason == "compaction_meta":
        yield Said(session, "", "marker", MISSING)
        if summary := _summary(record):
            yield turns.summary(session, "0", summary, None)
    elif kind == "user" and record.synthetic_reason in (None, "interjection"):
        text = text_of(loose(record.content))
        if ran := _SHELL.match(text):
            yield turns.shell(session, key(), ran[1], None)
        else:
            yield Said(
                session, key(), "user", typed_words(text), None, "rejection" if state.refused else None
            )
        state.refused = False
    elif kind == "assistant":
        state.refused = False
        yield turns.reply(session, key(), text_of(loose(record.content)), None)
        for call in record.tool_calls or ():
            function = call.get("function") or call
            arguments: Any = function.get("arguments")
            with suppress(ValueError, TypeError):
                arguments = json.loads(arguments)
            name = str(function["name"])
            yield (made := tools.action(session, key(), name, arguments, None))
            state.awaited[str(call.get("id"))] = tools.awaiting(made, arguments)
    elif awaited := state.awaited.pop(record.tool_call_id or "", None):
        output = text_of(loose(record.content))
        state.refused |= output.startswith(tools.NOT_RUN)
        yield from calls.ended(
            session, awaited.started, output, None, failed=bool(_FAILED_COMMAND.match(output))
        )
        yield from tools.said_in(session, awaited, output, None)
        if is_own_tool(awaited.started.tool):
            yield Injected(session, output)
    elif kind not in _IGNORED:
        yield Unknown(f"history/{kind}")


_FORMAT = Format(_Record, _State, _handle)
