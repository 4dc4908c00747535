"""What a message means. OpenCode's three stores and ZCode's database share these shapes."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Raw, Struct

from backstory.agents.kit import calls, turns
from backstory.agents.kit.actions import did
from backstory.agents.kit.events import Disowned, Event, Injected, Moved, Said, Unknown, millis
from backstory.agents.kit.jsonl import loose, text_of
from backstory.agents.opencode import tools

# The types of 2.x rows that hold something to keep. Of the others, only the time is decoded.
KEPT_ROLES = ("user", "assistant", "synthetic", "shell", "compaction", "location-switched")
_IGNORED_ROLES = ("system", "idle", "skill", "agent-switched", "model-switched")
_PART_TYPES = frozenset(
    {"text", "tool", "compaction", "subtask", "reasoning", "file", "agent", "timeline", "retry"}
    | {"step-start", "step-finish", "snapshot", "patch"}
)
_USER_RAN = "The following tool was executed by the user"
# A built-in command is logged as its whole template, with the arguments inside.
_TEMPLATES = {
    "/init": re.compile(
        r"Create or update `AGENTS\.md` for this repository\..*?\(honor these\):\n(.*?)\n+## How to investigate",
        re.DOTALL,
    ),
    "/review": re.compile(r"You are a code reviewer\..{0,200}?\nInput:(.*?)\n\n---\n", re.DOTALL),
}


class Time(Struct, gc=False):
    created: float | None = None
    completed: float | None = None


class Part(Struct, rename="camel", gc=False):
    type: str = ""
    text: str | None = None
    synthetic: bool | None = None
    ignored: bool | None = None
    id: str = ""
    call_id: str = msgspec.field(default="", name="callID")
    tool: str = ""
    name: str = ""  # of the tool, in 2.x
    state: tools.State | str | None = None
    block_index: int | None = None
    command: str | None = None  # of a subtask, with its prompt
    prompt: str | None = None


class _Semantics(Struct, rename="camel", gc=False):
    origin: str | None = None
    kind: str | None = None
    transcript_visibility: str | None = None


class _Place(Struct, gc=False):
    cwd: str | None = None
    directory: str | None = None


class _Metadata(tools.Outcome):
    backstory: Any = None  # what the plugin handed over with a 2.x prompt


class Dated(Struct, gc=False):
    time: Time = msgspec.field(default_factory=Time)


class Message(Dated):
    role: str = ""
    text: str | None = None
    content: list[Part] = []
    summary: Raw = (
        Raw()
    )  # `true` on a compaction's reply; on a prompt, the diffs of its turn; in 2.x, the text
    error: Raw = Raw()
    path: _Place | None = None
    metadata: _Metadata | None = None
    semantics: _Semantics = msgspec.field(default_factory=_Semantics)
    synthetic: bool | None = None
    location: _Place | None = None
    # Of a 2.x shell row:
    command: str = ""
    exit: Any = None
    output: Raw = Raw()

    @property
    def ends_turn(self) -> bool:
        return self.role == "idle" or (self.role == "assistant" and bool(self.time.completed or self.error))

    @property
    def announces_shell(self) -> bool:
        """Whether the next message's tool call is a command that the user ran with `!`."""
        if self.role == "synthetic":
            return self.text == _USER_RAN
        return any(part.synthetic and part.text == _USER_RAN for part in self.content)


def events(
    session: str, key: str, message: Message, running: tools.Running, by_user: bool
) -> Iterator[Event]:
    """`by_user` says that the message before this one announced a shell command."""
    at, parts = millis(message.time.created), message.content
    yield from (Unknown(f"part/{part.type}") for part in parts if part.type not in _PART_TYPES)
    if bytes(message.summary) == b"true":
        yield turns.summary(session, key, _text(parts), at)
    elif message.role == "compaction":
        yield from turns.compaction(session, key, text_of(loose(message.summary)), at)
    elif message.semantics.kind == "compact_summary" or any(part.type == "compaction" for part in parts):
        yield from turns.compaction(session, key, _text(parts), at)
    elif message.role == "shell":
        yield turns.shell(session, key, message.command, at)
        yield (action := did(session, f"{key}/shell", "shell", message.command, at))
        output = loose(message.output)
        output = text_of(output.get("output") if isinstance(output, dict) else output)
        yield from calls.ended(session, calls.started(action), output, at, failed=bool(message.exit))
    elif message.location and message.location.directory:
        yield Moved(session, message.location.directory)
    elif message.role in KEPT_ROLES:
        if all(part.block_index is not None for part in parts if part.type in ("text", "tool")):
            parts = sorted(parts, key=lambda part: part.block_index or 0)
        yield from _words(session, key, message, parts, running, at)
        yield from _calls(session, key, parts, running, by_user, at)
    elif message.role not in _IGNORED_ROLES:
        yield Unknown(f"message/{message.role}")


def _text(parts: list[Part]) -> str:
    return "\n".join(part.text for part in parts if part.type == "text" and part.text)


def _words(
    session: str, key: str, message: Message, parts: list[Part], running: tools.Running, at: int | None
) -> Iterator[Event]:
    texts = [
        Part("text", message.text),
        *(part for part in parts if part.type == "text" and not part.ignored),
    ]
    spoken = _is_spoken(message)
    if spoken and (said := _text([part for part in texts if not part.synthetic])):
        if message.role == "assistant":
            yield turns.reply(session, key, said, at)
        elif message.synthetic:
            yield Disowned(session, key)
        else:
            yield _prompt(session, key, said, message.semantics.kind == "slash_command", at)
    for part in parts:
        if part.type == "subtask" and part.command:
            typed = _command(part.prompt or "") or f"/{part.command}"
            yield Said(session, f"{key}/command", "user", typed, at, "command")
    for part in texts:
        if part.text and (part.synthetic or message.synthetic or not spoken):
            yield Injected(session, part.text, at)
            yield from tools.background_end(session, part.text, message.metadata, running, at)
    if message.metadata and isinstance(message.metadata.backstory, str):
        yield Injected(session, message.metadata.backstory, at)


def _is_spoken(message: Message) -> bool:
    semantics = message.semantics
    if semantics.transcript_visibility == "hidden":
        return False
    is_migrated_prompt = (semantics.origin, semantics.kind) == ("migration", "user_prompt")
    return message.role == "assistant" or (
        message.role == "user" and (semantics.origin in (None, "real_user") or is_migrated_prompt)
    )


def _prompt(session: str, key: str, text: str, is_command: bool, at: int | None) -> Said:
    typed = _command(text)
    return Said(session, key, "user", typed or text, at, "command" if typed or is_command else None)


def _command(text: str) -> str | None:
    """The built-in command that was expanded to this text, as it was typed."""
    for name, template in _TEMPLATES.items():
        if found := template.match(text):
            return f"{name} {found[1].strip()}".rstrip()
    return None


def _calls(
    session: str, key: str, parts: list[Part], running: tools.Running, by_user: bool, at: int | None
) -> Iterator[Event]:
    made = [
        (part, part.state) for part in parts if part.type == "tool" and isinstance(part.state, tools.State)
    ]
    reasons = set()
    # Some providers number their calls from zero in every reply, so the message is part of the key.
    for (part, state), name in zip(
        made, calls.distinct([part.call_id or part.id for part, _ in made]), strict=True
    ):
        if by_user and isinstance(state.input, dict):
            yield turns.shell(session, f"{key}/{name}/shell", text_of(state.input.get("command")), at)
        for event in tools.events(session, f"{key}/{name}", part.tool or part.name, state, running, at):
            # One refusal is logged on every call that was waiting for permission.
            if isinstance(event, Said) and event.form == "rejection":
                if event.text in reasons:
                    continue
                reasons.add(event.text)
            yield event
