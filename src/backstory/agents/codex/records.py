"""The fields of Codex's log records that Backstory decodes, and what it remembers between them."""

from functools import cached_property
from typing import Any, Literal

from msgspec import Raw, Struct, field

from backstory.agents.codex.imports import Origin
from backstory.agents.kit.thread import Thread

# Known, and of no use. Any other type is counted in `status`.
IGNORED = frozenset(
    f"{parent}{name}"
    for parent, names in {
        "": "inter_agent_communication_metadata token_usage_record turn_context world_state",
        "event_msg/": """agent_reasoning agent_reasoning_raw_content collab_agent_interaction_end
            collab_agent_spawn_end collab_close_end collab_resume_end collab_waiting_end context_compacted
            entered_review_mode error exited_review_mode guardian_assessment image_generation_end sub_agent_activity
            task_complete task_started thread_name_updated thread_settings_applied token_count turn_aborted
            undo_completed view_image_tool_call web_search_end""",
        "item_completed/": """CollabAgentToolCall ContextCompaction EnteredReviewMode ExitedReviewMode HookPrompt
            ImageGeneration ImageView Reasoning SubAgentActivity WebSearch""",
        "response_item/": """additional_tools agent_message compaction ghost_snapshot image_generation_call message
            reasoning tool_search_call tool_search_output web_search_call""",
    }.items()
    for name in names.split()
)


class Item(Struct, gc=False):
    type: str = ""
    id: str | None = None
    content: Raw = Raw()
    text: str | None = None
    command: list[str] | str | None = None
    source: str | None = None
    status: str | None = None
    exit_code: int | None = None
    aggregated_output: Raw = Raw()
    server: str | None = None
    tool: str | None = None
    arguments: Raw = Raw()
    result: Raw = Raw()
    changes: dict[str, Raw] | list[Raw] | None = None


class Git(Struct, gc=False):
    branch: str | None = None
    repository_url: str | None = None


class HistoryBase(Struct, gc=False):
    thread_id: str = ""  # names a file, by the last UUID in its name
    end_ordinal_exclusive: int = 0


class Payload(Struct, gc=False):
    type: str = ""
    # session_meta
    id: str | None = None
    cwd: str | None = None
    source: Raw = Raw()
    git: Git | None = None
    originator: str | None = None
    parent_thread_id: str | None = None
    forked_from_id: str | None = None
    history_base: HistoryBase | None = None
    subagent_history_start_ordinal: int | None = None
    # event_msg
    item: Item | None = None
    message: Raw = Raw()
    turn_id: str | None = None
    num_turns: int = 0
    goal: Raw = Raw()
    goal_turn: str | None = field(default=None, name="turnId")
    command: Raw = Raw()
    status: Raw = Raw()
    exit_code: int | None = None
    aggregated_output: Raw = Raw()
    stderr: Raw = Raw()
    success: bool | None = None
    result: Raw = Raw()
    # response_item
    role: str | None = None
    content: Raw = Raw()
    name: str | None = None
    namespace: str | None = None
    call_id: str | None = None
    arguments: Raw = Raw()
    input: Raw = Raw()
    action: Raw = Raw()
    output: Raw = Raw()


class Record(Payload, gc=False):
    """A line. The oldest logs have no envelope, so the line is its own payload."""

    timestamp: str | None = None
    ordinal: int | None = None
    payload: Payload | None = None


class Title(Struct, gc=False):
    id: str
    thread_name: str | None = None


class Call(Struct, array_like=True):
    """A recent request for a tool."""

    key: str
    awaits: Literal["failure", "recall", "answers", "poll"] = "failure"
    detail: str = ""  # the command's gist, or the id of the process that is polled


class State(Thread, dict=True):
    copying: bool = False  # inside the copy of its origin that an older fork opens with
    first_ordinal: int = 0  # a sub-agent's copy of its parent ends here
    task: str = ""
    spoken: int = 0  # messages so far in this task
    prompts: list[str] = field(default_factory=list)
    calls: dict[str, Call] = field(default_factory=dict)
    processes: dict[str, Call] = field(default_factory=dict)  # commands that outlasted their call
    shells: int = 0  # commands that the user ran in this task
    shell_ended: bool = False  # the message about such a command is still to come
    goal: str = ""  # the key of the latest
    imported: bool = False  # it began as a copy of another agent's session
    origin: Origin | None = None
    guardian: bool = False  # it judges another thread's calls, and its prompts are that thread's transcript
    hosted: bool = False  # an SDK runs it, and no person has shown yet
    replied_at: int = 0

    @cached_property
    def held(self) -> dict[str, Any]:
        """Text that a later record needs, by call id. It is not saved, so a later read looks it up in the log."""
        return {}
