"""A workspace's database: the chats of old builds, and the only word on where some newer chats ran."""

import os
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from backstory.agents.cursor import bubbles, places
from backstory.agents.cursor.bubbles import Bubble, decode
from backstory.agents.kit.database import columns, opened
from backstory.agents.kit.events import BadRecord, Checkpoint, Event, SessionInfo, millis

_KEYS = ("workbench.panel.aichat.view.aichat.chatdata", "composer.composerData")


class _Tab(Struct, rename="camel"):
    tab_id: str = ""
    chat_title: str | None = None
    last_send_time: Any = None
    bubbles: list[Bubble] | None = None


class _Composer(Struct, rename="camel"):
    composer_id: str = ""


class _Lists(Struct, rename="camel"):
    tabs: list[_Tab] | None = None
    all_composers: list[_Composer] | None = None


def read(path: str, cursor: bytes | None) -> Iterator[Event]:
    with opened(path) as db:
        sql = "SELECT CAST(value AS BLOB) FROM ItemTable WHERE key = ?"
        values = [db.execute(sql, (key,)).get or b"" for key in _KEYS] if columns(db, "ItemTable") else []
    # The editor writes to this database all the time, and rarely to these rows.
    stamp = str([len(value) for value in values]).encode()
    if stamp != cursor:
        cwd = places.directory(places.field(os.path.join(os.path.dirname(path), "workspace.json"), "folder"))
        for value in filter(None, values):
            lists = decode(value, _Lists)
            yield from (
                _events(lists, cwd) if lists else [BadRecord("a list of chats has an unexpected shape")]
            )
    yield Checkpoint(stamp, restarted=stamp != cursor)


def _events(lists: _Lists, cwd: str | None) -> Iterator[Event]:
    for composer in lists.all_composers or ():
        if composer.composer_id and cwd:
            yield SessionInfo(composer.composer_id, cwd=cwd)
    for tab in lists.tabs or ():
        if tab.tab_id and tab.bubbles:
            yield SessionInfo(tab.tab_id, cwd, "interactive", tab.chat_title, at=millis(tab.last_send_time))
            for place, bubble in enumerate(tab.bubbles):
                yield from bubbles.events(tab.tab_id, f"{tab.tab_id}/{place}", bubble)
