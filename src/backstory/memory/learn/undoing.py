"""Taking a run back."""

from typing import NamedTuple

from backstory.errors import NotFoundError
from backstory.memory import editing
from backstory.model import LEARNT, Scope
from backstory.store import journal, projects
from backstory.store.database import Store
from backstory.store.memory import entries, learning, suggestions
from backstory.store.records.learning import Withdrawal


class Undone(NamedTuple):
    run: str
    proposals: int  # that were still waiting
    entries: int


def undo(store: Store, prefix: str = "") -> Undone:
    """Withdraws the proposals of a run, by default the latest, and the entries that it saved by itself.

    Its sessions count as unread again. What the user accepted, pinned or reworded stays.
    """
    with store.writing():
        run = next((each.id for each in learning.runs(store) if each.id.startswith(prefix.strip())), None)
        if not run:
            raise NotFoundError(f"There is no run {prefix + ' ' if prefix else ''}to take back.")
        written, taken = learning.written_by(store, run), 0
        waiting = suggestions.count_waiting_among(store, [each.id for each in written])
        for each in written:
            journal.append(store, each.id, Withdrawal(project=each.project))
            scope = Scope(projects.get(store, each.project).id)
            for entry in entries.with_text(store, each.text, scope) if each.text else ():
                if entry.author == LEARNT and not entry.is_the_users and not entry.forgotten:
                    editing.take_back(store, entry, LEARNT)
                    taken += 1
    return Undone(run, waiting, taken)
