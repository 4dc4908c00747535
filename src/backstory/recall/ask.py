"""The request for a recall (`Ask`), and its result (`Handover`)."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from backstory.model import Item, RecallKind, Scope, Session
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
    recapped: frozenset[str] = frozenset()  # the sessions among `held` that were quoted, and not only named
    is_subagent: bool = False
    origins: frozenset[str] = frozenset()  # that a fork took turns from, known before its log is stored
    cut: frozenset[str] = frozenset()  # the entries of which the context holds only the start

    def holding(self, items: Iterable[Item]) -> "Ask":
        """The same ask from a context that also holds these items. One that was cut short is not `held`."""
        items = list(items)
        return self._replace(
            held=self.held.union(item.id for item in items if not item.is_cut),
            cut=self.cut.union(item.id for item in items if item.is_cut),
            recapped=self.recapped.union(item.id for item in items if item.is_recap),
        )

    @property
    def recalls_per_prompt(self) -> bool:
        return self.has_hooks and self.settings.prompt_inject and self.settings.depth.handed > 0


class EarlierSession(NamedTuple):
    """A scored session, and the gate that keeps it from being handed over, if one does."""

    session: Session
    item: Item
    shared: dict[str, float]  # the terms and numbers that the match rests on, with their weights
    reasons: tuple[str, ...] = ()  # what it has in common with the asking session besides words
    stopped_by: str | None = None

    @property
    def score(self) -> float:
        return self.item.score or 0

    @property
    def words(self) -> list[str]:
        return sorted(self.shared, key=lambda term: (-self.shared[term], term))


class Handover(NamedTuple):
    id: str
    kind: RecallKind
    text: str = ""
    items: tuple[Item, ...] = ()
    tokens: int = 0
    budget: int = 0
    quiet: str | None = None  # why there is no text
    candidates: tuple["Candidate", ...] = ()  # all that a prompt was compared with
    earlier: tuple[EarlierSession, ...] = ()  # the best of the sessions that it was compared with


def scope_of(store: Store, domain: str | None, directory: str | None, *, record: bool) -> Scope:
    """The scope to recall from: the pinned domain if there is one, otherwise the directory's project."""
    if domain or not directory:
        return Scope(domain=domain)
    return Scope(projects.of_directory(store, directory, record=record).id)
