"""Gemini's hooks."""

import os
import re
from typing import Any

from backstory.agents.dialect import Dialect, HookEvent, Payload, parse_claude_style, reply_claude_style
from backstory.agents.gemini import TYPED_PROMPTS
from backstory.agents.tail import tail
from backstory.model import Env

_WRAPPERS = re.compile(r"<(hook_context|session_context|loaded_context)>.*?(?:</\1>|\Z)", re.DOTALL)
_ATTACHED_FILES = "\n--- Content from referenced files ---"
# Gemini puts these in the user's mouth, with no flag to tell them apart.
_MACHINE_PREFIXES = (
    "I ran the following shell command:\n```",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "System: Potential loop detected",
    "System: Please continue.",
)
_KINDS: dict[str, Any] = {"BeforeAgent": "prompt", "AfterAgent": "stop", "SessionEnd": "stop"}
_USER_LINE = re.compile(rb'\n\{"id":.{0,120}"type":"user"')


def typed_words(prompt: str) -> str:
    text = _WRAPPERS.sub("", prompt.partition(_ATTACHED_FILES)[0]).strip()
    return "" if text.startswith(_MACHINE_PREFIXES) else text


def _is_headless(session: str, transcript: str) -> bool:
    """An interactive run lists each prompt before it runs the hook."""
    typed = tail(os.path.join(os.path.dirname(os.path.dirname(transcript)), TYPED_PROMPTS), 1 << 20)
    return session.encode("utf-8", "replace") not in (typed or b"")


def _follows_a_rewind(transcript: str) -> bool:
    """No hook tells of a rewind, which may have taken the brief and the last matches along."""
    _, rewind, since = (tail(transcript) or b"").rpartition(b'\n{"$rewindTo"')
    return bool(rewind) and not _USER_LINE.search(since)


def _parse(payload: Payload, env: Env) -> HookEvent:
    event = parse_claude_style(payload)
    # An `auto` PreCompress comes before every request to the model, whether or not anything is compressed.
    compacts = event.name == "PreCompress" and payload.get("trigger") == "manual"
    kind: Any = "compacted" if compacts else _KINDS.get(event.name, "other")
    event = event._replace(kind=kind, prompt=typed_words(event.prompt))
    if kind != "prompt" or not event.transcript:
        return event
    return event._replace(
        start="clear" if _follows_a_rewind(event.transcript) else "new",
        headless=_is_headless(event.session, event.transcript),
    )


def probe(cwd: str) -> dict[str, Any]:
    return {"hook_event_name": "BeforeAgent", "session_id": "probe", "cwd": cwd, "prompt": "probe"}


# With `-p`, context from SessionStart is put before the prompt, and a resume then drops both.
DIALECT = Dialect(_parse, reply_claude_style, brief_with_prompt=True)
