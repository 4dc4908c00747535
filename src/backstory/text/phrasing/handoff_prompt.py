"""The first prompt of an agent that is started with a handoff. It holds fixed words and a session's id."""

import re

ID_PREFIX = "handoff/"  # before a session's id, for the `get` tool
_START = "Backstory handoff "
# These characters mean nothing to a shell or to an agent, as `@` and `%` do.
_ID = r"[A-Za-z0-9][A-Za-z0-9_.:~-]{0,249}"


def write(session: str) -> str | None:
    """None for an id that is not safe among a program's arguments."""
    if not re.fullmatch(_ID, session):
        return None
    return (
        f"{_START}{session} - carry on with that work. If the handoff is not in your context, first read it "
        f"with the Backstory get tool, id {ID_PREFIX}{session} - or else run: backstory handoff {session}"
    )


def session_in(prompt: str) -> str | None:
    """The id of the session that a prompt takes over, if it is such a prompt."""
    found = prompt.startswith(_START) and re.match(f"{_START}({_ID}) - ", prompt)
    return found[1] if found else None
