"""The shape of Copilot's events, and the types that hold nothing to keep."""

from msgspec import Raw, Struct


class Data(Struct, rename="camel", gc=False):
    """An event's data. Event types use one name for different things, so most fields are decoded late."""

    session_id: str | None = None
    context: Raw = Raw()
    cwd: Raw = Raw()
    content: Raw = Raw()
    source: Raw = Raw()
    is_autopilot_continuation: bool | None = None
    parent_tool_call_id: str | None = None
    tool_call_id: str | None = None
    tool_name: str | None = None
    arguments: Raw = Raw()
    success: bool | None = None
    result: Raw = Raw()
    shell_execution: Raw = Raw()
    error: Raw = Raw()
    output: Raw = Raw()
    summary: Raw = Raw()
    summary_content: Raw = Raw()
    custom_instructions: Raw = Raw()
    hook_type: str | None = None
    message: Raw = Raw()
    info_type: str | None = None
    kind: Raw = Raw()
    actor: Raw = Raw()
    decision_source: Raw = Raw()
    response: Raw = Raw()
    origin: Raw = Raw()
    prompt: Raw = Raw()
    display_prompt: Raw = Raw()


class Record(Struct, rename="camel", gc=False):
    type: str = ""
    id: str = ""
    timestamp: str | int | None = None
    agent_id: str | None = None
    data: Data | None = None

    def key(self, session: str) -> str:
        return self.id or f"{session}/{self.type}/{self.timestamp}"


_IGNORED_FAMILIES = (
    *("model.", "hook.", "mcp.", "permission.", "skill.", "subagent.", "external_tool.", "tool_search."),
    *("assistant.fusion_", "session.fusion_", "session.canvas.", "session.schedule_", "session.usage_"),
)
_IGNORED = frozenset(
    {
        *("abort", "assistant.reasoning", "assistant.turn_end", "assistant.turn_start"),
        *("session.auto_mode_resolved", "session.autopilot_objective_changed", "session.binary_asset"),
        *("session.compaction_start", "session.completion_receipt", "session.context_cleared"),
        *("session.error", "session.mode_changed", "session.mode_notice_delivered", "session.model_change"),
        *("session.model_deselected", "session.permission_recovery", "session.permissions_changed"),
        *("session.plan_changed", "session.remote_steerable_changed", "session.session_limits_changed"),
        *("session.request_body_compression_disabled", "session.shutdown", "session.truncation"),
        *("session.warning", "session.workspace_file_changed"),
    }
)


def is_ignored(kind: str) -> bool:
    """Whether an event of this type is known to hold nothing to keep."""
    return kind in _IGNORED or kind.startswith(_IGNORED_FAMILIES)
