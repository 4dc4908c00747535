"""ZCode's database, which has the tables of OpenCode 1.x."""

from collections.abc import Iterator
from typing import Any

from backstory.agents.kit.events import Event
from backstory.agents.opencode import tables
from backstory.agents.opencode.following import Flavour, Header
from backstory.model import SessionKind


def _kind(header: Header) -> SessionKind:
    # A fork has a parent too.
    if header.task_type in ("subagent_child", "workflow_child", "nested_workflow_child"):
        return "subagent"
    return "interactive" if header.task_type == "interactive" else "unknown"


def _standing(ids: list[str], revert: dict[str, Any]) -> list[str]:
    """A rewind deletes nothing and stays on record, while the conversation goes on after it."""
    positions = {key: index for index, key in enumerate(ids)}
    if isinstance(listed := revert.get("keptMessageIDs"), list):
        kept = set(map(str, listed))
    elif (target := revert.get("targetMessageID")) in positions:
        kept = set(ids[: positions[target]])
    else:
        kept = set(ids[: positions.get(revert.get("messageID", ""), len(ids)) + 1])
    if (cut := revert.get("branchCutAfterMessageID")) in positions:
        kept.update(ids[positions[cut] + 1 :])
    elif (first := revert.get("createdMessageID")) in positions:
        kept.update(ids[positions[first] :])
    return [key for key in ids if key in kept]


def read(path: str, cursor: bytes | None) -> Iterator[Event]:
    return tables.read(path, cursor, Flavour(_kind, _standing))
