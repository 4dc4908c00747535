"""What a message means. OpenCode's three stores and ZCode's database share these shapes."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Raw, Struct

from backstory.agents.kit.actions import did, is_own_tool
from backstory.agents.kit.events import COMPACTED, Event, Failed, Injected, Said, millis
from backstory.agents.kit.jsonl import loose, text_of

# 2.x can reach an MCP tool from a script.
_OWN_CALL = re.compile(r"""tools(?:\.backstory|\[["']backstory["']\])(?:\.|\[["'])(\w+)""")
_OPENED_ID = re.compile(r"""\b(?:id|session)["']?\s*:\s*["']([\w-]+)""")


class Time(Struct, gc=False):
    created: float | None = None
    completed: float | None = None


class _Outcome(Struct, gc=False):
    exit: Any = None


class _State(Struct, gc=False):
    status: str = ""
    input: Any = None
    output: Raw = Raw()  # half of a store, and decoded only for a failure
    content: Raw = Raw()  # the same in 2.x
    error: Any = None
    metadata: _Outcome | None = None


class Part(Struct, rename="camel", gc=False):
    type: str = ""
    text: str | None = None
    synthetic: bool | None = None
    ignored: bool | None = None
    id: str = ""
    call_id: str = msgspec.field(default="", name="callID")
    tool: str = ""
    name: str = ""  # of the tool, in 2.x
    state: _State | str | None = None
    block_index: int | None = None


class _Semantics(Struct, rename="camel", gc=False):
    origin: str | None = None
    kind: str | None = None
    transcript_visibility: str | None = None


class _Place(Struct, gc=False):
    cwd: str | None = None


class _Metadata(Struct, gc=False):
    backstory: Any = None  # what the plugin handed over with a 2.x prompt


class Dated(Struct, gc=False):
    time: Time = msgspec.field(default_factory=Time)


class Message(Dated):
    role: str = ""
    text: str | None = None
    content: list[Part] = []
    summary: Raw = Raw()  # `true` on a compaction's reply; on a prompt, the diffs of its turn
    error: Raw = Raw()
    path: _Place | None = None
    metadata: _Metadata | None = None
    semantics: _Semantics = msgspec.field(default_factory=_Semantics)

    @property
    def ends_turn(self) -> bool:
        return self.role == "idle" or (self.role == "assistant" and bool(self.time.completed or self.error))


def events(session: str, key: str, message: Message) -> Iterator[Event]:
    at, parts, semantics = millis(message.time.created), message.content, message.semantics
    if bytes(message.summary) == b"true":
        return
    if "compaction" in (message.role, *(part.type for part in parts)) or semantics.kind == "compact_summary":
        yield Said(session, key, "marker", COMPACTED, at)
        return
    if all(part.block_index is not None for part in parts if part.type in ("text", "tool")):
        parts = sorted(parts, key=lambda part: part.block_index or 0)
    texts = [
        Part("text", message.text),
        *(part for part in parts if part.type == "text" and not part.ignored),
    ]
    spoken = _is_spoken(message)
    if spoken and (said := "\n".join(part.text for part in texts if part.text and not part.synthetic)):
        yield Said(session, key, "user" if message.role == "user" else "assistant", said, at)
    for part in texts:
        if part.text and (part.synthetic or not spoken):
            yield Injected(session, part.text, at)
    if message.metadata and isinstance(message.metadata.backstory, str):
        yield Injected(session, message.metadata.backstory, at)
    for part in parts:
        if part.type == "tool" and isinstance(part.state, _State):
            # Some providers number their calls from zero in every reply.
            yield from _action(session, f"{key}/{part.call_id or part.id}", part, part.state, at)


def _is_spoken(message: Message) -> bool:
    if message.semantics.transcript_visibility == "hidden":
        return False
    return message.role == "assistant" or (
        message.role == "user" and message.semantics.origin in (None, "real_user")
    )


def _action(session: str, key: str, part: Part, state: _State, at: int | None) -> Iterator[Event]:
    tool, arguments = part.tool or part.name, state.input
    if isinstance(arguments, dict):
        if tool == "execute" and (call := _OWN_CALL.search(code := str(arguments.get("code")))):
            opened = _OPENED_ID.search(code)
            tool, arguments = f"backstory_{call[1]}", {"id": opened and opened[1]}
        elif "patchText" in arguments:
            arguments = arguments["patchText"]
    yield did(session, key, tool, arguments, at)
    if state.status == "error":
        error = state.error.get("message") if isinstance(state.error, dict) else state.error
        yield Failed(session, key, text_of(error))
    elif state.metadata and state.metadata.exit:
        yield Failed(session, key, _output(state) or f"exit status {state.metadata.exit}")
    elif is_own_tool(tool):
        yield Injected(session, _output(state), at)


def _output(state: _State) -> str:
    return text_of(loose(state.output or state.content))
