"""Listing, writing and correcting entries."""

from functools import partial

from starlette.responses import Response

from backstory.errors import InvalidInputError, NotFoundError
from backstory.memory import stale
from backstory.memory.entries import Draft, amend, clean_text, forget, remember, restore
from backstory.memory.triggers import lacking
from backstory.model import EVERYWHERE, Entry, Scope, Session, Step
from backstory.store import ids
from backstory.store.archive import sessions
from backstory.store.database import Store
from backstory.store.listings import browsing
from backstory.store.memory import entries
from backstory.web import entry_form
from backstory.web.entry_form import EntryForm
from backstory.web.templating import address
from backstory.web.visit import Visit, get, post

_MOST_WORDS = 20
_RECALLS_SHOWN = 10


def _list(visit: Visit, forgotten: bool = False) -> Response:
    scope, only = visit.query("scope"), visit.query("only")
    is_domain = scope.startswith("domain:")
    wanted = browsing.EntryFilter(
        forgotten=forgotten,
        project="" if is_domain or scope == "everywhere" else scope,
        domain=scope.removeprefix("domain:") if is_domain else "",
        everywhere=scope == "everywhere",
        kind=visit.query("kind"),
        pinned=only == "pinned",
        never_recalled=only == "never",
        words=visit.query("q").split()[:_MOST_WORDS],
    )
    found = visit.paged(partial(_stale if only == "stale" else _marked, visit.store, wanted))
    domains = [(f"domain:{name}", f"Domain: {name}") for name in browsing.domains(visit.store)]
    return visit.render(
        "entries.html",
        entries=found,
        forgotten=forgotten,
        scopes=[("everywhere", "Everywhere"), *visit.projects, *domains],
        times_recalled=browsing.times_recalled(visit.store, [entry.id for entry in found.rows]),
    )


def _marked(store: Store, wanted: browsing.EntryFilter, *, limit: int, offset: int) -> list[Entry]:
    return stale.marked(
        store, browsing.filtered_entries(store, wanted, limit=limit, offset=offset), None, stale.AT_LEISURE
    )


def _stale(store: Store, wanted: browsing.EntryFilter, *, limit: int, offset: int) -> list[Entry]:
    return [entry for entry in _marked(store, wanted, limit=-1, offset=0) if entry.gone][
        offset : offset + limit
    ]


def _entry(visit: Visit) -> Response:
    store = visit.store
    entry = ids.entry(store, visit.id)
    versions = entries.versions(store, entry.id)[::-1]
    handed = visit.paged(partial(browsing.recalls_of_entry, store, entry.id), _RECALLS_SHOWN)
    # A correction made here has no turn of its own, so the sources of what it corrects are shown too.
    earlier = versions[versions.index(entry) :]
    sources = dict.fromkeys(source for version in earlier for source in version.sources)
    return visit.render(
        "entry.html",
        entry=stale.marked(store, [entry], None, stale.AT_LEISURE)[0],
        versions=versions,
        sources=[_source(visit, source) for source in sources],
        recalls=handed,
        sessions={each.id: sessions.get(store, each.agent, each.session or "") for each in handed.rows},
        times_recalled=browsing.times_recalled(store, [version.id for version in versions]),
    )


def _source(visit: Visit, turn: str) -> tuple[Step, Session] | None:
    try:
        step = ids.turn(visit.store, turn)
    except NotFoundError:
        return None
    return step, sessions.numbered(visit.store, step.session)


def _new(visit: Visit) -> Response:
    if not (source := _source(visit, visit.query("source")) if visit.query("source") else None):
        return entry_form.show(visit, EntryForm())
    return entry_form.show(visit, entry_form.filled(source[0].text[:2000], "fact", Scope(source[1].project)))


def _create(visit: Visit) -> Response:
    try:
        draft = entry_form.draft(visit)._replace(sources=visit.query("source").split())
        # Typing a text again must not unpin the entry that already has it.
        draft = draft._replace(pinned=draft.pinned or None, supersedes=visit.form.get("supersedes"))
        saved = remember(visit.store, draft, EVERYWHERE, force="force" in visit.form)
    except InvalidInputError as error:
        return entry_form.refused(visit, error, entry_form.sent(visit))
    return visit.redirect(address(saved.entry), "Saved." if saved.is_new else "You already had this entry.")


def _edit(visit: Visit) -> Response:
    entry = ids.entry(visit.store, visit.id)
    form = entry_form.filled(entry.text, entry.kind, entry.scope, entry.cues, entry.pinned, entry.triggers)
    return entry_form.show(visit, form, entry=entry)


def _update(visit: Visit) -> Response:
    old = ids.entry(visit.store, visit.id)
    try:
        with visit.store.writing():
            entry = _apply(visit, old, entry_form.draft(visit))
    except InvalidInputError as error:
        return entry_form.refused(visit, error, entry_form.sent(visit), entry=old)
    return visit.redirect(address(entry), "Saved." if entry.id == old.id else "Saved as a new version.")


def _apply(visit: Visit, old: Entry, draft: Draft) -> Entry:
    """Saves an edit: as a new version if the text or kind changed, otherwise by amending the entry."""
    entry = old
    if (clean_text(draft.text), draft.kind) != (old.text, old.kind):
        entry = remember(
            visit.store, draft._replace(supersedes=old.id), old.scope, force="force" in visit.form
        ).entry
    dropped = [cue for cue in entry.cues if cue in old.cues and cue not in draft.cues]
    return amend(
        visit.store,
        entry.id,
        pinned=draft.pinned,
        scope=draft.scope,
        add_cues=draft.cues,
        drop_cues=dropped,
        add_triggers=draft.triggers,
        drop_triggers=lacking(old.triggers, draft.triggers),
    )


def _pin(visit: Visit) -> Response:
    entry = amend(visit.store, visit.id, pinned=bool(visit.form.get("pinned")))
    return visit.redirect(
        address(entry), "Pinned: it comes first in briefs." if entry.pinned else "Unpinned."
    )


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
    post("/entries/{id}/forget", _forget),
    post("/entries/{id}/restore", _restore),
]
