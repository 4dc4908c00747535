"""Looking through what is stored for erased text that a device read before it heard of the erasure."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from backstory.store.archive import forks
from backstory.store.database import Store
from backstory.store.erasure.copies import Ancestry, stored_steps, text_of
from backstory.store.erasure.notes import Notes
from backstory.store.erasure.redactions import Copies, Found
from backstory.text.blanks import BLANK
from backstory.text.fingerprints import Fingerprint, Sought


def unchecked(store: Store, ignored: Collection[str], later: Store | None) -> Copies:
    """The copies in all that has arrived, or in which something was erased, since the last time.

    For a backup, `later` is the store as it is now, whose redacted texts the backup may lack.
    """
    names = store.column("SELECT name FROM unchecked")
    in_sessions, in_entries = (
        [name for name in names if "/" in name],
        [name for name in names if "/" not in name],
    )
    in_sessions += forks.orphans(store) if "/" in names else []
    found = (
        [Notes(store, ignored, later).in_stored(None if "" in names else in_entries)] if in_entries else []
    )
    for session in forks.with_forks(store, in_sessions) if in_sessions else ():
        ancestry = Ancestry(store, session, ignored=ignored, later=later)
        found.append(ancestry.in_stored())
        for title in store.column(
            "SELECT title FROM sessions WHERE agent = ? AND id = ?", session.split("/", 1)
        ):
            if title and title.strip(BLANK) and ancestry.has_title(title):
                found[-1].parts.append(Found(session, ["title"], len(title), [(0, len(title))]))
    return Copies(
        [name for each in found for name in each.whole], [part for each in found for part in each.parts]
    )


def spared(store: Store, marked: Iterable[tuple[str, Fingerprint]], reach: Collection[str]) -> list[str]:
    """The entries and steps that would be taken for late copies of these entries and turns, but are there already."""
    by_session = defaultdict(list)
    for session, fingerprint in marked:
        by_session[session].append(fingerprint)
    found = []
    for session, prints in by_session.items():
        sought = Sought(prints)
        if session:
            kin = (step for each in forks.with_forks(store, [session]) for step in stored_steps(store, each))
            found += [step.id for step in kin if sought.has(text_of(step)) or sought.spans_in(step.text)]
        else:
            imported = store.rows("SELECT id, text FROM entries WHERE imported_from IS NOT NULL")
            found += [entry for entry, text in imported if sought.has(text)]
    return [each for each in found if each not in reach]
