"""What the user switches: a pause of recall in one project, and the preamble of every brief."""

from typing import Any

from backstory.errors import InvalidInputError
from backstory.store.database import Store, new_id
from backstory.store.memory import switches
from backstory.text import tokens

MAX_PREAMBLE_TOKENS = 200
# Why a recall brought nothing.
PAUSED = "recall is paused in this project"


def is_paused(store: Store, project: str | None) -> bool:
    return project is not None and switches.is_paused(store, project)


def set_paused(store: Store, project: str, paused: bool) -> bool:
    """Pauses or resumes recall in a project, and returns whether that changed anything."""
    with store.writing():
        if changes := is_paused(store, project) != paused:
            _switch(store, project, paused=paused)
    return changes


def preamble(store: Store) -> str:
    return switches.preamble(store)


def set_preamble(store: Store, text: str) -> str:
    """Sets the preamble, or removes it if the text is empty. Returns the text as stored."""
    from backstory.memory.entries import clean_text  # hooks import this module, and never redact

    if len(text) > MAX_PREAMBLE_TOKENS * 10 or tokens.count(text) > MAX_PREAMBLE_TOKENS:
        raise InvalidInputError(
            f"A preamble holds at most {MAX_PREAMBLE_TOKENS} tokens, about 120 words, since every brief "
            "begins with it. Save the rest as entries."
        )
    text = clean_text(text) if text.strip("\ufeff \t\r\n") else ""
    if text != preamble(store):
        # Each wording has its own id, so that purging one does not bar the next.
        _switch(store, new_id("pre"), text=text)
    return text


def _switch(store: Store, target: str, **fields: Any) -> None:
    from backstory.store import journal  # hooks import this module, and only read
    from backstory.store.records.projects import Switch

    journal.append(store, target, Switch(**fields))
