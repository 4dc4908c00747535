"""Grok's chat_history.jsonl: the model's current context, read where a session has no full log."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from msgspec import Raw, Struct

from backstory.agents.grok.tools import action
from backstory.agents.kit.actions import is_own_tool
from backstory.agents.kit.events import Did, Event, Injected, Said
from backstory.agents.kit.jsonl import Format, loose, text_of
from backstory.agents.kit.layout import children

MISSING = "Context compacted; this log no longer has the turns before"

_QUERY = re.compile(r"<user_query>(.*?)(?:</user_query>|\Z)", re.DOTALL)
_WRAPPERS = re.compile(r"<(user_info|git_status|system[-_]reminder)>.*?(?:</\1>|\Z)", re.DOTALL)


class _Record(Struct, gc=False):
    type: str = ""
    role: str = ""  # in the first format, in place of `type`
    content: Raw = Raw()
    synthetic_reason: str | None = None
    tool_calls: list[dict[str, Any]] | None = None
    tool_call_id: str | None = None


class _State(Struct):
    own_calls: set[str] = set()


def typed_words(text: str) -> str:
    return (query[1] if (query := _QUERY.search(text)) else _WRAPPERS.sub("", text)).strip()


def read(path: str) -> Iterator[Event]:
    """Always from the top: the file is no larger than a context, and its lines have no ids."""
    folder = os.path.dirname(path)
    events = list(_FORMAT.read(path, None))
    markers = [each for each in events if isinstance(each, Said) and each.role == "marker"]
    # Each compaction starts the file afresh, and its turns must not take the keys of those before.
    compactions = max(1, len(children(os.path.join(folder, "compaction")))) if markers else 0
    number = 0
    for event in [*markers[:1], *(each for each in events if each not in markers)]:
        if isinstance(event, Said | Did):
            number += 1
            yield event._replace(key=f"{event.session}/history/{compactions}/{number}")
        else:
            yield event


def _handle(record: _Record, state: _State, path: str) -> Iterator[Event]:
    session, kind = os.path.basename(os.path.dirname(path)), record.type or record.role
    if record.synthetic_reason == "compaction_meta":
        yield Said(session, "", "marker", MISSING)
    elif kind == "user" and record.synthetic_reason in (None, "interjection"):
        yield Said(session, "", "user", typed_words(text_of(loose(record.content))))
    elif kind == "assistant":
        yield Said(session, "", "assistant", text_of(loose(record.content)))
        for call in record.tool_calls or ():
            function = call.get("function") or call
            arguments: Any = function.get("arguments")
            with suppress(ValueError, TypeError):
                arguments = json.loads(arguments)
            yield (made := action(session, "", str(function["name"]), arguments, None))
            if is_own_tool(made.tool):
                state.own_calls.add(str(call.get("id")))
    elif record.tool_call_id in state.own_calls:
        yield Injected(session, text_of(loose(record.content)))


_FORMAT = Format(_Record, _State, _handle)
