"""Codex's session logs: the paginated format, the older envelope, and the bare items before that."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec import Struct

from backstory.agents.codex import TITLES, rollouts, tools
from backstory.agents.codex.hooks import MACHINE_PREFIXES, session_kind, typed_words
from backstory.agents.codex.records import HistoryBase, Item, Payload, Record, Title
from backstory.agents.kit.actions import is_own_tool
from backstory.agents.kit.events import COMPACTED, Did, Event, Injected, Rewound, Said, SessionInfo, millis
from backstory.agents.kit.jsonl import Format, loose, text_of

_CWD = re.compile(r"<cwd>([^<]*)</cwd>")
_ENCRYPTED = "A message from another agent is encrypted and cannot be read"
_MAX_OPEN_CALLS = 200
_MAX_ROLLBACK = 1000


class _State(Struct):
    session: str = ""
    copying: bool = False  # inside the copy of its origin that an older fork opens with
    first_ordinal: int = 0  # a sub-agent's copy of its parent ends here
    task: str = ""
    spoken: int = 0  # turns so far in this task
    last: str = ""
    prompts: list[str] = []
    calls: dict[str, bool] = {}  # recent requests, and whether each is to Backstory


def _handle(record: Record, state: _State, path: str) -> Iterable[Event]:
    payload = record.payload
    if payload is None:
        return _bare(record, state)
    if record.type == "session_meta":
        return _meta(record, payload, state, path)
    if payload.type == "task_started" and payload.turn_id:
        # Ids sort by time, so a task that is older than the fork was copied into it.
        state.copying = state.copying and payload.turn_id < state.session
        if not payload.turn_id.startswith("rollout-"):  # made up by migration, for a log that had no tasks
            state.task, state.spoken = payload.turn_id, 0
    if not state.session or state.copying or (record.ordinal or 0) < state.first_ordinal:
        return ()
    if record.type == "event_msg":
        return _event(record, payload, state)
    if record.type == "response_item":
        return _response(record, payload, state)
    if record.type == "compacted":
        return _said(record, state, "marker", COMPACTED)
    return ()


def _meta(record: Record, meta: Payload, state: _State, path: str) -> Iterator[Event]:
    if not meta.id or meta.id == state.session:
        return
    if state.session and meta.id < state.session:
        state.copying = not state.first_ordinal  # the origin's own first line, copied
        return
    source = loose(meta.source)
    kind = session_kind(source)
    spawn = source["subagent"] if kind == "subagent" else None
    parent = spawn.get("thread_spawn", {}).get("parent_thread_id") if isinstance(spawn, dict) else None
    state.session, state.first_ordinal = meta.id, meta.subagent_history_start_ordinal or 0
    # Migration keeps a fork's copied turns, though not the second session_meta that announced them.
    state.copying = bool(meta.forked_from_id and record.ordinal == 0 and not state.first_ordinal)
    state.task, state.spoken = f"@{record.ordinal}" if meta.history_base else "", 0
    yield SessionInfo(
        meta.id,
        cwd=meta.cwd,
        kind=kind,
        parent=parent if isinstance(parent, str) else None,
        forked_from=None if kind == "subagent" else meta.forked_from_id,
        branch=meta.git.branch if meta.git else None,
        remote=meta.git.repository_url if meta.git else None,
        at=millis(record.timestamp),
    )
    if meta.history_base and f"{meta.id}_" in os.path.basename(path):
        yield from _abandoned(path, meta.id, meta.history_base)


def _abandoned(path: str, session: str, base: HistoryBase) -> Iterator[Event]:
    """A rewind starts a new file. It takes back the end of its base, and every file between the two."""
    home = re.split(r"[\\/](?:archived_sessions|sessions[\\/]\d{4}[\\/]\d\d[\\/]\d\d)[\\/][^\\/]*$", path)[0]
    names = {each.path: os.path.basename(each.path) for each in rollouts(home)}
    earlier = [each for each, name in names.items() if session in name and name < os.path.basename(path)]
    start = next((i for i, each in enumerate(earlier) if f"{base.thread_id}.jsonl" in names[each]), None)
    keys: list[str] = []
    for each in earlier[start or 0 :]:
        kept = base.end_ordinal_exclusive if start is not None and each == earlier[start] else 0

        def taken_back(record: Record, state: _State, _: str, kept: int = kept) -> Iterable[Event]:
            events = tuple(_handle(record, state, ""))
            return events if (record.ordinal or 0) >= kept else ()

        events = Format(Record, _State, taken_back).read(each, None)
        keys += [event.key for event in events if isinstance(event, Said | Did)]
    if keys:
        yield Rewound(session, keys[0], keys[-1])


def _said(
    record: Record, state: _State, role: Literal["user", "assistant", "marker"], text: str
) -> Iterator[Event]:
    # Older logs give a message no id. Its place in its task survives their migration to the new format.
    state.spoken += 1
    state.last = f"{state.session}/{state.task}/{state.spoken}"
    if role == "user":
        state.prompts = [*state.prompts[-_MAX_ROLLBACK:], state.last]
        text = "" if text.lstrip().startswith(MACHINE_PREFIXES) else typed_words(text)
    yield Said(state.session, state.last, role, text, millis(record.timestamp))


def _event(record: Record, event: Payload, state: _State) -> Iterable[Event]:
    if event.type == "item_completed" and event.item:
        return _item(record, event.item, state)
    if event.type in ("user_message", "agent_message"):
        role: Literal["user", "assistant"] = "user" if event.type == "user_message" else "assistant"
        return _said(record, state, role, text_of(loose(event.message)))
    if event.type == "thread_rolled_back" and event.num_turns > 0 and state.prompts:
        first = state.prompts[-event.num_turns :][0]
        del state.prompts[-event.num_turns :]
        return (Rewound(state.session, first, state.last),)
    return ()


def _item(record: Record, item: Item, state: _State) -> Iterable[Event]:
    if item.type in ("UserMessage", "AgentMessage"):
        role: Literal["user", "assistant"] = "user" if item.type == "UserMessage" else "assistant"
        return _said(record, state, role, text_of(loose(item.content)))
    if item.type == "Plan" and item.text:
        return _said(record, state, "assistant", item.text)
    if item.type in tools.ITEMS and item.id and item.source != "user_shell":
        key, requested = f"{state.session}/{item.id}", item.id in state.calls
        state.last = state.last if requested else key
        return tools.finished(state.session, key, item, requested, millis(record.timestamp))
    return ()


def _response(record: Record, item: Payload, state: _State) -> Iterator[Event]:
    """What the model saw. Its messages repeat the dialogue among instructions, so only recalls are taken."""
    key = f"{state.session}/{item.call_id}"
    if item.type == "message" and item.role == "developer":
        yield Injected(
            state.session, bytes(item.content).decode("utf-8", "replace"), millis(record.timestamp)
        )
    elif item.type == "agent_message" and b'"encrypted_content"' in bytes(item.content):
        key = f"{state.session}/{item.id or record.ordinal}"
        yield Said(state.session, key, "marker", _ENCRYPTED, millis(record.timestamp))
    elif item.type in tools.CALLS and item.call_id:
        action = tools.call(state.session, key, item, millis(record.timestamp))
        state.last, state.calls[item.call_id] = key, is_own_tool(action.tool)
        if len(state.calls) > _MAX_OPEN_CALLS:
            del state.calls[next(iter(state.calls))]
        yield action
    elif item.type in tools.RESULTS:
        own = state.calls.get(item.call_id or "", False)
        yield from tools.result(state.session, key, item, own, millis(record.timestamp))


def _bare(record: Record, state: _State) -> Iterator[Event]:
    if not record.type and record.id and not state.session:
        state.session = record.id
        remote = record.git.repository_url if record.git else None
        yield SessionInfo(record.id, kind="unknown", remote=remote, at=millis(record.timestamp))
    elif state.session and record.type == "message":
        text = text_of(loose(record.content))
        if text.startswith("<environment_context>") and (cwd := _CWD.search(text)):
            yield SessionInfo(state.session, cwd=cwd[1])
        elif record.role in ("user", "assistant"):
            yield from _said(record, state, "user" if record.role == "user" else "assistant", text)
    elif state.session:
        yield from _response(record, record, state)


_ROLLOUT = Format(Record, _State, _handle)
_TITLES = Format(Title, _State, lambda title, *_: (SessionInfo(title.id, title=title.thread_name),))


def read(path: str, cursor: bytes | None) -> Iterator[Event]:
    return (_TITLES if os.path.basename(path) == TITLES else _ROLLOUT).read(path, cursor)
