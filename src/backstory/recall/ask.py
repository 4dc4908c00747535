"""The request for a recall (`Ask`), and its result (`Handover`)."""

from typing import TYPE_CHECKING, NamedTuple

from backstory.model import Item, RecallKind, Scope
from backstory.settings import Settings
from backstory.store import projects
from backstory.store.database import Store

if TYPE_CHECKING:
    from backstory.recall.match.scoring import Candidate


class Ask(NamedTuple):
    store: Store
    settings: Settings
    here: Scope  # a project, or the domain that a tool is pinned to
    agent: str | None = None
    session: str | None = None
    cwd: str | None = None
    held: frozenset[str] = frozenset()  # the items that are still in the session's context
    has_hooks: bool = True  # false where nothing can be handed over with a prompt

    @property
    def recalls_per_prompt(self) -> bool:
        return self.has_hooks and self.settings.prompt_inject and self.settings.depth.handed > 0


class Handover(NamedTuple):
    id: str
    kind: RecallKind
    text: str = ""
    items: tuple[Item, ...] = ()
    tokens: int = 0
    budget: int = 0
    quiet: str | None = None  # why there is no text
    candidates: tuple["Candidate", ...] = ()  # all that a prompt was compared with


def scope_of(store: Store, domain: str | None, directory: str | None, *, record: bool) -> Scope:
    """The scope to recall from: the pinned domain if there is one, otherwise the directory's project."""
    if domain or not directory:
        return Scope(domain=domain)
    return Scope(projects.of_directory(store, directory, record=record).id)
