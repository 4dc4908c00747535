"""Claude Code's session logs, from 1.0 on."""

from collections.abc import Iterable, Iterator

from backstory.agents.claude_code import prompts, queue, tools
from backstory.agents.claude_code.records import (
    IGNORED,
    Attachment,
    Block,
    Call,
    Message,
    Record,
    Session,
    State,
    kind_of,
    text_in,
)
from backstory.agents.kit import commits
from backstory.agents.kit.events import (
    COMPACTED,
    Disowned,
    Event,
    Injected,
    Moved,
    Rekeyed,
    Rewound,
    Said,
    SessionInfo,
    Unknown,
    millis,
)
from backstory.agents.kit.jsonl import Format, loose, text_of
from backstory.agents.kit.thread import HUMAN_PAUSE
from backstory.model import SHORT_ID_CHARS, UNKNOWN_ORIGIN, SessionKind

_MAX_REWIND = 1000
_OLD_HOOK_TEXT = ("<session-start-hook>", "<user-prompt-submit-hook>")
# Claude Code's own sub-agents, which repeat the conversation in order to summarise it or guess the next prompt.
_HELPERS = ("acompact-", "aprompt_suggestion-")
_RECAP_HINT = "(disable recaps in /config)"
_SHELL = "!"  # stands for the call id of a command that the user ran


def _handle(record: Record, state: State, path: str) -> Iterable[Event]:
    kind, session = record.type, record.session_id
    if kind in ("user", "assistant", "attachment", "system"):
        if record.agent_id and record.agent_id.startswith(_HELPERS):
            return (Disowned(record.agent_id, record.uuid),)
        return _conversation(record, state, path) if record.uuid and session else ()
    if kind in IGNORED:
        return ()
    if kind == "queue-operation":
        text = text_of(loose(record.content))
        queue.operate(record, text, state)
        return tools.notified(text, state.threads[session]) if session in state.threads else ()
    if kind == "custom-title":
        state.titled.add(session)
        return (SessionInfo(session, title=record.custom_title),) if session else ()
    if kind == "ai-title":
        return (
            (SessionInfo(session, title=record.ai_title),) if session and session not in state.titled else ()
        )
    if kind == "summary":
        state.resumed |= not state.threads  # 1.0 resumes into a new file, which a summary heads
        return ()
    return _pull_request(record, record.pr_url, state) if record.pr_url else (Unknown(kind),)


def _pull_request(record: Record, url: str, state: State) -> Iterator[Event]:
    if (thread := state.threads.get(record.session_id)) and tools.is_new_pull_request(url, thread):
        key = f"{thread.session}/pull/{url.rstrip('/').rpartition('/')[2]}"
        yield thread.did(commits.pull_request(thread.session, key, url, millis(record.timestamp)))


def _conversation(record: Record, state: State, path: str) -> Iterator[Event]:
    session = _sidechain(record, state) if record.is_sidechain else record.session_id
    if (thread := state.threads.get(session)) is None:
        kind = _kind(record)
        thread = state.threads[session] = Session(
            session, host=record.entrypoint if kind == "headless" else None
        )
        yield SessionInfo(
            session,
            cwd=record.cwd,
            kind=kind,
            parent=record.session_id if record.is_sidechain else None,
            forked_from=UNKNOWN_ORIGIN if state.resumed and not record.is_sidechain else None,
            branch=record.git_branch or None,
            at=millis(record.timestamp),
        )
    elif record.is_sidechain and len(session) <= SHORT_ID_CHARS:
        yield SessionInfo(session, parent=record.session_id)  # any record may be the first of a read
    origin = record.forked_from.session_id if record.forked_from else record.request_session_id
    if origin and origin not in (record.session_id, thread.forked_from):
        thread.forked_from = origin
        yield SessionInfo(session, forked_from=origin)
    content = record.message.content if isinstance(record.message, Message) else None
    if record.type == "assistant":
        at = millis(record.timestamp)
        if state.taken and not record.is_sidechain:
            yield from queue.unlogged(state, thread, path, at)
        yield from _reply(record, content, thread, at)
    elif record.type == "user":
        events = _user(record, content, thread, state, path)
        yield from _watched(events, record, thread) if thread.host else events
    elif record.attachment:
        yield from _attachment(record, record.attachment, thread, state)
    elif record.type == "system":
        yield from _system(record, thread)


def _sidechain(record: Record, state: State) -> str:
    if record.agent_id:
        return record.agent_id
    state.sidechains[record.uuid] = state.sidechains.get(record.parent_uuid or "", record.uuid)
    return state.sidechains[record.uuid]


def _kind(record: Record) -> SessionKind:
    if record.is_sidechain:
        return "subagent"
    if not record.entrypoint:
        return "unknown"
    return "headless" if record.entrypoint.startswith("sdk") else "interactive"


def _watched(events: Iterable[Event], record: Record, thread: Session) -> Iterator[Event]:
    """Passes on the events of a session that an SDK runs, and says when they show that a person is there."""
    for event in events:
        yield event
        if thread.host and isinstance(event, Said) and event.role == "user":
            # Scripts go on with `claude -p --resume` after a pause too.
            paused = thread.host != "sdk-cli" and 0 < thread.replied_at <= (event.at or 0) - HUMAN_PAUSE
            content = record.message.content if isinstance(record.message, Message) else None
            typed = kind_of(record.origin) == "human" or prompts.is_from_an_editor(text_in(content))
            if paused or typed or event.form in ("answer", "rejection"):
                thread.host = None
                yield SessionInfo(thread.session, kind="interactive")


def _reply(
    record: Record, content: str | list[Block] | None, thread: Session, at: int | None
) -> Iterator[Event]:
    thread.replied_at = at or 0
    if (text := text_in(content)) and not record.is_api_error_message:
        if isinstance(record.message, Message) and record.message.model == "<synthetic>":
            yield Disowned(thread.session, record.uuid)
        else:
            yield thread.said(record.uuid, "assistant", text, at)
    for block in content if isinstance(content, list) else ():
        if block.type == "tool_use":
            yield (step := tools.call(record, block, thread, at))
            if step.key != block.id:
                yield Rekeyed(thread.session, step.key, block.id)


def _user(
    record: Record, content: str | list[Block] | None, thread: Session, state: State, path: str
) -> Iterator[Event]:
    is_prompt = True
    for block in content if isinstance(content, list) else ():
        is_prompt = is_prompt and not block.tool_use_id
        if block.is_error or block.tool_use_id in thread.calls:
            yield from tools.result(record, block, thread, millis(record.timestamp))
    if not (text := text_in(content).strip()):
        return
    at = millis(record.timestamp)
    if text.startswith(_OLD_HOOK_TEXT):
        yield Injected(thread.session, text, at)
        return
    yield from tools.notified(text, thread)
    if text.startswith("<bash-stdout>") and (command := thread.calls.pop(_SHELL, None)):
        yield from tools.made(
            command, text.replace("<bash-stdout>", "").replace("</bash-stdout>", "\n"), thread, at
        )
    if is_prompt and not (record.is_meta or record.is_sidechain):
        yield from queue.unlogged(state, thread, path, at)
        if record.cwd:  # only between turns: within one, the directory follows every `cd` of the agent's
            yield Moved(thread.session, record.cwd)
    last = thread.last
    for turn in prompts.of_record(record, text, thread, at):
        if turn.key == record.uuid and turn.form in (None, "plan"):
            yield from _rewound(record, thread, last)
            if is_prompt and not record.is_sidechain:
                queue.prompted(state)
        elif turn.form == "shell":
            thread.calls[_SHELL] = Call(turn.key, "commits", commits.gist(turn.text))
        yield turn


def _rewound(record: Record, thread: Session, last: str) -> Iterator[Event]:
    """Only sibling prompts show a rewind: parallel tool calls branch the chain too."""
    parent = record.parent_uuid or ""
    abandoned = thread.prompts.get(parent)
    if abandoned and abandoned != record.uuid and parent:
        yield Rewound(thread.session, abandoned, last)
    thread.prompts[parent] = record.uuid
    if len(thread.prompts) > _MAX_REWIND:  # the cursor is written with every append
        del thread.prompts[next(iter(thread.prompts))]


def _attachment(record: Record, attachment: Attachment, thread: Session, state: State) -> Iterator[Event]:
    if attachment.type == "queued_command":
        state.taken.clear()  # this version logs them itself
        text = text_of(loose(attachment.prompt))
        yield from tools.notified(text, thread)
        by_program = bool(attachment.is_meta) or kind_of(attachment.origin) not in (None, "human")
        if attachment.command_mode in ("prompt", None) and (
            turn := prompts.of_text(
                record.uuid, text, thread, millis(record.timestamp), by_program=by_program
            )
        ):
            yield turn
    elif attachment.type in ("hook_additional_context", "hook_success", "async_hook_response"):
        raw = attachment.response if attachment.type == "async_hook_response" else attachment.content
        yield Injected(thread.session, bytes(raw).decode("utf-8", "replace"), millis(record.timestamp))


def _system(record: Record, thread: Session) -> Iterator[Event]:
    if not record.subtype or (name := f"system/{record.subtype}") in IGNORED:
        return
    text, at = text_of(loose(record.content)).strip(), millis(record.timestamp)
    if record.subtype == "local_command" and record.cwd:
        yield Moved(thread.session, record.cwd)
    if record.subtype == "compact_boundary":
        yield thread.said(record.uuid, "marker", COMPACTED, at)
    elif record.subtype == "away_summary":
        yield thread.said(record.uuid, "assistant", text.removesuffix(_RECAP_HINT), at, "recap")
    elif record.subtype != "local_command":
        yield Unknown(name)
    elif text.startswith("<command-name>") and (turn := prompts.of_text(record.uuid, text, thread, at)):
        yield turn


read = Format(Record, State, _handle).read
