"""The changes behind some code, with their sessions and turns, as JSON. The terminal and MCP print from this."""

from collections.abc import Sequence

from backstory.app.search import resume_command
from backstory.app.views import json_forms
from backstory.app.views.json_forms import Json
from backstory.archive.why import story
from backstory.archive.why.changes import Change
from backstory.archive.why.links import Link
from backstory.store.database import Store
from backstory.text import times
from backstory.text.clean import one_line
from backstory.text.secrets.redact import redact

NO_LINK = "No session is linked to this. It may have been done by hand, or where no log was read."


def as_json(store: Store, changes: Sequence[Change], limit: int) -> Json:
    """`limit` is the number of sessions for each change."""
    return {
        "changes": [
            {
                "title": one_line(redact(change.title), 300),
                "commit": change.commit and change.commit.hash,
                "at": change.commit and times.iso(change.commit.authored_at),
                "more_sessions": len(change.links[limit:]),
            }
            for change in changes
        ],
        "sessions": [
            _session(store, link) | {"change": index}
            for index, change in enumerate(changes)
            for link in change.links[:limit]
        ],
    }


def grouped(result: Json) -> list[tuple[str, list[Json], int]]:
    """Each change's heading, its sessions, and how many more it has."""
    return [
        (
            change["title"] + (f" ({times.day(times.parse(change['at']))})" if change["at"] else ""),
            [session for session in result["sessions"] if session["change"] == index],
            change["more_sessions"],
        )
        for index, change in enumerate(result["changes"])
    ]


def _session(store: Store, link: Link) -> Json:
    return json_forms.session(link.session) | {
        "certainty": link.certainty,
        "reason": link.reason,
        "evidence": json_forms.step(link.step),
        "turns": [
            json_forms.step(each.turn) | {"part": each.part, "text": each.text}
            for each in story.of(store, link)
        ],
        "resume": resume_command(link.session),
    }
