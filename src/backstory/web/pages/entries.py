"""Listing, writing and correcting entries."""

from collections.abc import Callable
from functools import partial

from starlette.responses import Response

from backstory.errors import InvalidInputError, NotFoundError
from backstory.memory import editing, stale
from backstory.memory.entries import MAX_TEXT_CHARS, Draft, amend, forget, remember, restore
from backstory.model import EVERYWHERE, LEARNT, Entry, Scope, Session, Step
from backstory.recall.account import accounts
from backstory.store import ids
from backstory.store.archive import sessions
from backstory.store.database import Store
from backstory.store.listings import browsing, handovers
from backstory.store.memory import entries
from backstory.web import entry_form
from backstory.web.entry_form import EntryForm
from backstory.web.templating import address
from backstory.web.visit import Visit, get, post

_MOST_WORDS = 20
_RECALLS_SHOWN = 10
# The choices of "Show only" that the store's own filter lacks.
_ONLY: dict[str, Callable[[Entry], object]] = {
    "stale": lambda entry: entry.gone,
    "triggers": lambda entry: entry.triggers.patterns,
    "learnt": lambda entry: entry.author == LEARNT and not entry.is_the_users,
}


def _list(visit: Visit, forgotten: bool = False) -> Response:
    scope, only = visit.query("scope"), visit.query("only")
    is_domain = scope.startswith("domain:")
    if len(words := visit.query("q").split()) > _MOST_WORDS:
        raise InvalidInputError(f"A filter takes at most {_MOST_WORDS} words.")
    wanted = browsing.EntryFilter(
        forgotten=forgotten,
        project="" if is_domain or scope == "everywhere" else scope,
        domain=scope.removeprefix("domain:") if is_domain else "",
        everywhere=scope == "everywhere",
        kind=visit.query("kind"),
        pinned=only == "pinned",
        never_recalled=only == "never",
        words=words,
    )
    found = visit.paged(partial(_listed, visit.store, wanted, only))
    domains = [(f"domain:{name}", f"Domain: {name}") for name in browsing.domains(visit.store)]
    return visit.render(
        "entries.html",
        entries=found,
        forgotten=forgotten,
        scopes=[("everywhere", "Everywhere"), *visit.projects, *domains],
        times_recalled=handovers.counts(visit.store, [entry.id for entry in found.rows]),
    )


def _listed(store: Store, wanted: browsing.EntryFilter, only: str, *, limit: int, offset: int) -> list[Entry]:
    if only not in _ONLY:
        return _with_staleness(store, browsing.filtered_entries(store, wanted, limit=limit, offset=offset))
    found = browsing.filtered_entries(store, wanted, limit=-1)
    if only == "stale":
        return list(filter(_ONLY[only], _with_staleness(store, found)))[offset : offset + limit]
    return _with_staleness(store, list(filter(_ONLY[only], found))[offset : offset + limit])


def _with_staleness(store: Store, found: list[Entry]) -> list[Entry]:
    return stale.marked(store, found, None, stale.AT_LEISURE)


def _entry(visit: Visit) -> Response:
    store = visit.store
    entry = ids.entry(store, visit.id)
    versions = entries.versions(store, entry.id)[::-1]
    handed = visit.paged(partial(handovers.of_entry, store, entry.id), _RECALLS_SHOWN)
    # A correction made here has no turn of its own, so the sources of what it corrects are shown too.
    earlier = versions[versions.index(entry) :]
    sources = dict.fromkeys(source for version in earlier for source in version.sources)
    return visit.render(
        "entry.html",
        entry=_with_staleness(store, [entry])[0],
        versions=versions,
        sources=[_source(visit, source) for source in sources],
        recalls=handed,
        accounts=accounts(store, handed.rows),
        times_recalled=handovers.counts(store, [entry.id])[entry.id],
        marked=accounts(store, handovers.marked_for(store, entry.id)),
    )


def _source(visit: Visit, turn: str) -> tuple[Step, Session] | None:
    try:
        step = ids.turn(visit.store, turn)
    except NotFoundError:
        return None
    return step, sessions.numbered(visit.store, step.session)


def _new(visit: Visit) -> Response:
    if not visit.query("source"):
        return entry_form.show(visit, EntryForm())
    turn = ids.turn(visit.store, visit.query("source"))
    form = entry_form.filled(turn.text, "fact", Scope(sessions.numbered(visit.store, turn.session).project))
    too_long = (
        f"This turn has {len(turn.text):,} characters, and an entry holds at most {MAX_TEXT_CHARS:,}. "
        "Shorten it to what matters: the entry links to the whole turn."
    )
    return entry_form.show(visit, form, warning=too_long if len(turn.text) > MAX_TEXT_CHARS else "")


def _create(visit: Visit) -> Response:
    try:
        draft = entry_form.draft(visit)._replace(sources=visit.query("source").split())
        # Typing a text again must not unpin the entry that already has it.
        draft = draft._replace(pinned=draft.pinned or None)
        if replaced := visit.form.get("supersedes"):
            draft = editing.replacing(ids.entry(visit.store, replaced), draft)
        saved = remember(visit.store, draft, EVERYWHERE, force="force" in visit.form)
    except InvalidInputError as error:
        return entry_form.refused(visit, error, entry_form.sent(visit))
    outcome = "Saved." if saved.is_new else "You already had this entry."
    return visit.redirect(address(saved.entry), entry_form.notice(outcome, draft, saved.entry))


def _current(visit: Visit) -> Entry:
    """The current version of the entry in the address, which a page from before an edit does not know."""
    entry = ids.entry(visit.store, visit.id)
    return ids.entry(visit.store, entry.superseded_by) if entry.superseded_by else entry


def _edit(visit: Visit) -> Response:
    entry = _current(visit)
    form = entry_form.filled(entry.text, entry.kind, entry.scope, entry.cues, entry.pinned, entry.triggers)
    return entry_form.show(visit, form, entry=entry)


def _update(visit: Visit) -> Response:
    old, other = ids.entry(visit.store, visit.id), visit.form.get("supersedes", "")
    try:
        draft = entry_form.draft(visit)
        entry = editing.edit(visit.store, old, draft, keep_both="force" in visit.form, merge_with=other)
    except InvalidInputError as error:
        return entry_form.refused(visit, error, entry_form.sent(visit), entry=_current(visit))
    outcome = "Saved." if entry.id == old.id else "Saved as a new version."
    if other in (entry.id, entry.supersedes):
        outcome = "Merged. The entry that you edited is now among the forgotten ones."
    return visit.redirect(address(entry), entry_form.notice(outcome, draft, entry))


def _pin(visit: Visit) -> Response:
    entry = amend(visit.store, _current(visit).id, pinned=bool(visit.form.get("pinned")))
    return visit.redirect(
        address(entry), "Pinned: it comes first in briefs." if entry.pinned else "Unpinned."
    )


def _confirm(visit: Visit) -> Response:
    old = _current(visit)
    entry = remember(visit.store, Draft(old.text, supersedes=old.id), old.scope).entry
    return visit.redirect(address(entry), "Confirmed: it now counts as your own.")


def _forget(visit: Visit) -> Response:
    return visit.redirect(
        address(forget(visit.store, visit.id)), "Forgotten. You can restore it at any time."
    )


def _restore(visit: Visit) -> Response:
    return visit.redirect(address(restore(visit.store, visit.id)), "Restored.")


ROUTES = [
    get("/entries", _list),
    get("/entries/forgotten", partial(_list, forgotten=True)),
    get("/entries/new", _new),
    post("/entries/new", _create),
    get("/entries/{id}", _entry),
    get("/entries/{id}/edit", _edit),
    post("/entries/{id}/edit", _update),
    post("/entries/{id}/pin", _pin),
    post("/entries/{id}/confirm", _confirm),
    post("/entries/{id}/forget", _forget),
    post("/entries/{id}/restore", _restore),
]
