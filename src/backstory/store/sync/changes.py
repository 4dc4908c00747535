"""Changes: what one store tells another. These are the shapes in the hub's log and on the wire.

A record never changes. Of two versions of a session, step or recall, the one with the later clock stands.
"""

from typing import Annotated, Any, Literal

import msgspec

from backstory.model import Role, SessionKind

# Far enough below the largest integer for a clock to go on ticking.
Number = Annotated[int, msgspec.Meta(ge=0, le=1 << 62)]
Time = Annotated[int, msgspec.Meta(gt=-(1 << 63), le=(1 << 63) - 1)]
StepId = Annotated[str, msgspec.Meta(pattern=r"^(?:trn|act|arr)_\w{1,60}\Z")]
DeviceId = Annotated[str, msgspec.Meta(pattern=r"^dev_[0-9a-f]{12}\Z")]
SessionKey = Annotated[str, msgspec.Meta(pattern=r"^[^/\x00]{1,60}/[^\x00]{0,400}\Z")]
Target = Annotated[str, msgspec.Meta(pattern=r"^[^\x00]{1,600}\Z")]

ERASURES = ("purge", "redaction")


class RecordChange(msgspec.Struct, tag="record"):
    id: Annotated[str, msgspec.Meta(pattern=r"^rec_\w{1,60}\Z")]
    device: DeviceId
    clock: Number
    at: Time
    kind: str
    target: Target
    body: dict[str, Any]


class SessionChange(msgspec.Struct, tag="session", omit_defaults=True):
    id: SessionKey
    device: DeviceId
    clock: Number
    kind: SessionKind
    project: str | None = None
    cwd: str | None = None
    branch: str | None = None
    title: str | None = None
    parent: str | None = None
    forked_from: str | None = None
    started_at: Time | None = None


class StepChange(msgspec.Struct, tag="step", omit_defaults=True, gc=False):
    id: StepId
    device: DeviceId
    clock: Number
    session: SessionKey
    position: Annotated[int, msgspec.Meta(ge=1, lt=1 << 23)]
    at: Time
    role: Role
    text: str
    tool: str | None = None
    paths: str | None = None
    failure: str | None = None
    rewound: bool = False


class RecallChange(msgspec.Struct, tag="recall"):
    id: Annotated[str, msgspec.Meta(pattern=r"^rcl_\w{1,60}\Z")]
    device: DeviceId
    clock: Number
    at: Time
    kind: str
    via: Literal["hook", "mcp"]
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


Change = RecordChange | SessionChange | StepChange | RecallChange


class Purge(msgspec.Struct):
    """A purge record's body."""

    steps: list[Target] = []


class Redaction(msgspec.Struct):
    """A redaction record's body."""

    field: list[str | int]
    length: int
    spans: list[tuple[int, int]]
