"""A bubble: one message or tool call in the editor."""

import json
from collections.abc import Iterator
from typing import Any, TypeVar

import msgspec
from msgspec import Raw, Struct

from backstory.agents.cursor import tools, words
from backstory.agents.cursor.places import directory
from backstory.agents.cursor.tools import decoded
from backstory.agents.kit import calls, turns
from backstory.agents.kit.actions import is_own_tool
from backstory.agents.kit.events import Disowned, Event, Injected, Said, SessionInfo, Unknown, millis
from backstory.agents.kit.jsonl import loose, text_of

Shape = TypeVar("Shape")
USER = (1, "user")


class _Tool(Struct, rename="camel"):
    name: str | None = None
    status: str | None = None
    raw_args: Any = None
    params: Any = None
    additional_data: Any = None
    error: Any = None
    result: Raw = Raw()


class Bubble(Struct, rename="camel"):
    bubble_id: str = ""
    type: int | str | None = None
    text: str | None = None
    raw_text: str | None = None
    status: Any = None
    created_at: Any = None
    timestamp: Any = None
    is_simulated_msg: bool | None = None
    is_plan_execution: bool | None = None
    conversation_summary: Any = None
    workspace_project_dir: str | None = None
    workspace_uris: list[Any] | None = None
    tool_former_data: _Tool | None = None

    @property
    def is_generating(self) -> bool:
        return self.status == "generating" or bool(
            self.tool_former_data and self.tool_former_data.status == "loading"
        )


def decode(value: Any, shape: type[Shape]) -> Shape | None:
    """A row's JSON in the given shape; None if it is NULL or broken."""
    if not value:
        return None
    try:
        try:
            return msgspec.json.decode(value, type=shape)
        except ValueError:  # perhaps half an emoji, which JavaScript writes and msgspec refuses
            return msgspec.json.decode(
                json.dumps(loose(value), ensure_ascii=False).encode("utf-8", "replace"), type=shape
            )
    except (ValueError, RecursionError):
        return None


def events(chat: str, key: str, bubble: Bubble) -> Iterator[Event]:
    at = millis(bubble.created_at) or millis(bubble.timestamp)
    text = bubble.text or bubble.raw_text or ""
    yield from summary(chat, bubble.conversation_summary, at)
    if bubble.type in USER:
        # Newer versions name Cursor's own folder for the project here.
        named = bubble.workspace_project_dir
        named = None if named and "/.cursor/projects/" in named.replace("\\", "/") else named
        if cwd := directory(named or next(iter(bubble.workspace_uris or ()), None)):
            yield SessionInfo(chat, cwd=cwd)
        if text and not bubble.is_simulated_msg:
            said = words.prompt(chat, key, text, at)
            is_typed = isinstance(said, Said) and said.role == "user"
            yield Disowned(chat, key) if is_typed and bubble.is_plan_execution else said
        return
    if bubble.type not in (2, "ai", None):
        yield Unknown(f"bubble/{bubble.type}")
    elif text and bubble.type:
        yield turns.reply(chat, key, text, at)
    if (tool := bubble.tool_former_data) and tool.name:
        yield from _call(chat, key, tool.name, tool, at)


def summary(chat: str, value: Any, at: int | None) -> Iterator[Said]:
    """A compaction. Several bubbles and the chat repeat it, so its key is the last bubble that it replaced."""
    value = decoded(value)
    if isinstance(value, dict) and (last := value.get("truncationLastBubbleIdInclusive")):
        yield from turns.compaction(chat, f"{chat}/compaction/{last}", text_of(value.get("summary")), at)


def _call(chat: str, key: str, name: str, tool: _Tool, at: int | None) -> Iterator[Event]:
    arguments = decoded(tool.raw_args) or tool.params
    yield (call := tools.action(chat, key, name, arguments, at))
    yield from tools.plan(call, arguments)
    if is_own_tool(call.tool):
        yield Injected(chat, bytes(tool.result).decode("utf-8", "replace"), at)
    elif (failure := _failure(tool)) is not None:
        yield from calls.ended(chat, calls.started(call), failure, at, failed=True)
    elif (started := calls.started(call)).gist:
        yield from calls.ended(chat, started, _outcome(tool).output or "", at, failed=False)
    elif name == "ask_question":
        asked, result = decoded(tool.params) or arguments, decoded(loose(tool.result))
        yield from turns.answered(chat, key, tools.answers(asked, result, tool.additional_data), at)


class _Outcome(Struct, rename="camel"):
    exit_code: int | None = None
    exit_code_v2: int | None = None
    output: str | None = None


def _outcome(tool: _Tool) -> _Outcome:
    result = bytes(tool.result)
    return decode(decode(result, str) or result, _Outcome) or _Outcome()


def _failure(tool: _Tool) -> str | None:
    """The error or output of a call that failed; None if it did not."""
    outcome = _outcome(tool) if b"exitCode" in bytes(tool.result) else _Outcome()
    status = tool.additional_data.get("status") if isinstance(tool.additional_data, dict) else None
    if "error" not in (tool.status, status) and not (outcome.exit_code_v2 or outcome.exit_code):
        return None
    error = decoded(tool.error)
    return str(
        (error.get("clientVisibleErrorMessage") if isinstance(error, dict) else error) or outcome.output or ""
    )
