"""Planning a purge or a redaction: what it would erase, and which copies it cannot reach."""

from collections.abc import Sequence
from typing import NamedTuple

from backstory.app.sync import hub
from backstory.errors import InvalidInputError, NotFoundError
from backstory.model import Entry, Session, Step
from backstory.store import ids, projects
from backstory.store.database import Store
from backstory.store.erasure import own_backups, purge_preview, purges, redactions
from backstory.store.projects import known
from backstory.store.sync import set_aside
from backstory.text.clean import one_line
from backstory.text.secrets.redact import secret_spans

_LABEL_CHARS = 80


class PurgePlan(NamedTuple):
    target: str
    kind: str
    label: str
    counts: purge_preview.Counts
    copies: list[str]  # other entries, turns and sessions that hold the same text, and stay
    folders: Sequence[str] = ()  # of a project
    remotes: Sequence[str] = ()


def plan(store: Store, wanted: str, *, project: bool = False) -> PurgePlan:
    """Plans a purge without erasing. `wanted` is an id or, with `project`, a project's folder or name."""
    if project or wanted.strip().lower().startswith("prj_"):
        found = projects.named(store, wanted.strip())
        folders, remotes = known.coverage(store, found.id)
        return _plan(store, found.id, "project", found.name)._replace(folders=folders, remotes=remotes)
    if subject := set_aside.subject_named(store, wanted.strip()):
        try:
            ids.anything(store, wanted := subject)
        except NotFoundError:
            return _plan(store, subject, "change", "A change from the hub that was set aside")
    match ids.anything(store, wanted):
        case Entry() as entry:
            return _plan(store, entry.id, "entry", entry.text, entry.first_line)
        case Session() as session:
            return _plan(store, f"{session.agent}/{session.id}", "session", session.title)
        case Step() as step:
            kind = "action" if step.role == "action" else "turn"
            return _plan(store, step.id, kind, step.text or " ".join(step.paths), step.text)
    raise InvalidInputError("A recall holds no text. Purge the entry, turn or session that it handed over.")


def _plan(store: Store, target: str, kind: str, label: str, text: str = "") -> PurgePlan:
    reach = purges.reach(store, target)
    titles = [each.target for each in redactions.title_made_of(store, target)]
    copies = purge_preview.copies(store, text, reach + titles)
    return PurgePlan(target, kind, one_line(label, _LABEL_CHARS), purge_preview.counts(store, reach), copies)


def purge(store: Store, target: str) -> hub.ExchangeReport:
    purges.purge(store, target)
    return hub.exchange(store)


def secrets(store: Store) -> list[redactions.Found]:
    """The secrets that today's patterns find in the stored text."""
    return list(redactions.find(store, secret_spans))


def redact(store: Store, found: list[redactions.Found]) -> hub.ExchangeReport:
    redactions.redact(store, found)
    return hub.exchange(store)


def out_of_reach(store: Store) -> list[str]:
    """The places outside the store where erased text may remain."""
    home, state = store.home, hub.state(store)
    others = "the hub's backups, and other devices until their next sync"
    if state and state.read_only:
        others = "the hub and all other devices: this one is read-only, so they are never told"
    return [
        "the agents' own logs and memory files",
        "conversations that were already handed it, and their providers",
        "your backups and exports",
        *(
            f"the backup {each}, which keeps the text until you delete it"
            for each in own_backups.unreached(home)
        ),
        *([others] if state else []),
    ]
