"""The one vocabulary that every log reader emits.

A `key` identifies a turn or action among all sessions of its agent, and is the same whenever the log
is read again. So reading twice changes nothing, and a fork's copy of a turn is stored once. A reader
whose log has only per-session ids puts the session id in the key. Keys and cursors are stored as they
are: they never hold conversation text, nor a hash of it.

Readers remove their agent's own wrappers. The archive then removes Backstory's blocks, notes the
recall ids in them, redacts, and drops what is left empty.
"""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from backstory.model import Form, SessionKind

COMPACTED = "Context compacted"
REFUSED = "Refused by the user"  # the failure of a call that was never run


class SessionInfo(NamedTuple):
    """What is known of a session so far. None leaves a field as it is; the first `cwd` stays."""

    session: str
    cwd: str | None = None
    kind: SessionKind | None = None
    title: str | None = None
    parent: str | None = None  # of a sub-agent
    forked_from: str | None = None
    branch: str | None = None
    remote: str | None = None  # identifies the project where the folder is gone
    at: int | None = None


class Moved(NamedTuple):
    """What follows happens in this directory, which may be the same as before. It comes before a prompt."""

    session: str
    cwd: str


class Said(NamedTuple):
    """A turn. A marker stands for a compaction, or for content that is there but cannot be read."""

    session: str
    key: str
    role: Literal["user", "assistant", "marker"]
    text: str
    at: int | None = None
    form: Form | None = None


class Disowned(NamedTuple):
    """An earlier reader took the record with this key for a turn. If it is stored, it becomes a note."""

    session: str
    key: str


class Rekeyed(NamedTuple):
    """The turn or action just given had the key `former` in an earlier reader. If stored, it keeps that id."""

    session: str
    key: str
    former: str


class Imported(NamedTuple):
    """The turn with this key is a copy from another agent's session. It is left out if the archive knows that one."""

    session: str
    key: str
    origin: str  # as `agent/id`
    log: str  # the origin's


class Did(NamedTuple):
    """An action; `actions.did` makes one from a tool call."""

    session: str
    key: str
    tool: str
    text: str
    paths: tuple[str, ...] = ()
    at: int | None = None
    form: Form | None = None


class Failed(NamedTuple):
    """The action with this key failed. The archive keeps one short line of `output`."""

    session: str
    key: str
    output: str


class Injected(NamedTuple):
    """Hook context or a result of Backstory's own tools. Only its recall ids are kept."""

    session: str
    text: str
    at: int | None = None


class Rewound(NamedTuple):
    """The user took back everything from key `first` to key `last`, inclusive."""

    session: str
    first: str
    last: str


class Restated(NamedTuple):
    """These keys are all that stands of the session: its other turns and actions were taken back."""

    session: str
    keys: frozenset[str]


class BadRecord(NamedTuple):
    """A line or row that could not be read. `reason` quotes none of its content."""

    reason: str


class Unknown(NamedTuple):
    """A record of a type that the reader neither uses nor knowingly ignores. `status` counts these."""

    type: str  # as the log names it; a nested type follows its parent's, after a slash


class Checkpoint(NamedTuple):
    """Stores the events so far, with the cursor from which the next read goes on.

    A reader emits one at least every few megabytes of kept text, and always as its last event.
    `restarted` says that this read began at the top, so earlier counts of bad records no longer hold.
    """

    cursor: bytes
    restarted: bool = False


Event = (
    SessionInfo
    | Moved
    | Said
    | Disowned
    | Rekeyed
    | Imported
    | Did
    | Failed
    | Injected
    | Rewound
    | Restated
    | BadRecord
    | Unknown
    | Checkpoint
)

# Reads the source at a path, from the last checkpoint's cursor if there is one.
LogReader = Callable[[str, bytes | None], Iterator[Event]]

_LAST_TIME = 253_370_764_800_000  # the year 9999; a later time cannot be shown as a date


def millis(value: object) -> int | None:
    """A log's time, written as ISO 8601 or as epoch seconds or milliseconds."""
    if isinstance(value, str):
        try:
            moment = datetime.fromisoformat(value)
        except ValueError:
            return None
        at = round((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp() * 1000)
        return at if 0 < at < _LAST_TIME else None
    if not isinstance(value, int | float):
        return None
    scaled = value * 1000 if value < 1e11 else value
    return round(scaled) if 0 < scaled < _LAST_TIME else None
