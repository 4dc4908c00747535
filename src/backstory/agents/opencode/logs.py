"""OpenCode's sessions, in any of its three stores. A message keeps its id from each store to the next."""

from collections.abc import Iterator

from backstory.agents.kit.events import Event
from backstory.agents.opencode import files, tables


def read(path: str, cursor: bytes | None) -> Iterator[Event]:
    return files.read(path, cursor) if path.endswith(".json") else tables.read(path, cursor)
