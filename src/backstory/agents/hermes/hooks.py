"""Hermes's shell hooks. The memory provider and the plugin for tool calls send payloads of the same shape."""

import json
import os
from typing import Any

from backstory.agents.hermes import DATABASE, DOMAIN, root, senders
from backstory.agents.hermes.words import split_summary, typed
from backstory.agents.kit.dialect import Dialect, HookEvent, Payload, text_field
from backstory.agents.kit.neutral import reply
from backstory.agents.kit.tool_hooks import at_tool
from backstory.errors import InvalidInputError
from backstory.model import Env
from backstory.text.fence import recall_ids

_KINDS: dict[str, Any] = {
    "pre_llm_call": "prompt",
    "prefetch": "prompt",
    "on_session_end": "stop",
    "sync_turn": "stop",
    "compression": "compacted",
}
_ADDED_FIELD = '"backstory": "'  # where the plugin puts its text into a tool's result


def _parse(payload: Payload, env: Env) -> HookEvent:
    name, session = text_field(payload, "hook_event_name"), text_field(payload, "session_id")
    if not name or not session:
        raise InvalidInputError("The hook's payload lacks hook_event_name or session_id.")
    extra = given if isinstance(given := payload.get("extra"), dict) else {}
    event = HookEvent(_KINDS.get(name, "other"), session, text_field(payload, "cwd") or None, name=name)
    if name in ("pre_tool_call", "transform_tool_result"):
        return _at_tool(event, payload, extra, env)
    if event.kind != "prompt":
        return event
    # The provider sets this variable, so that a shell hook left beside it does not answer as well.
    if name == "pre_llm_call" and env.get("BACKSTORY_HERMES_PROVIDER") == root(env):
        return event._replace(kind="other")
    is_user, cwd = _place(event, extra, env)
    if not is_user:
        return event._replace(kind="other")
    message = _text(extra.get("user_message"))
    prompt = typed(message)
    return event._replace(
        cwd=cwd,
        domain=None if cwd else DOMAIN,
        holds=_held(extra.get("conversation_history")),
        prompt=prompt,
        machine_made=bool(message.strip()) and not prompt,
        headless=extra.get("platform") == "cli" and env.get("HERMES_INTERACTIVE") != "1",
    )


def _at_tool(event: HookEvent, payload: Payload, extra: Payload, env: Env) -> HookEvent:
    """The payload does not say who is speaking, so only a session on this machine's own terminal counts."""
    if (platform := _logged(root(env), event.session, "source")) not in senders.LOCAL:
        return event
    _, cwd = _place(event, {"platform": platform}, env)
    headless = platform == "cli" and env.get("HERMES_INTERACTIVE") != "1"
    event = event._replace(cwd=cwd, domain=None if cwd else DOMAIN, headless=headless)
    tool, arguments = text_field(payload, "tool_name"), payload.get("tool_input")
    if event.name == "pre_tool_call":
        return at_tool(event, "before_tool", tool, arguments)
    if extra.get("exit_code") and "not an error" not in text_field(extra, "exit_code_meaning"):
        return at_tool(event, "tool_failed", tool, arguments, error=text_field(extra, "output"))
    return at_tool(event, "after_tool", tool, arguments)


def _refuse(event: HookEvent, reason: str) -> str:
    return json.dumps({"decision": "block", "reason": reason}, ensure_ascii=False)


def _place(event: HookEvent, extra: Payload, env: Env) -> tuple[bool, str | None]:
    """Whether the user is speaking, and in which directory. The payload's is only that of Hermes's process."""
    platform, home = text_field(extra, "platform") or "cli", root(env)
    if platform in senders.LOCAL:
        if env.get("TERMINAL_ENV", "").strip().lower() not in ("", "local"):
            return True, None
        if platform == "cli":
            return True, event.cwd
        return True, _logged(home, event.session, "cwd") or (event.cwd if platform == "tui" else None)
    if platform in senders.UNATTENDED or not (accounts := senders.listed(home)):
        return False, None
    chat_type = _logged(home, event.session, "chat_type")
    return senders.is_user(accounts, platform, text_field(extra, "sender_id"), chat_type), None


def _logged(home: str, session: str, column: str) -> str | None:
    path = os.path.join(home, DATABASE)
    if not os.path.exists(path):
        return None
    from backstory.agents.kit.database import opened, selection

    with opened(path) as db:
        sql = f"SELECT {selection(db, 'sessions', column)} FROM sessions WHERE id = ?"
        return str(db.execute(sql, (session,)).get or "") or None


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(text_field(part, "text") for part in content if isinstance(part, dict))
    return content if isinstance(content, str) else ""


def _held(history: Any) -> tuple[str, ...] | None:
    """No shell hook announces a compaction, an undo or a branch, but the history shows what outlived it."""
    messages = [each for each in history if isinstance(each, dict)] if isinstance(history, list) else []
    found = tuple(recall for each in messages for recall in recall_ids(text_field(each, "api_content")))
    compacted = any(split_summary(_text(each.get("content"))) is not None for each in messages)
    results = (_text(each.get("content")) for each in messages if each.get("role") == "tool")
    at_calls = (recall for result in results for recall in recall_ids(result.partition(_ADDED_FIELD)[2]))
    return (*found, *at_calls) if found or compacted else None


def probe(cwd: str) -> dict[str, Any]:
    extra = {"user_message": "Is Backstory connected?", "is_first_turn": True, "platform": "cli"}
    return {"hook_event_name": "pre_llm_call", "session_id": "probe", "cwd": cwd, "extra": extra}


DIALECT = Dialect(_parse, reply, brief_with_prompt=True, refuse=_refuse, text_before_tool=False)
