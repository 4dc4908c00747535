"""Cursor's logs: the editor's databases, and the transcripts that editor and command both write."""

import os
from collections.abc import Iterator

from backstory.agents.cursor import DATABASE, editor, transcripts, workspaces
from backstory.agents.kit.events import Event


def read(path: str, cursor: bytes | None) -> Iterator[Event]:
    folder, name = os.path.split(path)
    if name != DATABASE:
        return transcripts.read(path, cursor)
    if os.path.basename(folder) == "globalStorage":
        return editor.read(path, cursor)
    return workspaces.read(path, cursor)
