"""Gemini's hooks."""

import json
import os
import re
from typing import Any

from backstory.agents.gemini import TYPED_PROMPTS
from backstory.agents.kit.dialect import (
    Dialect,
    HookEvent,
    Payload,
    parse_claude_style,
    reply_claude_style,
    text_field,
)
from backstory.agents.kit.tail import lines, tail
from backstory.agents.kit.tool_hooks import at_tool
from backstory.model import Env
from backstory.text.fence import recall_ids

# Gemini writes this in the model's name, after a compaction's summary.
ACKNOWLEDGEMENT = "Got it. Thanks for the additional context!"
# What Gemini puts before a command's output.
OUTPUT_HEAD = re.compile(
    r"\A(?:<untrusted_context>\n)?(?:Command: .*?\n)?Output: (?:\(empty\)\n)?", re.DOTALL
)

_WRAPPERS = re.compile(r"<(hook_context|session_context|loaded_context)>.*?(?:</\1>|\Z)", re.DOTALL)
_ATTACHED_FILES = "\n--- Content from referenced files ---"
# Gemini puts these in the user's mouth, with no flag to tell them apart.
_MACHINE_PREFIXES = (
    "I ran the following shell command:\n```",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "System: Potential loop detected",
    "System: Please continue.",
    "[System: You previously ",
    "[Function Response: ",
    "User has manually exited Plan Mode.",
    "Background execution update:\n<background_output>",
)
_KINDS: dict[str, Any] = {
    "SessionStart": "launch",
    "BeforeAgent": "prompt",
    "AfterAgent": "stop",
    "SessionEnd": "stop",
}
_EXIT_CODE = re.compile(r"\nExit Code: -?[1-9]")
_TRAILER_CHARS = 300
_MESSAGE = re.compile(r'\{"id":"([^"]+)"')
_REWIND = re.compile(r'\{"\$rewindTo":"([^"]+)"')
_USER_LINE = re.compile(rb'\n\{"id":.{0,120}"type":"user"')


def is_machine_made(text: str) -> bool:
    return text.lstrip().startswith(_MACHINE_PREFIXES)


def typed_words(prompt: str) -> str:
    """A prompt without context and attached files; empty if Gemini wrote it."""
    text = _WRAPPERS.sub("", prompt.partition(_ATTACHED_FILES)[0]).strip()
    return "" if is_machine_made(text) else text


def _is_headless(session: str, transcript: str) -> bool:
    """Whether the session is missing from logs.json, where an interactive run lists each prompt first."""
    typed = tail(os.path.join(os.path.dirname(os.path.dirname(transcript)), TYPED_PROMPTS), 1 << 20)
    return session.encode("utf-8", "replace") not in typed


def _held_after_a_rewind(transcript: str) -> tuple[str, ...] | None:
    """The recalls still in the context just after a rewind, which no hook reports; otherwise None."""
    _, rewind, since = tail(transcript).rpartition(b'\n{"$rewindTo"')
    if not rewind or _USER_LINE.search(since):
        return None
    held: dict[str, list[str]] = {}  # by message, in order
    for line in lines(transcript):
        if ACKNOWLEDGEMENT in line and not line.startswith('{"$patch"'):
            held = {}
        if message := _MESSAGE.match(line):
            held[message[1]] = recall_ids(line)
        elif target := _REWIND.match(line):
            while target[1] in held:
                held.popitem()
    return tuple(recall for recalls in held.values() for recall in recalls)


def _parse(payload: Payload, env: Env) -> HookEvent:
    event = parse_claude_style(payload)
    if event.name in ("BeforeTool", "AfterTool"):
        return _at_tool(event, payload)
    # An `auto` PreCompress comes before every request to the model, whether or not anything is compressed.
    compacts = event.name == "PreCompress" and payload.get("trigger") == "manual"
    kind: Any = "compacted" if compacts else _KINDS.get(event.name, "other")
    event = event._replace(kind=kind, prompt=typed_words(event.prompt))
    if kind != "prompt" or not event.transcript:
        return event
    return event._replace(
        holds=_held_after_a_rewind(event.transcript),
        headless=_is_headless(event.session, event.transcript),
    )


def _at_tool(event: HookEvent, payload: Payload) -> HookEvent:
    tool, arguments = text_field(payload, "tool_name"), payload.get("tool_input")
    if event.transcript:
        event = event._replace(headless=_is_headless(event.session, event.transcript))
    if event.name == "BeforeTool":
        return at_tool(event, "before_tool", tool, arguments)
    response = payload.get("tool_response")
    if not isinstance(response, dict) or response.get("error"):
        return event._replace(kind="other")  # Gemini would drop the text
    output = text_field(response, "llmContent")
    if tool == "run_shell_command" and _EXIT_CODE.search(output[-_TRAILER_CHARS:]):
        return at_tool(event, "tool_failed", tool, arguments, error=OUTPUT_HEAD.sub("", output))
    return at_tool(event, "after_tool", tool, arguments)


def _refuse(event: HookEvent, reason: str) -> str:
    return json.dumps({"decision": "deny", "reason": reason}, ensure_ascii=False)


def probe(cwd: str) -> dict[str, Any]:
    return {"hook_event_name": "BeforeAgent", "session_id": "probe", "cwd": cwd, "prompt": "probe"}


# With `-p`, context from SessionStart is put before the prompt, and a resume then drops both.
DIALECT = Dialect(_parse, reply_claude_style, brief_with_prompt=True, refuse=_refuse, text_before_tool=False)
