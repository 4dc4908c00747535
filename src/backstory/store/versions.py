"""The versions of all that is derived. Raise one, and every store redoes that part in the background.

They are redone in this order, and `store/upkeep/redoing.py` says how. Embeddings are tagged with their model instead.
"""

DERIVED = {
    "redaction": 2,  # raise it when the built-in patterns find more secrets
    "records": 2,  # when a kind of record is added, or what follows from one changes, such as an entry's terms
    "projects": 1,  # when folders are recognised by other rules
    "word index": 2,  # when steps are split into other words
    "summaries": 4,  # when a session's opening or counts are derived differently
    "prompt counts": 2,  # when prompts are split into other terms
    "profiles": 1,  # when sessions are described by other words, files or references
    "suggestions": 2,  # when other things are noticed in the user's turns
}
# These are redone before any log is read again. The others follow from what the logs give.
BEFORE_LOGS = ("redaction", "records", "projects", "word index")
# What the readers of all agents share: cleaning, and cutting tool calls down. Each agent adds its own version.
READING = 2


def reader(of_agent: int) -> int:
    """The version that a log is stamped with, which rises with the agent's own and with `READING`."""
    return READING + of_agent - 1
