"""What a hook means, in terms that are the same for every agent."""

import json
from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

from backstory.errors import InvalidInputError
from backstory.model import Env, ToolCall

Payload = Mapping[str, Any]

# How a session came to start. After "compact" and "clear" its context holds no earlier recall.
Start = Literal["new", "resume", "fork", "compact", "clear"]


# At "launch" an agent can take no text yet, but the worker can be warmed.
Kind = Literal[
    "launch",
    "start",
    "prompt",
    "subagent",
    "compacted",
    "stop",
    "before_tool",
    "after_tool",
    "tool_failed",
    "other",
]


class HookEvent(NamedTuple):
    kind: Kind
    session: str
    cwd: str | None
    start: Start = "new"
    prompt: str = ""  # the user's own words, without what the agent wrapped around them
    machine_made: bool = False  # the prompt came from no person, or the tool call from a sub-agent
    headless: bool = False
    transcript: str | None = None
    name: str = ""  # the agent's own name for the event
    domain: str | None = None  # stands in for the project where the agent has no working directory
    holds: tuple[str, ...] | None = None  # the recalls in the context, where the agent can tell
    call: ToolCall | None = None  # at the three events of a tool

    @property
    def resets(self) -> bool:
        """Whether the context is empty of recalls. An agent with no hook for compaction says so with a prompt."""
        is_new = self.kind == "start" and self.start == "new"
        return is_new or self.kind == "compacted" or self.start in ("compact", "clear")


class Dialect(NamedTuple):
    """An agent only translates: all gates are in `recall`."""

    parse: Callable[[Payload, Env], HookEvent]
    reply: Callable[[HookEvent, str], str]  # the hook's output, given the text to hand over or ""
    brief_with_prompt: bool = False  # a prompt brings the brief when the context holds none
    can_inject: bool = True
    # For an agent that also runs other agents' hooks: whether it is the one that runs this hook.
    is_caller: Callable[[Payload, Env], bool] = lambda payload, env: False
    # The output that refuses a tool call, given the reason. No reply ever allows one: that skips the user's check.
    refuse: Callable[[HookEvent, str], str] | None = None
    text_before_tool: bool = True  # false where text can be handed over only after the call


def text_field(payload: Payload, key: str) -> str:
    value = payload.get(key)
    return value if isinstance(value, str) else ""


_KINDS: dict[str, Any] = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "SubagentStart": "subagent",
    "Stop": "stop",
    "Interrupt": "stop",
    "SessionEnd": "stop",
}
_STARTS: dict[str, Start] = {"resume": "resume", "fork": "fork", "compact": "compact", "clear": "clear"}


def parse_claude_style(payload: Payload) -> HookEvent:
    """The payload that Claude Code introduced and several agents copy."""
    name, session = text_field(payload, "hook_event_name"), text_field(payload, "session_id")
    if not name or not session:
        raise InvalidInputError("The hook's payload lacks hook_event_name or session_id.")
    return HookEvent(
        kind=_KINDS.get(name, "other"),
        session=session,
        cwd=text_field(payload, "cwd") or None,
        start=_STARTS.get(text_field(payload, "source"), "new"),
        prompt=text_field(payload, "prompt"),
        transcript=text_field(payload, "transcript_path") or None,
        name=name,
    )


def reply_claude_style(event: HookEvent, text: str) -> str:
    # No other key: Codex discards a reply that has one it does not know.
    output = {"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": text}}
    return json.dumps(output, ensure_ascii=False) if text else ""


def refuse_claude_style(event: HookEvent, reason: str) -> str:
    output = {"hookEventName": event.name, "permissionDecision": "deny", "permissionDecisionReason": reason}
    return json.dumps({"hookSpecificOutput": output}, ensure_ascii=False)


def probe_claude_style(cwd: str) -> dict[str, Any]:
    """A prompt for `doctor` to send."""
    prompt = "Is Backstory connected to this agent?"
    return {"hook_event_name": "UserPromptSubmit", "session_id": "probe", "cwd": cwd, "prompt": prompt}
