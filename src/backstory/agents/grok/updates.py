"""The shape of the lines in Grok's updates.jsonl, and the kinds of update that hold nothing to keep."""

from typing import Any

import msgspec
from msgspec import Raw, Struct, field

from backstory.agents.kit.jsonl import loose, text_of

_IGNORED_FAMILIES = (
    *("auto_", "hook", "image_", "memory_", "model_", "plugin", "response_", "scheduled_task_", "subagent_"),
    "turn_",
)
_IGNORED = frozenset(
    {
        *("agent_thought_chunk", "available_commands_update", "background_tasks", "config_option_update"),
        *("context_items_removed", "current_mode_update", "diff_review", "feedback_request", "goal_updated"),
        *("interaction_resolved", "last_turn_summary", "monitor_event", "pending_interaction", "plan"),
        *("plan_cleared", "plan_executing", "reasoning_completed", "relay_sync_status", "retry_state"),
        *("served_model", "session_info_update", "session_recap_unavailable", "session_status"),
        *("session_summary_generated", "tool_call_delta_chunk", "usage_update", "workflow_updated"),
    }
)


def is_ignored(kind: str) -> bool:
    """Whether an update of this kind is known to hold nothing to keep."""
    return kind in _IGNORED or kind.startswith(_IGNORED_FAMILIES)


class _Tool(Struct, gc=False):
    name: str = ""


class Meta(Struct, rename="camel", gc=False):
    event_id: str | int | None = None
    prompt_id: str | None = None
    agent_timestamp_ms: float | None = None
    prompt_index: int | None = None
    hide_from_scrollback: bool | None = None
    host_turn: bool | None = None
    interjection: Any = None
    tool: _Tool | None = field(default=None, name="x.ai/tool")


class Task(Struct, gc=False):
    """A background command that has ended."""

    task_id: str = ""
    output: str = ""
    exit_code: int | None = None
    explicitly_killed: bool = False


class Update(Struct, gc=False):
    kind: str = field(default="", name="sessionUpdate")
    content: Raw = Raw()
    call: str | None = field(default=None, name="toolCallId")
    title: str | None = None
    status: str | None = None
    raw_input: Raw = field(default=Raw(), name="rawInput")
    raw_output: Raw = field(default=Raw(), name="rawOutput")
    meta: Meta | None = field(default=None, name="_meta")
    # Grok's own kinds of update spell their fields in snake case.
    target_prompt_index: int | None = None
    child_session_id: str | None = None
    checkpoint_id: str | None = None
    summary: Raw = Raw()
    tool_call_id: str | None = None
    task_id: str | None = None
    task_snapshot: Task | None = None


class Params(Struct, gc=False):
    update: Update | None = None
    meta: Meta | None = field(default=None, name="_meta")


class Record(Params):
    """A line. Early builds wrote the parameters without an envelope."""

    timestamp: float | str | None = None
    params: Params | None = None


class Outcome(Struct, gc=False):
    exit_code: int | None = None
    output_for_prompt: str | None = None


def outcome(update: Update) -> Outcome:
    """A shell command's exit code and output; empty for other tools, whose outputs have other shapes."""
    try:
        return msgspec.json.decode(update.raw_output, type=Outcome)
    except ValueError:
        return Outcome()


def output(update: Update) -> str:
    """The text of a call's result."""
    shown = text_of([each.get("content") for each in loose(update.content) or () if isinstance(each, dict)])
    return shown or outcome(update).output_for_prompt or _message(loose(update.raw_output))


def _message(raw: Any) -> str:
    """A raw output's text, which some tools wrap as `{variant: {"message": …}}`."""
    if isinstance(raw, dict):
        return text_of([each.get("message") for each in (raw, *raw.values()) if isinstance(each, dict)])
    return text_of(raw)
