"""Changes: what one store tells another. These are the shapes in the hub's log and on the wire.

A record never changes. Of two versions of a session, step or recall, the one with the later clock stands.

What a later version adds is kept and passed on: any role or kind is accepted, fields that are not known are
gathered in `unknown`, and a type that is not known becomes an `UnknownChange`.
"""

from contextlib import suppress
from typing import Annotated, Any, cast, get_args

import msgspec
from msgspec.structs import replace

from backstory.store.records.erasures import ERASURES

# Far enough below the largest integer for a clock to go on ticking.
Number = Annotated[int, msgspec.Meta(ge=0, le=1 << 62)]
Time = Annotated[int, msgspec.Meta(gt=-(1 << 63), le=(1 << 63) - 1)]
StepId = Annotated[str, msgspec.Meta(pattern=r"^(?:trn|act|arr)_\w{1,60}\Z")]
DeviceId = Annotated[str, msgspec.Meta(pattern=r"^dev_[0-9a-f]{12}\Z")]
SessionKey = Annotated[str, msgspec.Meta(pattern=r"^[^/\x00]{1,60}/[^\x00]{0,400}\Z")]
Target = Annotated[str, msgspec.Meta(pattern=r"^[^\x00]{1,600}\Z")]
Word = Annotated[str, msgspec.Meta(pattern=r"^[\w-]{1,60}\Z")]

# The key under which unknown fields are gathered while a change is decoded. It never goes on the wire.
_GATHERED = "+"


class _Change(msgspec.Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    unknown: dict[str, Any] | None = msgspec.field(default=None, name=_GATHERED)


class RecordChange(_Change, tag="record"):
    id: Annotated[str, msgspec.Meta(pattern=r"^rec_\w{1,60}\Z")]
    device: DeviceId
    clock: Number
    at: Time
    kind: str
    target: Target
    body: dict[str, Any]


class SessionChange(_Change, tag="session"):
    id: SessionKey
    device: DeviceId
    clock: Number
    kind: Word
    project: str | None = None
    cwd: str | None = None
    branch: str | None = None
    title: str | None = None
    parent: str | None = None
    forked_from: str | None = None
    started_at: Time | None = None


# The columns of `sessions` that travel.
SESSION_FACTS = tuple(name for name in SessionChange.__struct_fields__ if name not in ("id", "unknown"))


class StepChange(_Change, tag="step", gc=False):
    id: StepId
    device: DeviceId
    clock: Number
    session: SessionKey
    position: Annotated[int, msgspec.Meta(ge=1, lt=1 << 23)]
    at: Time
    role: Word
    text: str
    label: str | None = msgspec.field(default=None, name="tool")
    paths: str | None = None
    failure: str | None = None
    rewound: bool = False


class RecallChange(_Change, tag="recall"):
    id: Annotated[str, msgspec.Meta(pattern=r"^rcl_\w{1,60}\Z")]
    device: DeviceId
    clock: Number
    at: Time
    kind: str
    via: Word
    agent: str
    session: str | None
    project: str | None
    tokens: Number
    budget: Number
    prompt_hash: str | None
    quiet: str | None
    resets: bool
    inherits: list[str]
    items: list[tuple[str, float | None, str]]  # id, score, marks
    tool: str | None = None
    action: str | None = None


class UnknownChange(_Change):
    """A change of a later version's type. It is erased with its id or with its subject."""

    type: Word
    id: Target
    device: DeviceId
    clock: Number
    subject: Annotated[str, msgspec.Meta(pattern=r"^[^\x00]{0,600}\Z")] = ""


_Known = RecordChange | SessionChange | StepChange | RecallChange
Change = _Known | UnknownChange

_TYPES: dict[str, type[Change]] = {each.__struct_config__.tag: each for each in get_args(_Known)}
_FIELDS = {each: {"type", *each.__struct_encode_fields__} - {_GATHERED} for each in get_args(Change)}
_decode_known = msgspec.json.Decoder(_Known).decode
_encode = msgspec.json.Encoder().encode


def decode(data: bytes | msgspec.Raw) -> Change:
    """Raises `msgspec.DecodeError` if it is no change."""
    with suppress(msgspec.ValidationError):
        if (change := _decode_known(data)).unknown is None:
            return cast(Change, change)
    fields = msgspec.json.decode(data, type=dict[str, Any])
    shape = _TYPES.get(str(fields.get("type")), UnknownChange)
    unknown = {name: fields.pop(name) for name in list(fields) if name not in _FIELDS[shape]}
    return msgspec.convert(fields | {_GATHERED: unknown or None}, shape)


def encode(change: Change) -> bytes:
    if not change.unknown:
        return _encode(change)
    return _encode(change.unknown | msgspec.to_builtins(replace(change, unknown=None)))


def subject_of(change: Change) -> str:
    """The target whose purge erases the change, besides its own id; empty if there is none."""
    match change:
        case StepChange():
            return change.session
        case SessionChange():
            return change.id
        case RecordChange():
            return "" if change.kind in ERASURES else change.target
        case UnknownChange():
            return change.subject or change.id
    return ""


def for_first_release(change: Change) -> Change | None:
    """The nearest that a peer can read which refuses a whole message for one word that it does not know."""
    if isinstance(change, StepChange) and change.role not in ("user", "assistant", "action", "recall"):
        return replace(change, role="marker")
    if isinstance(change, SessionChange) and change.kind not in ("interactive", "headless", "subagent"):
        return replace(change, kind="unknown")
    if isinstance(change, RecallChange) and change.via != "mcp":
        return replace(change, via="hook")
    return None if isinstance(change, UnknownChange) else change
