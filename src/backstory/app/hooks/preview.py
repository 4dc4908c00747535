"""Previewing the recall for a session start or a prompt, with the hooks' own code. Nothing is recorded."""

from typing import TYPE_CHECKING

from backstory.agents import AGENTS
from backstory.model import Scope
from backstory.recall import brief, prompt
from backstory.recall.ask import Ask, Handover
from backstory.settings import Settings
from backstory.store.database import Store
from backstory.text.embedding import model_folder

if TYPE_CHECKING:
    from backstory.recall.match.meaning import Meaning

# New entries are embedded first, as the worker would have done; a large import is left to it.
_EMBEDDING_STEPS = 8


def preview(
    store: Store,
    settings: Settings,
    here: Scope,
    *,
    agent: str | None = None,
    cwd: str | None = None,
    text: str | None = None,
    meaning: "Meaning | None" = None,
) -> Handover:
    """The brief or, given the `text` of a prompt, that prompt's matches."""
    for _ in range(_EMBEDDING_STEPS):
        if not (meaning and store.writable and meaning.refresh(store)):
            break
    has_hooks = all(each.dialect.can_inject for each in AGENTS if each.name == agent)
    ask = Ask(store, settings, here, agent, cwd=cwd, has_hooks=has_hooks)
    return brief.compose(ask) if text is None else prompt.compose(ask, text, meaning, explain=True)


def load_meaning(settings: Settings) -> "Meaning | None":
    """Loads the embedding model if the worker would use it; otherwise returns None."""
    if not settings.wants_worker or not model_folder(settings):
        return None
    from backstory.recall.match.meaning import Meaning

    return Meaning.load(settings)
