"""The table of record kinds. To add one, write its body in `records/`, add a row, and raise "records" in `versions`.

A row says how its kind is derived, erased, redacted and kept off the hub, and no other list names the kinds.
"""

from collections.abc import Callable, Sequence
from enum import Enum, auto
from typing import NamedTuple

from backstory.store.database import Store
from backstory.store.records import (
    corrections,
    entries,
    erasures,
    feedback,
    learning,
    projects,
    suggestions,
    topics,
    triggers,
)
from backstory.store.records.blanking import Redaction
from backstory.store.records.history import Body, Record


class Erased(Enum):
    """Which purges delete a record."""

    WITH_TARGET = auto()
    # Also a purge of the project that its body names, which takes the whole target along.
    WITH_PROJECT = auto()
    NEVER = auto()  # it is an erasure itself


class KeptOff(Enum):
    """Which project decides whether a record is kept off the hub."""

    # The target itself, else the project that its latest record names, else that of the session that it is.
    BY_TARGET = auto()
    NEVER = auto()  # it holds no text, and must reach what was sent before the project was kept off


class Kind(NamedTuple):
    body: type[Body]
    # Brings the derived tables up to date with a record, and returns any others that must then be derived again.
    derive: Callable[[Store, Record], Sequence[Record] | None] | None
    erased: Erased
    # The fields that hold ids, fixed words or a project's identity. Redaction looks through all the others.
    verbatim: str
    kept_off: KeptOff


_TABLE = (
    Kind(
        entries.NewEntry,
        entries.derive,
        Erased.WITH_TARGET,  # a project's purge names the entries that are there now
        "kind project domain sources author imported_from supersedes lineage",
        KeptOff.BY_TARGET,
    ),
    Kind(
        entries.Amendment,
        entries.derive,
        Erased.WITH_TARGET,
        "author project domain imported_from",
        KeptOff.BY_TARGET,
    ),
    Kind(triggers.TriggerChange, entries.derive, Erased.WITH_TARGET, "on author", KeptOff.BY_TARGET),
    Kind(
        feedback.Feedback,
        feedback.derive,
        Erased.WITH_TARGET,
        "recall entry project marks",
        KeptOff.BY_TARGET,
    ),
    Kind(
        corrections.CorrectionChange,
        None,
        Erased.WITH_PROJECT,  # and with its session or step
        "project session step",
        KeptOff.BY_TARGET,
    ),
    Kind(topics.TopicChange, topics.derive, Erased.WITH_PROJECT, "project binds topic", KeptOff.BY_TARGET),
    Kind(
        suggestions.SuggestionChange,
        suggestions.derive,
        Erased.WITH_PROJECT,
        "gist project domain verdict reason kind author entry",
        KeptOff.BY_TARGET,
    ),
    Kind(
        learning.Proposal,
        suggestions.derive,
        Erased.WITH_PROJECT,  # and with any turn that it cites
        "project run gist kind sources entry",
        KeptOff.BY_TARGET,
    ),
    Kind(learning.Reading, learning.derive, Erased.WITH_PROJECT, "project run bookmarks", KeptOff.BY_TARGET),
    Kind(
        learning.Withdrawal, learning.derive_withdrawal, Erased.WITH_PROJECT, "project run", KeptOff.BY_TARGET
    ),
    Kind(
        projects.Sighting,
        projects.derive_sighting,
        Erased.WITH_TARGET,
        "path remote root_commit",
        KeptOff.BY_TARGET,
    ),
    Kind(
        projects.Placement,
        projects.derive_placement,
        Erased.WITH_TARGET,
        "on path remote root_commit went_to",
        KeptOff.BY_TARGET,
    ),
    Kind(projects.Merge, projects.derive_merge, Erased.WITH_TARGET, "with", KeptOff.BY_TARGET),
    Kind(projects.Switch, None, Erased.WITH_TARGET, "", KeptOff.BY_TARGET),
    Kind(erasures.Purge, erasures.purge, Erased.NEVER, "steps session spared origins", KeptOff.NEVER),
    Kind(Redaction, erasures.redact, Erased.NEVER, "field", KeptOff.NEVER),
)
KINDS = {kind.body.KIND: kind for kind in _TABLE}
# A later version's kind is kept and passed on, and is erased, redacted and kept off the hub like any other.
_UNKNOWN = Kind(Body, None, Erased.WITH_PROJECT, "project", KeptOff.BY_TARGET)


def named(name: str) -> Kind:
    return KINDS.get(name, _UNKNOWN)


def listed(erased: Erased) -> str:
    """An SQL list of the kinds that are erased in this way."""
    return f"({', '.join(repr(name) for name, kind in KINDS.items() if kind.erased is erased)})"


# An SQL condition on `records`. Entries and sessions go by their own projects, whatever a later kind says of them.
ERASED_WITH_PROJECT = f"""(kind IN {listed(Erased.WITH_PROJECT)}
    OR (kind NOT IN {tuple(KINDS)} AND NOT target GLOB 'ent_*' AND NOT instr(target, '/')))"""
