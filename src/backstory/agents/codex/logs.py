"""Codex's session logs: the paginated format, the older envelope, and the bare items before that."""

import os
import re
from collections.abc import Iterable, Iterator

from msgspec import Struct

from backstory.agents.codex import TITLES, imports, messages, rollouts, tools
from backstory.agents.codex.hooks import session_kind
from backstory.agents.codex.records import IGNORED, HistoryBase, Item, Payload, Record, State, Title
from backstory.agents.kit.arguments import command_line
from backstory.agents.kit.events import (
    Did,
    Event,
    Injected,
    Moved,
    Rewound,
    Said,
    SessionInfo,
    Unknown,
    millis,
)
from backstory.agents.kit.jsonl import Format, loose, text_of

_CWD = re.compile(r"<cwd>([^<]*)</cwd>")
_ENCRYPTED = "A message from another agent is encrypted and cannot be read"


def _handle(record: Record, state: State, path: str) -> Iterable[Event]:
    payload = record.payload
    if payload is None:
        return _bare(record, state, path)
    if record.type == "session_meta":
        return _meta(record, payload, state, path)
    if payload.type == "task_started" and payload.turn_id:
        imported = payload.turn_id.startswith(imports.TASK)
        if imported and not state.imported and path:
            state.origin = imports.origin(_home_of(path), state.session)
        state.imported |= imported
        # Ids sort by time, so a task that is older than the fork was copied into it.
        state.copying = state.copying and (imported or payload.turn_id < state.session)
        if not payload.turn_id.startswith("rollout-"):  # made up by migration, for a log that had no tasks
            state.task, state.spoken, state.shells = payload.turn_id, 0, 0
    if not state.session or state.copying or (record.ordinal or 0) < state.first_ordinal:
        return ()
    if record.type == "event_msg":
        return _event(record, payload, state)
    if record.type == "response_item":
        return _response(record, payload, state, path)
    if record.type == "turn_context" and payload.cwd:
        return (Moved(state.session, payload.cwd),)
    if record.type == "compacted":
        return messages.compacted(state, text_of(loose(payload.message)), millis(record.timestamp))
    return _unused(record.type)


def _unused(name: str) -> Iterable[Event]:
    return () if name in IGNORED else (Unknown(name),)


def _meta(record: Record, meta: Payload, state: State, path: str) -> Iterator[Event]:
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
    state.guardian = spawn == {"other": "guardian"}
    state.hosted = kind == "headless" and meta.originator not in (None, "codex_exec") and source == "exec"
    # Migration keeps a fork's copied turns, though not the second session_meta that announced them.
    state.copying = bool(meta.forked_from_id and record.ordinal == 0 and not state.first_ordinal)
    state.task, state.spoken = f"@{record.ordinal}" if meta.history_base else "", 0
    yield SessionInfo(
        meta.id,
        cwd=meta.cwd,
        kind=kind,
        parent=parent if isinstance(parent, str) else meta.parent_thread_id if kind == "subagent" else None,
        forked_from=None if kind == "subagent" else meta.forked_from_id,
        branch=meta.git.branch if meta.git else None,
        remote=meta.git.repository_url if meta.git else None,
        at=millis(record.timestamp),
    )
    if meta.history_base and f"{meta.id}_" in os.path.basename(path):
        yield from _abandoned(path, meta.id, meta.history_base)


def _home_of(log: str) -> str:
    return re.split(r"[\\/](?:archived_sessions|sessions[\\/]\d{4}[\\/]\d\d[\\/]\d\d)[\\/][^\\/]*$", log)[0]


def _abandoned(path: str, session: str, base: HistoryBase) -> Iterator[Event]:
    """A rewind starts a new file. It takes back the end of its base, and every file between the two."""
    names = {each.path: os.path.basename(each.path) for each in rollouts(_home_of(path))}
    earlier = [each for each, name in names.items() if session in name and name < os.path.basename(path)]
    start = next((i for i, each in enumerate(earlier) if f"{base.thread_id}.jsonl" in names[each]), None)
    keys: list[str] = []
    for each in earlier[start or 0 :]:
        kept = base.end_ordinal_exclusive if start is not None and each == earlier[start] else 0

        def taken_back(record: Record, state: State, _: str, kept: int = kept) -> Iterable[Event]:
            events = tuple(_handle(record, state, ""))
            return events if (record.ordinal or 0) >= kept else ()

        events = Format(Record, State, taken_back).read(each, None)
        keys += [event.key for event in events if isinstance(event, Said | Did)]
    if keys:
        yield Rewound(session, keys[0], keys[-1])


def _event(record: Record, event: Payload, state: State) -> Iterable[Event]:
    if (name := f"event_msg/{event.type}") in IGNORED:
        return ()
    at = millis(record.timestamp)
    if event.type == "item_completed":
        return _item(event.item, state, at) if event.item else ()
    if event.type == "agent_message":
        return messages.reply(state, text_of(loose(event.message)), at)
    if event.type == "user_message":
        return messages.prompt(state, text_of(loose(event.message)), at)
    if event.type in tools.ENDS:
        by_user = bytes(event.source) == b'"user_shell"'
        return _shell(loose(event.command), state, at) if by_user else tools.ended(state, event, at)
    if event.type == "thread_goal_updated":
        return messages.goal(state, event, at)
    return _rolled_back(event.num_turns, state) if event.type == "thread_rolled_back" else (Unknown(name),)


def _rolled_back(turns: int, state: State) -> Iterator[Event]:
    if turns > 0 and state.prompts:
        first = state.prompts[-turns:][0]
        del state.prompts[-turns:]
        yield Rewound(state.session, first, state.last)


def _shell(command: object, state: State, at: int | None) -> Iterator[Event]:
    state.shell_ended = True
    yield messages.shell(state, command_line(command or ""), at)


def _item(item: Item, state: State, at: int | None) -> Iterable[Event]:
    if item.type == "AgentMessage":
        return messages.reply(state, text_of(loose(item.content)), at)
    if item.type == "UserMessage":
        return messages.prompt(state, text_of(loose(item.content)), at)
    if item.type == "Plan":
        return messages.reply(state, item.text, at, "plan") if item.text else ()
    if item.source == "user_shell":
        return _shell(item.command, state, at)
    if item.type in tools.ITEMS:
        return tools.finished(state, item, at) if item.id else ()
    return _unused(f"item_completed/{item.type}")


def _response(record: Record, item: Payload, state: State, path: str) -> Iterable[Event]:
    """What the model saw. Its messages repeat the dialogue among instructions, so little is taken from them."""
    if item.type in tools.CALLS:
        return (tools.call(state, item.call_id, item, millis(record.timestamp)),) if item.call_id else ()
    if item.type in tools.RESULTS:
        return tools.result(state, item, path, millis(record.timestamp))
    if item.type == "message" and item.role == "developer":
        return (
            Injected(state.session, bytes(item.content).decode("utf-8", "replace"), millis(record.timestamp)),
        )
    if item.role == "user" and b"<user_shell_command>" in memoryview(item.content)[:80].tobytes():
        return messages.shell_message(state, text_of(loose(item.content)), millis(record.timestamp))
    if item.type == "agent_message" and b'"encrypted_content"' in bytes(item.content):
        key = f"{state.session}/{item.id or record.ordinal}"
        return (Said(state.session, key, "marker", _ENCRYPTED, millis(record.timestamp)),)
    return _unused(f"response_item/{item.type}")


def _bare(record: Record, state: State, path: str) -> Iterator[Event]:
    at = millis(record.timestamp)
    if not record.type and record.id and not state.session:
        state.session = record.id
        remote = record.git.repository_url if record.git else None
        yield SessionInfo(record.id, kind="unknown", remote=remote, at=at)
    elif state.session and record.type == "message":
        text = text_of(loose(record.content))
        if text.startswith("<environment_context>") and (cwd := _CWD.search(text)):
            yield SessionInfo(state.session, cwd=cwd[1])
        elif record.role == "user":
            yield from messages.prompt(state, text, at)
        elif record.role == "assistant":
            yield from messages.reply(state, text, at)
    elif state.session and record.type:
        yield from _response(record, record, state, path)


class _Titles(Struct):
    imported: set[str] = set()  # threads whose first title, which came with the import, has gone by


def _read_titles(path: str, cursor: bytes | None) -> Iterator[Event]:
    imported = imports.ledger(os.path.dirname(path))

    def handle(title: Title, state: _Titles, _: str) -> Iterator[Event]:
        if title.id in imported and title.id not in state.imported:
            state.imported.add(title.id)
        else:
            yield SessionInfo(title.id, title=title.thread_name)

    return Format(Title, _Titles, handle).read(path, cursor)


_ROLLOUT = Format(Record, State, _handle)


def read(path: str, cursor: bytes | None) -> Iterator[Event]:
    return (_read_titles if os.path.basename(path) == TITLES else _ROLLOUT.read)(path, cursor)
