"""The values that every layer shares. Times are milliseconds since the epoch."""

from collections.abc import Mapping
from typing import Literal, NamedTuple, get_args

Env = Mapping[str, str]

SessionKind = Literal["interactive", "headless", "subagent", "unknown"]
EntryKind = Literal["preference", "boundary", "decision", "fact", "lesson"]
Role = Literal["user", "assistant", "marker", "action", "recall"]
# A finer kind than a step's role. A store may hold forms of a later version; they are shown by their role.
Form = Literal[
    "rejection",  # the user's reason for refusing a tool call or a plan
    "answer",  # the user's answer to the question before it
    "command",  # one of the agent's own commands, with the arguments that the user typed
    "shell",  # a shell command that the user ran from the agent's prompt
    "question",  # what the agent asked the user through a tool
    "plan",  # a plan that the agent wrote, or that was handed over from another session
    "recap",  # the agent's own account of the session so far
    "summary",  # what a compaction left in place of the earlier turns
    "note",  # a marker with text that a program or another agent wrote
    "commit",  # an action whose text is a commit's hash and subject
    "pull_request",  # an action whose text is a pull request's URL
]
RecallKind = Literal["brief", "prompt", "action", "hold", "search", "get", "timeline"]

ENTRY_KINDS: tuple[EntryKind, ...] = get_args(EntryKind)
# The kinds that tell an agent how to behave.
RULE_KINDS: tuple[EntryKind, ...] = ("preference", "boundary")
DAY = 86_400_000
# The branches on which all work meets.
TRUNKS = ("main", "master", "trunk", "develop", "dev", "HEAD")

# The author of what a person wrote. Any other author is an agent's name.
USER = "user"
# The author of an entry that `learn` saved without the user's review.
LEARNT = "learnt"
# A session's `forked_from` when its log shows that it is a fork, but not of which session.
UNKNOWN_ORIGIN = "?"
# Sub-agents of different sessions can share an id of this length or less, so their parents tell them apart.
SHORT_ID_CHARS = 12


class Project(NamedTuple):
    id: str
    name: str
    path: str | None = None
    remote: str | None = None


class Scope(NamedTuple):
    """Where an entry holds: in one project, in one domain or, with neither, everywhere."""

    project: str | None = None
    domain: str | None = None

    @property
    def kind(self) -> str:
        return "project" if self.project else "domain" if self.domain else "everywhere"


EVERYWHERE = Scope()


class Triggers(NamedTuple):
    """The tool calls that bring an entry up. With `hold`, the first of them in a session is refused."""

    on_command: tuple[str, ...] = ()
    on_path: tuple[str, ...] = ()
    hold: bool = False

    @property
    def patterns(self) -> tuple[str, ...]:
        return self.on_command + self.on_path


NO_TRIGGERS = Triggers()


class GonePath(NamedTuple):
    """A path that an entry names, and that has left the repository since."""

    path: str
    moved_to: str | None

    def __str__(self) -> str:
        return f"{self.path} has moved to {self.moved_to}" if self.moved_to else f"{self.path} is gone"


class Entry(NamedTuple):
    id: str
    kind: EntryKind
    text: str
    scope: Scope
    cues: tuple[str, ...]
    sources: tuple[str, ...]
    author: str
    at: int
    pinned: bool
    forgotten: bool
    supersedes: str | None
    superseded_by: str | None
    imported_from: str | None  # the agent whose memory file holds this text, and which loads it itself
    device: str
    triggers: Triggers = NO_TRIGGERS
    gone: tuple[GonePath, ...] = ()  # not stored: `memory.stale` fills it in from the repository

    @property
    def first_line(self) -> str:
        return self.text.partition("\n")[0]

    @property
    def body(self) -> str:
        return self.text.partition("\n")[2].strip()

    @property
    def staleness(self) -> str:
        """A few words on the paths that are gone; empty if none is."""
        more = f" and {len(self.gone) - 2} more" if len(self.gone) > 2 else ""
        return "; ".join(map(str, self.gone[:2])) + more

    @property
    def is_the_users(self) -> bool:
        return self.author == USER or self.pinned or self.triggers.hold

    @property
    def status(self) -> str:
        return "forgotten" if self.forgotten else "superseded" if self.superseded_by else "active"


class Session(NamedTuple):
    number: int  # this store's own handle; `id` and `agent` identify the session everywhere
    id: str
    agent: str
    kind: SessionKind
    project: str | None
    cwd: str | None
    branch: str | None
    title: str
    parent: str | None
    forked_from: str | None
    started_at: int
    last_at: int
    turns: int
    device: str


class Step(NamedTuple):
    """One thing that happened in a session: a turn, an action, or the arrival of a recall.

    The text of an action is its command or arguments, cut short; that of a recall is the recall's id.
    """

    id: str
    session: int
    position: int
    role: Role
    text: str
    at: int
    tool: str | None
    paths: tuple[str, ...]
    failure: str | None
    rewound: bool
    form: str | None = None  # a finer kind than its role, such as a plan among an agent's replies


class ToolCall(NamedTuple):
    """A tool call as its hook sees it. Nothing in it is redacted, so none of its text may be stored."""

    tool: str  # the agent's own name for the tool
    command: str = ""  # the command line, for a shell
    paths: tuple[str, ...] = ()  # the files that are opened or edited, as absolute paths
    directory: str | None = None  # where it runs
    failed: bool = False
    error: str = ""  # the output of a call that failed
    key: str = ""  # its key in the agent's log, where the hook can tell


# The marks of an item whose line was cut short. Nothing was matched in a brief, so its items have no others.
CUT = "cut"


class Item(NamedTuple):
    """An entry, session or turn that a recall handed over. Only what was matched has a score."""

    id: str
    score: float | None = None
    marks: str = ""  # short digests of the entry's words that matched, for feedback

    @property
    def is_cut(self) -> bool:
        """Whether it is an entry of which a brief gave only the start."""
        return self.marks == CUT

    @property
    def is_recap(self) -> bool:
        """Whether it is a session that was quoted. One that was only named has no score."""
        return self.score is not None and not self.id.startswith(("ent_", "trn_", "act_"))


class Recall(NamedTuple):
    id: str
    at: int
    kind: RecallKind
    via: Literal["hook", "mcp"]
    agent: str
    session: str | None
    project: str | None
    items: tuple[Item, ...] = ()
    tokens: int = 0
    budget: int = 0
    prompt_hash: str | None = None
    quiet: str | None = None  # why nothing was handed over
    resets: bool = False  # the session's context was emptied just before
    inherits: tuple[str, ...] = ()  # earlier recalls that a fork took along
    device: str = ""
    tool: str | None = None  # the tool whose call brought it
    action: str | None = None  # the id of that call's step, where the hook could tell
