"""The fields of Codex's log records that Backstory decodes."""

from msgspec import Raw, Struct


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
    forked_from_id: str | None = None
    history_base: HistoryBase | None = None
    subagent_history_start_ordinal: int | None = None
    # event_msg
    item: Item | None = None
    message: Raw = Raw()
    turn_id: str | None = None
    num_turns: int = 0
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
