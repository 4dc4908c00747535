"""Grok's updates.jsonl: every update that it sent to its user interface."""

import os
from collections.abc import Iterable, Iterator
from typing import Any, Literal

from msgspec import Struct

from backstory.agents.grok import HISTORY, history, tools, updates
from backstory.agents.grok.summary import session_info
from backstory.agents.grok.updates import Meta, Record, Update
from backstory.agents.kit import calls, turns
from backstory.agents.kit.actions import is_own_tool
from backstory.agents.kit.events import (
    REFUSED,
    Checkpoint,
    Did,
    Event,
    Injected,
    Restated,
    Rewound,
    Said,
    SessionInfo,
    Unknown,
    millis,
)
from backstory.agents.kit.jsonl import Format, loose, text_of
from backstory.agents.kit.thread import note_open
from backstory.model import Form

_ROLES: dict[str, Literal["user", "assistant"]] = {
    "user_message_chunk": "user",
    "agent_message_chunk": "assistant",
}
_NO_META = Meta()


class _State(Struct):
    count: int = 0  # of messages, calls and compactions, for lines without an id
    prompt: int = -1
    keys: list[tuple[int, str]] = []  # those that stand, each with its prompt's index
    recent: dict[str, tools.Call] = {}  # by Grok's id. A call may move to the background after its result.
    tasks: dict[str, calls.Started] = {}  # the commands in the background
    refused: bool = False  # the user refused a call with a message, which comes next


class _Reader:
    """Turns updates into events. It holds the chunks of the current message, which must stay out of the cursor."""

    def __init__(self, session: str) -> None:
        self.session = session
        self.state = _State()
        self.open: Said | None = None
        self._chunks: list[str] = []
        self._run: object = None

    def close(self) -> Iterator[Event]:
        """The message whose chunks were being joined, if there is one."""
        if said := self.open:
            text = "".join(self._chunks)
            if said.role == "assistant":
                yield turns.reply(self.session, said.key, text, said.at)
            elif said.form == "shell":
                yield turns.shell(self.session, said.key, text, said.at)
            else:
                yield said._replace(text=history.typed_words(text))
        self.open, self._chunks, self._run = None, [], None

    def handle(self, record: Record, state: _State, path: str) -> Iterator[Event]:
        self.state = state
        params = record.params or record
        if not (update := params.update):
            return
        kind, ids = update.kind, params.meta or _NO_META
        at = millis(ids.agent_timestamp_ms or record.timestamp)
        if kind in _ROLES:
            yield from self._chunk(update, ids, at)
            return
        yield from self.close()
        if kind in ("tool_call", "tool_call_update"):
            yield from self._tool(update, ids, at)
        elif kind in ("task_backgrounded", "task_completed"):
            yield from self._task(update, at)
        elif kind == "compaction_checkpoint":
            summary = history.checkpoint_summary(os.path.dirname(path), update.checkpoint_id or "")
            marker, *rest = turns.compaction(self.session, self._key(ids, at), summary, at)
            yield from (marker, *self._noted(rest))
        elif kind in ("session_recap", "plan_kept"):
            key = f"{ids.event_id or f'{self.session}/{state.count}'}@{at}/{kind}"
            form: Form = "plan" if kind == "plan_kept" else "recap"
            text = text_of(loose(update.summary or update.content))
            yield from self._noted([Said(self.session, key, "assistant", text, at, form)])
        elif kind == "subagent_spawned" and update.child_session_id:
            yield SessionInfo(update.child_session_id, kind="subagent", parent=self.session)
        elif kind == "rewind_marker" and (target := update.target_prompt_index) is not None:
            while state.keys and state.keys[-1][0] >= target:
                key = state.keys.pop()[1]
                yield Rewound(self.session, key, key)
            state.prompt = min(state.prompt, target - 1)
        elif not updates.is_ignored(kind):
            yield Unknown(kind)

    def _key(self, ids: Meta, at: int | None) -> str:
        self.state.count += 1
        # A fork's copy keeps the id and the time. The time also parts ids that a resume counts again.
        key = f"{ids.event_id}@{at}" if ids.event_id else f"{self.session}/{self.state.count}@{at}"
        self.state.keys.append((self.state.prompt, key))
        return key

    def _noted(self, events: Iterable[Event]) -> Iterator[Event]:
        """Passes on events whose keys did not come from `_key`, and lists them for rewinds."""
        for event in events:
            if isinstance(event, Said | Did):
                self.state.keys.append((self.state.prompt, event.key))
            yield event

    def _chunk(self, update: Update, ids: Meta, at: int | None) -> Iterator[Event]:
        role, flags, state = _ROLES[update.kind], update.meta or _NO_META, self.state
        text, form = _typed(loose(update.content))
        hidden = bool(flags.hide_from_scrollback or flags.host_turn)
        run = (role, hidden, ids.prompt_id, flags.prompt_index, flags.interjection and (ids.event_id, at))
        if run != self._run:
            yield from self.close()
            self._run = run
            if role == "user" and flags.prompt_index is not None:
                state.prompt = flags.prompt_index
            elif role == "user" and state.refused:
                form = "rejection"
            elif role == "user" and not hidden and not flags.interjection:
                state.prompt += 1
            if not hidden:
                self.open, state.refused = Said(self.session, self._key(ids, at), role, "", at, form), False
        if self.open:
            self._chunks.append(text)

    def _tool(self, update: Update, ids: Meta, at: int | None) -> Iterator[Event]:
        name, arguments = update.call or "", loose(update.raw_input)
        if update.kind == "tool_call":
            named = update.meta.tool.name if update.meta and update.meta.tool else ""
            call = tools.Call(calls.Started(self._key(ids, at), named or update.title or "tool"))
        elif name in self.state.recent:
            call = self.state.recent[name]
        else:
            return
        if update.kind == "tool_call" or arguments:
            yield (made := tools.action(self.session, call.started.key, call.started.tool, arguments, at))
            note_open(self.state.recent, name, call := tools.awaiting(made, arguments))
        if update.status in ("completed", "failed"):
            yield from self._noted(self._result(call, update, at))

    def _result(self, call: tools.Call, update: Update, at: int | None) -> Iterator[Event]:
        failed = update.status == "failed" or bool(updates.outcome(update).exit_code)
        if failed or call.started.gist or call.questions or call.started.tool == "exit_plan_mode":
            output = updates.output(update)
            if output.startswith(tools.NOT_RUN):
                self.state.refused, output = True, REFUSED
            yield from calls.ended(self.session, call.started, output, at, failed=failed)
            yield from tools.said_in(self.session, call, output, at)
        elif is_own_tool(call.started.tool):
            whole = bytes(update.raw_output) + bytes(update.content)
            yield Injected(self.session, whole.decode("utf-8", "replace"), at)

    def _task(self, update: Update, at: int | None) -> Iterator[Event]:
        if update.task_id and (call := self.state.recent.get(update.tool_call_id or "")):
            note_open(self.state.tasks, update.task_id, call.started)
        elif (task := update.task_snapshot) and (started := self.state.tasks.pop(task.task_id, None)):
            failed = bool(task.exit_code) and not task.explicitly_killed
            yield from self._noted(calls.ended(self.session, started, task.output, at, failed=failed))


def _typed(content: Any) -> tuple[str, Form | None]:
    """A chunk's text and form. A block's metadata has what was typed for a skill or a `!` command."""
    texts: list[Any] = []
    form: Form | None = None
    for block in content if isinstance(content, list) else [content]:
        if isinstance(block, dict):
            meta = block.get("_meta") or {}
            texts.append(meta.get("bash_command") or meta.get("displayText") or block)
            if meta.get("bash_command"):
                form = "shell"
    return text_of(texts), form


def read(path: str, cursor: bytes | None) -> Iterator[Event]:
    yield (info := session_info(os.path.dirname(path)))
    if os.path.basename(path) == HISTORY:
        yield from history.read(path)
        return
    reader, safe, from_top, unreported = _Reader(info.session), cursor or b"", False, False
    for event in Format(Record, _State, reader.handle).read(path, cursor):
        if not isinstance(event, Checkpoint):
            yield event
            continue
        from_top, unreported = from_top or event.restarted, unreported or event.restarted
        # A message that more chunks may follow is read again from its start.
        if not reader.open:
            yield Checkpoint(safe := event.cursor, unreported)
            unreported = False
    yield from reader.close()
    if from_top and cursor is not None and reader.state.keys:  # a rewind can also cut the file
        yield Restated(info.session, frozenset(key for _, key in reader.state.keys))
    yield Checkpoint(safe, unreported)
