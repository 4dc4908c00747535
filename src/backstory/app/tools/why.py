"""The reply of `get` to `why/` and a file, line or commit."""

import os

from backstory.app import why as views
from backstory.archive.why import changes
from backstory.errors import InvalidInputError
from backstory.model import Item
from backstory.recall.ask import Ask
from backstory.recall.render import Line
from backstory.text import times
from backstory.text.clean import counted, one_line

ID_PREFIX = "why/"

_LIMIT = 3
_QUOTED_CHARS = 6000


def lines(ask: Ask, *, target: str, has_checkouts: bool) -> list[Line]:
    if has_checkouts:
        found = changes.in_checkout(ask.store, target, ask.cwd or os.getcwd(), _LIMIT)
    elif ask.here.project:
        found = changes.in_archive(ask.store, target, ask.here.project)
    else:
        raise InvalidInputError("This needs a project.")
    said, room = [], _QUOTED_CHARS
    for heading, sessions, more in views.grouped(views.as_json(ask.store, found, _LIMIT)):
        said.append(Line(f"# {heading}"))
        for each in sessions:
            about = f"{each['agent']}, {times.day(times.parse(each['evidence']['at']))}"
            said.append(
                Line(one_line(f"- session {each['id']} ({about}) {each['title']}", 300), Item(each["id"]))
            )
            said.append(Line(one_line(f"- link: {each['certainty']}: {each['reason']}", 300)))
            for turn in each["turns"]:
                room -= len(turn["text"])
                text = turn["text"] if room > 0 else "(get this id to read it)"
                said.append(Line(f"> {turn['id']} {turn['part']}: {text}"))
        if more or not sessions:
            said.append(Line(f"- And {counted(more, 'more session')}." if more else f"- {views.NO_LINK}"))
    return said
