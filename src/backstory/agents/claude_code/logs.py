"""Claude Code's session logs, from 1.0 on."""

import re
from collections.abc import Iterable, Iterator

from msgspec import Raw, Struct

from backstory.agents.claude_code.hooks import MACHINE_PREFIXES
from backstory.agents.kit.actions import did, is_own_tool
from backstory.agents.kit.events import COMPACTED, Event, Failed, Injected, Rewound, Said, SessionInfo, millis
from backstory.agents.kit.jsonl import Format, loose, text_of
from backstory.model import UNKNOWN_ORIGIN, SessionKind

_MAX_REWIND = 1000
_OLD_HOOK_TEXT = ("<session-start-hook>", "<user-prompt-submit-hook>")
_WRAPPERS = re.compile(r"<(system-reminder|ide_opened_file|ide_selection)>.*?(?:</\1>|\Z)", re.DOTALL)
_COMMAND_PART = re.compile(r"<command-(name|args)>(.*?)(?:</command-\1>|\Z)", re.DOTALL)


class _Block(Struct, gc=False):
    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    input: Raw = Raw()
    tool_use_id: str = ""
    is_error: bool | None = None
    content: Raw = Raw()  # tool output: half of a log, and decoded only for a failure


class _Message(Struct, gc=False):
    content: str | list[_Block] | None = None


class _Attachment(Struct, rename="camel", gc=False):
    type: str = ""
    command_mode: str | None = None
    prompt: Raw = Raw()
    content: Raw = Raw()
    response: Raw = Raw()


class _Reference(Struct, rename="camel", gc=False):
    kind: str | None = None
    session_id: str | None = None


class _Record(Struct, rename="camel", gc=False):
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
    origin: _Reference | str | None = None
    forked_from: _Reference | None = None
    request_session_id: str | None = None
    custom_title: str | None = None
    ai_title: str | None = None
    message: _Message | str | None = None
    attachment: _Attachment | None = None


class _Thread(Struct):
    """One session's place in the file."""

    last: str = ""  # the key of its latest turn or action
    prompts: dict[str, str] = {}  # each prompt's key, by its parent
    forked_from: str | None = None


class _State(Struct):
    threads: dict[str, _Thread] = {}
    sidechains: dict[str, str] = {}  # 1.0 logs sub-agents inline: the session of each of their records
    own_calls: set[str] = set()
    titled: set[str] = set()  # sessions that the user has named
    resumed: bool = False


def _handle(record: _Record, state: _State, path: str) -> Iterable[Event]:
    if record.type in ("user", "assistant", "attachment", "system"):
        return _conversation(record, state) if record.uuid and record.session_id else ()
    if record.type == "custom-title" and record.session_id:
        state.titled.add(record.session_id)
        return (SessionInfo(record.session_id, title=record.custom_title),)
    if record.type == "ai-title" and record.session_id and record.session_id not in state.titled:
        return (SessionInfo(record.session_id, title=record.ai_title),)
    if record.type == "summary" and not state.threads:
        state.resumed = True  # 1.0 resumes into a new file, which a summary heads
    return ()


def _conversation(record: _Record, state: _State) -> Iterator[Event]:
    session = _session(record, state)
    if (thread := state.threads.get(session)) is None:
        thread = state.threads[session] = _Thread()
        yield SessionInfo(
            session,
            cwd=record.cwd,
            kind=_kind(record),
            parent=record.session_id if record.is_sidechain else None,
            forked_from=UNKNOWN_ORIGIN if state.resumed and not record.is_sidechain else None,
            branch=record.git_branch or None,
            at=millis(record.timestamp),
        )
    origin = record.forked_from.session_id if record.forked_from else record.request_session_id
    if origin and origin not in (record.session_id, thread.forked_from):
        thread.forked_from = origin
        yield SessionInfo(session, forked_from=origin)
    content = record.message.content if isinstance(record.message, _Message) else None
    if record.type == "assistant":
        yield from _reply(record, content, session, thread, state)
    elif record.type == "user":
        yield from _user(record, content, session, thread, state)
    elif record.attachment:
        yield from _attachment(record, record.attachment, session, thread)
    elif record.subtype == "compact_boundary":
        thread.last = record.uuid
        yield Said(session, record.uuid, "marker", COMPACTED, millis(record.timestamp))


def _session(record: _Record, state: _State) -> str:
    if not record.is_sidechain:
        return record.session_id
    if record.agent_id:
        return record.agent_id
    state.sidechains[record.uuid] = state.sidechains.get(record.parent_uuid or "", record.uuid)
    return state.sidechains[record.uuid]


def _kind(record: _Record) -> SessionKind:
    if record.is_sidechain:
        return "subagent"
    if not record.entrypoint:
        return "unknown"
    return "headless" if record.entrypoint.startswith("sdk") else "interactive"


def _text(content: str | list[_Block] | None) -> str:
    if isinstance(content, list):
        return "\n".join([block.text for block in content if block.type == "text"])
    return content or ""


def _reply(
    record: _Record, content: str | list[_Block] | None, session: str, thread: _Thread, state: _State
) -> Iterator[Event]:
    if (text := _text(content)) and not record.is_api_error_message:
        thread.last = record.uuid
        yield Said(session, record.uuid, "assistant", text, millis(record.timestamp))
    for block in content if isinstance(content, list) else ():
        if block.type == "tool_use":
            thread.last = block.id
            if is_own_tool(block.name):
                state.own_calls.add(block.id)
            arguments = loose(block.input)
            if block.name == "ExitPlanMode" and (plan := text_of(arguments.get("plan"))):
                # The user reads a plan as a reply, and it is where decisions are written down.
                yield Said(session, block.id, "assistant", plan, millis(record.timestamp))
            else:
                yield did(session, block.id, block.name, arguments, millis(record.timestamp))


def _user(
    record: _Record, content: str | list[_Block] | None, session: str, thread: _Thread, state: _State
) -> Iterator[Event]:
    for block in content if isinstance(content, list) else ():
        if block.is_error:
            yield Failed(session, block.tool_use_id, text_of(loose(block.content)))
        elif block.tool_use_id in state.own_calls:
            state.own_calls.remove(block.tool_use_id)
            yield Injected(session, text_of(loose(block.content)), millis(record.timestamp))
    if not (text := _text(content).strip()):
        return
    if text.startswith(_OLD_HOOK_TEXT):
        yield Injected(session, text, millis(record.timestamp))
        return
    origin = record.origin.kind if isinstance(record.origin, _Reference) else record.origin
    if (
        record.is_meta
        or record.is_compact_summary
        or origin not in (None, "human")
        or not (text := _typed(text))
    ):
        return
    # Only sibling prompts show a rewind: parallel tool calls branch the chain too.
    parent = record.parent_uuid or ""
    abandoned = thread.prompts.get(parent)
    if abandoned and abandoned != record.uuid and parent:
        yield Rewound(session, abandoned, thread.last)
    thread.prompts[parent] = thread.last = record.uuid
    if len(thread.prompts) > _MAX_REWIND:  # the cursor is written with every append
        del thread.prompts[next(iter(thread.prompts))]
    yield Said(session, record.uuid, "user", text, millis(record.timestamp))


def _typed(text: str) -> str:
    if text.startswith("<command-message>"):
        return " ".join(value.strip() for _, value in _COMMAND_PART.findall(text)).strip()
    text = _WRAPPERS.sub("", text).strip()
    return "" if text.startswith(MACHINE_PREFIXES) else text


def _attachment(record: _Record, attachment: _Attachment, session: str, thread: _Thread) -> Iterator[Event]:
    if attachment.type == "queued_command" and attachment.command_mode in ("prompt", None):
        if text := _typed(text_of(loose(attachment.prompt)).strip()):
            thread.last = record.uuid
            yield Said(session, record.uuid, "user", text, millis(record.timestamp))
    elif attachment.type in ("hook_additional_context", "hook_success", "async_hook_response"):
        raw = attachment.response if attachment.type == "async_hook_response" else attachment.content
        yield Injected(session, bytes(raw).decode("utf-8", "replace"), millis(record.timestamp))


read = Format(_Record, _State, _handle).read
