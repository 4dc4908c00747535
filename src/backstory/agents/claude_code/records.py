"""The fields of Claude Code's log records that Backstory decodes, and what it remembers between them."""

from functools import cached_property
from typing import Any, Literal

from msgspec import Raw, Struct, field

from backstory.agents.kit.thread import Thread

# Known, and of no use. Any other type is counted in `status`.
IGNORED = frozenset(
    """agent-color agent-name agent-setting api-request api-request-blob api-request-route api-request-shape
    atis-latch attribution-snapshot bridge-session call-started content-replacement cost-state
    file-history-delta file-history-snapshot last-prompt mode permission-mode progress relocated speculation-accept
    tag task-summary tools-used worktree-state system/api_error system/bridge_status system/informational
    system/microcompact_boundary system/model_fallback system/stop_hook_summary system/turn_duration""".split()  # noqa: SIM905 - a list would take a line for each
)


class Block(Struct, gc=False):
    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    input: Raw = Raw()
    tool_use_id: str = ""
    is_error: bool | None = None
    content: Raw = Raw()  # tool output: half of a log, and decoded only for a failure or an awaited call


class Message(Struct, gc=False):
    content: str | list[Block] | None = None
    model: str | None = None


class Reference(Struct, rename="camel", gc=False):
    kind: str | None = None
    session_id: str | None = None


class Attachment(Struct, rename="camel", gc=False):
    type: str = ""
    command_mode: str | None = None
    origin: Reference | str | None = None
    is_meta: bool | None = None
    prompt: Raw = Raw()
    content: Raw = Raw()
    response: Raw = Raw()


class Record(Struct, rename="camel", gc=False):
    type: str = ""
    subtype: str | None = None
    uuid: str = ""
    parent_uuid: str | None = None
    timestamp: str | int | None = None
    session_id: str = ""
    agent_id: str | None = None
    cwd: str | None = None
    git_branch: str | None = None
    entrypoint: str | None = None
    is_sidechain: bool | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None
    origin: Reference | str | None = None
    prompt_source: str | None = None
    plan_content: str | None = None
    forked_from: Reference | None = None
    request_session_id: str | None = None
    custom_title: str | None = None
    ai_title: str | None = None
    message: Message | str | None = None
    attachment: Attachment | None = None
    operation: str | None = None
    pr_url: str | None = None
    content: Raw = Raw()
    tool_use_result: Raw = Raw()


class Call(Struct, array_like=True):
    """A tool call whose result is needed."""

    key: str
    awaits: Literal["failure", "recall", "answers", "commits", "task", "poll"]
    detail: str = ""  # the command's gist, or the id of the task that is polled


class Session(Thread):
    """One session's place in the file."""

    prompts: dict[str, str] = field(default_factory=dict)  # each prompt's key, by its parent
    forked_from: str | None = None
    host: str | None = None  # the SDK entrypoint of a session in which no person has shown yet
    replied_at: int = 0
    calls: dict[str, Call] = field(default_factory=dict)
    tasks: dict[str, Call] = field(
        default_factory=dict
    )  # commands running in the background, by their task's id
    pull_requests: set[str] = field(default_factory=set)  # by number


class Queued(Struct, array_like=True):
    """A prompt that was typed while the agent worked."""

    number: int  # among the log's enqueued texts
    key: str
    is_command: bool
    taken_at: int = 0


class State(Struct, dict=True):
    threads: dict[str, Session] = {}
    sidechains: dict[str, str] = {}  # 1.0 logs sub-agents inline: the session of each of their records
    titled: set[str] = set()  # sessions that the user has named
    resumed: bool = False
    enqueued: int = 0
    queue: list[Queued] = []
    taken: list[Queued] = []  # given to the model, and not yet seen in the conversation
    dequeued: bool = False  # the next prompt comes from the queue

    @cached_property
    def held(self) -> dict[str, Any]:
        """Text that a later record needs, by key. It is not saved, so a later read looks it up in the log."""
        return {}


def kind_of(origin: Reference | str | None) -> str | None:
    return origin.kind if isinstance(origin, Reference) else origin


def text_in(content: str | list[Block] | None) -> str:
    if isinstance(content, list):
        return "\n".join([block.text for block in content if block.type == "text"])
    return content or ""
