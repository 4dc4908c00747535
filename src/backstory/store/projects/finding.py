"""Finding the project of a place that is new or has changed, and recording it. A hook seldom gets here."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from backstory.projects import checkouts, git, identity, remotes
from backstory.projects.checkouts import Checkout
from backstory.projects.git import Identity
from backstory.projects.identity import Place
from backstory.projects.recognition import Sight, Verdict, recognise
from backstory.store import journal
from backstory.store.database import Store, new_id
from backstory.store.projects import known, splitting
from backstory.store.records.projects import Sighting
from backstory.text.secrets.redact import redact


class _Cached(NamedTuple):
    path: str
    stamp: str
    project: str
    birth: str | None


def project_of(store: Store, place: Place, logged_remote: str | None, *, record: bool) -> str | None:
    """The id of a place's project. Without `record`, a place that belongs to none stays without one."""
    place = place._replace(path=_stored_spelling(store, place.path))
    cached = _cached(store, place.path)
    if place.git_dir:
        if cached and cached.stamp == place.stamp:
            return cached.project
        # A known place is always brought up to date, or its work would be missing until something is saved there.
        return _settle(store, place, git.inspect(place.git_dir), record=record or bool(cached))
    hint = known.identifying(remotes.normal_remote(logged_remote)) if logged_remote else None
    if cached:
        had = (
            each.remotes for each in known.around(store, [place.path], None, None) if each.path == place.path
        )
        if not hint or any(hint in each for each in had):
            return cached.project
    return _settle(store, place, Identity(hint, written_remote=hint), record=record)


def look_again(store: Store, rows: Sequence[int]) -> None:
    """Recognises these rows of `places` by today's rules, after an upgrade."""
    for row in rows:
        for path, project in store.rows("SELECT path, project FROM places WHERE rowid = ?", (row,)):
            for other in _spellings(store, path):
                if other.path < path and other.project != project:
                    known.merge(store, project, other.project)
            place = identity.repository_at(path) or identity.locate(path)
            is_own = place.path == path or identity.first_line(
                f"{path}/.git"
            )  # else it lies in another repository
            if place.git_dir and is_own and (seen := git.inspect(place.git_dir)):
                _settle(store, place._replace(path=redact(place.path)), seen, record=True)


def _cached(store: Store, path: str) -> _Cached | None:
    return next(iter(store.select(_Cached, "SELECT * FROM places WHERE path = ?", (path,))), None)


def _stored_spelling(store: Store, path: str) -> str:
    if _cached(store, path) or _cached(store, path := redact(path)):
        return path
    return next((each.path for each in _spellings(store, path)), path)


def _spellings(store: Store, path: str) -> list[_Cached]:
    """The places that are this folder, in whatever letter case and with whatever slashes."""
    # SQLite folds only ASCII, so any character may stand for the others.
    pattern = re.sub(r"[^A-Za-z0-9]", "_", identity.comparable(path))
    alike = store.select(_Cached, "SELECT * FROM places WHERE path LIKE '%' || ? || '%'", (pattern[-200:],))
    return [each for each in alike if identity.is_same_folder(path, each.path)]


def _settle(store: Store, place: Place, seen: Identity | None, *, record: bool) -> str | None:
    found = seen or Identity()
    found = found._replace(
        remote=known.identifying(found.remote), written_remote=known.identifying(found.written_remote)
    )
    if seen is None and (cached := _cached(store, place.path)):
        return cached.project  # git did not answer, which does not mean that the remote is gone
    outdated = _outdated(store, place.path, found)
    if not store.writable:
        return next(iter(_verdict(store, place, found, [each.path for each in outdated]).projects), None)
    # A clone of a starter must not join a folder that has changed its remote since it was last looked at.
    changed = [(each, now) for each in outdated if each.git_dir and (now := git.inspect(each.git_dir))]
    if not record and not changed:
        return next(iter(_verdict(store, place, found).projects), None)
    with store.writing():
        for other, now in changed:
            _record(store, other, now._replace(remote=known.identifying(now.remote)))
        if record:
            return _record(store, place, found)
        return next(iter(_verdict(store, place, found).projects), None)


def _outdated(store: Store, path: str, seen: Identity) -> list[Place]:
    """This device's other repositories that had this remote, and have been configured anew since."""
    if not seen.remote:
        return []
    sql = """SELECT path, stamp FROM places
             WHERE path != ? AND path IN (SELECT path FROM checkouts WHERE device = ? AND remote = ?)"""
    rows = store.rows(sql, (path, store.device, seen.remote))
    return [now for other, stamp in rows if (now := identity.repository_at(other)) and now.stamp != stamp]


def _same_clone(store: Store, place: Place, seen: Identity) -> list[str]:
    """The paths at which this very clone was seen: this one, and those that it was moved away from."""
    sql = "SELECT path FROM places WHERE birth = ? OR (stamp = ? AND stamp != '')"
    paths = store.column(sql, (seen.birth, place.stamp))
    return [each for each in paths if each == place.path or not identity.repository_at(each)]


def _verdict(store: Store, place: Place, seen: Identity, ignored: Sequence[str] = ()) -> Verdict:
    same_clone = _same_clone(store, place, seen)
    around = known.around(store, [place.path, *same_clone, *seen.worktrees], seen.remote, seen.root_commit)
    changed = {each.project for each in around if each.device == store.device and each.path in ignored}
    own = {each.project for each in around if each.folder == (store.device, place.path)}
    around = [each for each in around if each.project not in changed - own]
    return recognise(Sight(store.device, place.path, seen, same_clone), around)


def _record(store: Store, place: Place, found: Identity) -> str:
    verdict = _verdict(store, place, found)
    project, *same = verdict.projects or [new_id("prj")]
    for other in same:
        known.merge(store, other, project)
    before = verdict.before
    former = _former_folders(store, before, _same_clone(store, place, found)) if before else []
    if before and verdict.parts:
        splitting.part(store, [before, *former], project)
    elif before:
        for each in checkouts.present([before, *former]):
            if each.path != place.path:
                splitting.note_move(store, each)
    unchanged = before and (before.path, before.remote, before.root_commit) == (place.path, *found[:2])
    if verdict.parts or not unchanged:
        journal.append(store, project, Sighting(place.path, found.remote, found.root_commit))
    # Git is asked again if it did not answer, or had no commit yet: a first commit does not move the stamp.
    stamp = place.stamp if found.root_commit or found.remote else ""
    store.run("REPLACE INTO places VALUES (?, ?, ?, ?)", (place.path, stamp, project, found.birth))
    return project


def _former_folders(store: Store, checkout: Checkout, paths: Sequence[str]) -> list[Checkout]:
    """The checkouts of the same project at these paths of this device."""
    return [
        each
        for each in known.of_project(store, checkout.project)
        if each.device == store.device and each.path in paths and each != checkout and not each.has_parted
    ]
