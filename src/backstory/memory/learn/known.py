"""What a project already has, so that a model does not propose it again: entries, and suggestions."""

from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from backstory.model import USER, Entry
from backstory.store.database import Store
from backstory.store.memory import entries, learning, suggestions
from backstory.store.memory.suggestions import Suggestion
from backstory.store.records.entries import decided_by_user
from backstory.text import times, tokens
from backstory.text.clean import one_line
from backstory.text.fence import neutralise
from backstory.text.rarity import rarity
from backstory.text.secrets.redact import redact
from backstory.text.subjects import subject_terms

_MOST = 2000
_SHOWN_CHARS = 90


class Known(NamedTuple):
    item: Entry | Suggestion
    status: Literal["saved", "waiting", "rejected"]
    at: int  # when it was last said, which for what was learnt is long before it was saved
    terms: frozenset[str]


def of_project(store: Store, project: str) -> list[Known]:
    """An entry that the user forgot counts as rejected."""
    found = []
    for entry in entries.listed(store, project, inactive=True, limit=_MOST):
        if entry.status == "active":
            found.append(of(entry, "saved", _last_said(store, entry)))
        elif not entry.superseded_by and decided_by_user(store, entry.id).get("forgotten"):
            found.append(of(entry, "rejected", entry.at))
    waiting = suggestions.waiting(store, project, _MOST)
    found += [of(each, "waiting", each.at) for each in waiting if each.scope.project and each.text]
    return found + [of(each, "rejected", each.at) for each in suggestions.rejected(store, project, _MOST)]


def of(item: Entry | Suggestion, status: Literal["saved", "waiting", "rejected"], at: int) -> Known:
    return Known(item, status, at, frozenset(subject_terms(item.text[:1000])))


def _last_said(store: Store, entry: Entry) -> int:
    sources = learning.turns(store, list(entry.sources)).values() if entry.sources else ()
    return max((turn.at for turn in sources), default=entry.at)


def lines(known: Sequence[Known], history: str, room: int, hidden: Collection[str]) -> list[str]:
    """Those that the history is most likely to repeat, in `room` tokens. None is from a `hidden` agent's files."""
    present = set(subject_terms(history))

    def overlap(each: Known) -> float:
        whole = sum(0.15 + rarity(term) for term in each.terms)
        return sum(0.15 + rarity(term) for term in each.terms & present) / (whole or 1)

    shown = []
    for each in sorted(known, key=overlap, reverse=True):
        # A sentence that was only noticed is better proposed again, with cues, and then merged.
        is_noticed = each.status == "waiting" and each.item.author == USER
        if is_noticed or not each.terms or getattr(each.item, "imported_from", None) in hidden:
            continue
        label = "rejected" if each.status == "rejected" else f"{each.item.id} {times.day(each.at)}"
        line = f"{label}: {neutralise(one_line(redact(each.item.text[:1000]), _SHOWN_CHARS))}"
        if (room := room - tokens.count(line) - 1) < 0:
            break
        shown.append(line)
    return shown
