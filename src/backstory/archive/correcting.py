"""Marking a session's recap, or the fix of one of its failed steps, as wrong, and taking that back."""

from backstory.errors import InvalidInputError
from backstory.model import Session
from backstory.store import journal
from backstory.store.archive import corrections
from backstory.store.database import Store
from backstory.store.records.corrections import CorrectionChange
from backstory.text import tokens
from backstory.text.clean import printable
from backstory.text.fence import neutralise, without_blocks
from backstory.text.secrets.redact import redact

# The words are handed over whole, so they must fit into the smallest recall that can bring them.
MAX_CHARS, _MAX_TOKENS = 500, 150


def mark(store: Store, session: Session, step: str | None = None, text: str = "") -> None:
    """Agents are no longer given the fix of `step` or, without one, the recap. They get `text`, if there is any."""
    words = " ".join(redact(printable(without_blocks(text[: MAX_CHARS * 20]))).split())
    if len(text) > MAX_CHARS * 20 or len(words) > MAX_CHARS or tokens.count(neutralise(words)) > _MAX_TOKENS:
        raise InvalidInputError(
            f"A correction holds at most {MAX_CHARS} characters and {_MAX_TOKENS} tokens. "
            "Shorten it, or save it as an entry."
        )
    with store.writing():
        if not (old := corrections.of(store, session, step)) or old.text != words:
            _write(store, session, step, wrong=True, text=words)


def unmark(store: Store, session: Session, step: str | None = None) -> None:
    with store.writing():
        if corrections.of(store, session, step):
            _write(store, session, step, wrong=False, text="")


def _write(store: Store, session: Session, step: str | None, *, wrong: bool, text: str) -> None:
    name = f"{session.agent}/{session.id}"
    body = CorrectionChange(project=session.project, session=name, step=step, wrong=wrong, text=text)
    journal.append(store, corrections.target(session, step), body)
