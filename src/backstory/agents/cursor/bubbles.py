"""A bubble: one message or tool call in the editor."""

import json
from collections.abc import Iterator
from typing import Any, TypeVar

import msgspec
from msgspec import Raw, Struct

from backstory.agents.cursor.places import directory
from backstory.agents.cursor.tools import action, decoded
from backstory.agents.kit.actions import is_own_tool
from backstory.agents.kit.events import Event, Failed, Injected, Said, SessionInfo, millis
from backstory.agents.kit.jsonl import loose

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
    workspace_project_dir: str | None = None
    workspace_uris: list[Any] | None = None
    tool_former_data: _Tool | None = None

    @property
    def is_generating(self) -> bool:
        return self.status == "generating" or bool(
            self.tool_former_data and self.tool_former_data.status == "loading"
        )


def decode(value: Any, shape: type[Shape]) -> Shape | None:
    """None for a value that is NULL or broken."""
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
    if bubble.type in USER:
        # Newer versions name Cursor's own folder for the project here.
        named = bubble.workspace_project_dir
        named = None if named and "/.cursor/projects/" in named.replace("\\", "/") else named
        if cwd := directory(named or next(iter(bubble.workspace_uris or ()), None)):
            yield SessionInfo(chat, cwd=cwd)
        if text and not bubble.is_simulated_msg:
            yield Said(chat, key, "user", text, at)
        return
    if text and bubble.type in (2, "ai"):
        yield Said(chat, key, "assistant", text, at)
    if (tool := bubble.tool_former_data) and tool.name:
        call = action(chat, key, tool.name, decoded(tool.raw_args) or tool.params, at)
        yield call
        if is_own_tool(call.tool):
            yield Injected(chat, bytes(tool.result).decode("utf-8", "replace"), at)
        elif (output := _failure(tool)) is not None:
            yield Failed(chat, key, output)


class _Outcome(Struct, rename="camel"):
    exit_code: int | None = None
    exit_code_v2: int | None = None
    output: str | None = None


def _failure(tool: _Tool) -> str | None:
    outcome = _Outcome()
    if b"exitCode" in (result := bytes(tool.result)):
        inner = decode(result, str)
        outcome = decode(inner or result, _Outcome) or outcome
    status = tool.additional_data.get("status") if isinstance(tool.additional_data, dict) else None
    if "error" not in (tool.status, status) and not (outcome.exit_code_v2 or outcome.exit_code):
        return None
    error = decoded(tool.error)
    return str(
        (error.get("clientVisibleErrorMessage") if isinstance(error, dict) else error) or outcome.output or ""
    )
