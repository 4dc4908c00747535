"""A session's steps in a form that a test can spell out."""

from backstory.agents.kit.events import Disowned, Unknown
from support.readers import stored, write_lines


def timeline(user, agent, session):
    """After a sync, each step that stands as (form or role, text), and a failed action with its line too."""
    return [
        (step.form or step.role, step.text, *([step.failure] if step.failure else []))
        for step in stored(user, agent, session)
    ]


def grown(user, agent, session, path, records, cuts=()):
    """The timeline of a log that was synced after each of `cuts` records too."""
    for size in (*cuts, len(records)):
        write_lines(path, *records[:size])
        found = timeline(user, agent, session)
    return found


def unknown(read, path):
    return [event.type for event in read(str(path), None) if isinstance(event, Unknown)]


def disowned(read, path):
    return [event.key for event in read(str(path), None) if isinstance(event, Disowned)]
