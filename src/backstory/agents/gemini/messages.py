"""What one of Gemini's messages holds. All generations of its logs share this shape."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import Raw, Struct

from backstory.agents.gemini.hooks import typed_words
from backstory.agents.kit.actions import did, is_own_tool
from backstory.agents.kit.events import Event, Failed, Injected, Said, millis
from backstory.agents.kit.jsonl import loose

_FAILED_COMMAND = re.compile(rb"\\nExit Code: -?[1-9]")
_OUTPUT_HEAD = re.compile(
    r"\A(?:<untrusted_context>\n)?(?:Command: .*?\n)?Output: (?:\(empty\)\n)?", re.DOTALL
)


class Part(Struct, gc=False):
    text: str = ""
    thought: bool | str | None = None


class Call(Struct, gc=False):
    id: str = ""
    name: str = ""
    args: Raw = Raw()
    status: str = ""
    result: Raw = Raw()  # tool output, decoded only for a failure


Content = str | Part | list[str | Part] | None


class Message(Struct, rename="camel", gc=False):
    id: str = ""
    type: str = ""
    timestamp: str | int | None = None
    content: Content = None
    display_content: Content = None
    tool_calls: list[Call] | None = None


def text_of(content: Content) -> str:
    parts = content if isinstance(content, list) else [content or ""]
    return "".join([each if isinstance(each, str) else "" if each.thought else each.text for each in parts])


def events(session: str, message: Message) -> Iterator[Event]:
    at, text = millis(message.timestamp), text_of(message.content)
    if message.type == "user":
        if typed := typed_words(text_of(message.display_content) or text):
            yield Said(session, message.id, "user", typed, at)
        if "<hook_context>" in text:
            yield Injected(session, text[text.index("<hook_context>") :], at)
    elif message.type == "gemini":
        if text:
            yield Said(session, message.id, "assistant", text, at)
        for number, call in enumerate(message.tool_calls or ()):
            yield from _call(session, f"{message.id}/{call.id or number}", call, at)


def _call(session: str, key: str, call: Call, at: int | None) -> Iterator[Event]:
    yield did(session, key, call.name, loose(call.args), at)
    result = bytes(call.result)
    if call.status == "error" or (call.name == "run_shell_command" and _FAILED_COMMAND.search(result)):
        yield Failed(session, key, _OUTPUT_HEAD.sub("", _output(loose(call.result))))
    elif is_own_tool(call.name):
        yield Injected(session, result.decode("utf-8", "replace"), at)
    elif (start := result.rfind(b"<hook_context>")) >= 0:
        yield Injected(session, result[start:].decode("utf-8", "replace"), at)


def _output(result: Any) -> str:
    for part in result if isinstance(result, list) else [result]:
        if isinstance(part, dict) and (response := part.get("functionResponse", {}).get("response")):
            return str(response.get("error") or response.get("output") or "")
    return ""
