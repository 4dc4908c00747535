"""A session's best turns for a query, verbatim and with their neighbours, inside a budget of characters."""

from typing import NamedTuple

from backstory.archive.search import references
from backstory.archive.search.excerpts import Highlight, Highlighter, passage, searched_text
from backstory.archive.search.matching import Matcher
from backstory.archive.search.spelling import repaired
from backstory.model import Session, Step
from backstory.store.archive import search, steps
from backstory.store.archive.search import Filters, Tokenizer
from backstory.store.archive.search_index import kind_of
from backstory.store.database import Store
from backstory.text import query as queries

# Less than this of a neighbour tells nothing, so it is left out instead.
_LEAST_CHARS = 60
_HIT_SHARE = 3


class Shown(NamedTuple):
    step: Step  # a turn, or an action that has what no turn has
    text: str
    spans: tuple[tuple[int, int], ...]
    hit: bool
    cut: bool
    follows: bool  # no turn lies between the one before it and this


class Context(NamedTuple):
    session: Session
    turns: list[Shown]
    hits: int  # in the whole session
    more: bool  # hits or neighbours were left out
    partial: bool  # the session lacks some of the terms
    repairs: dict[str, str]
    markers: list[str]  # what the session says of compactions and of content that cannot be read


def context(
    store: Store, session: Session, grep: str = "", *, turns: int = 3, around: int = 1, max_chars: int = 6000
) -> Context:
    """Without `grep`, the hits are the session's last turns."""
    query, repairs = repaired(store, references.parse(store, grep, session.project))
    matcher = Matcher(store, query.terms, Filters(), session=session.number)
    if not all(hits := matcher.hits(session.number)):
        matcher = Matcher(store, queries.loosened(query), Filters(), session=session.number)
    partial, hits = not all(hits), matcher.hits(session.number)
    if grep.strip():
        spoken = [
            [each for each in found if kind_of(each) in ("user", "assistant")] or found for found in hits
        ]
        best = matcher.ranker.telling(spoken, turns)
        found = search.steps_of(store, best)
        chosen = [found[each] for each in best if each in found]
        count = sum(kind_of(each) != "title" for each in set().union(*spoken))
    else:
        chosen, count = steps.turns_before(store, session.number, None, turns), session.turns
    wanted, runs = _with_neighbours(store, chosen, around)
    kept = wanted[: max(1, max_chars // _LEAST_CHARS)]
    hit_ids = {step.id for step in chosen}
    highlighter = Highlighter(Tokenizer(store), matcher.terms)
    budgets = _shares(kept, hit_ids, max_chars)
    shown: list[Shown] = []
    for step in sorted(kept, key=lambda each: each.position):
        text = searched_text(step)
        marks: list[Highlight] = highlighter.marks(text)
        part = passage(text, marks, budgets[step.id])
        follows = bool(shown) and (shown[-1].step.id, step.id) in runs
        shown.append(Shown(step, *part, step.id in hit_ids, part.text != text, follows))
    marked = steps.of_session(store, session.number, ("marker",))
    markers = list(dict.fromkeys(step.text for step in marked if not step.form))
    more = count > sum(bool(each.spans) or not grep.strip() for each in shown) or len(kept) < len(wanted)
    return Context(session, shown, count, more, partial and bool(shown), repairs, markers)


def _with_neighbours(store: Store, hits: list[Step], around: int) -> tuple[list[Step], set[tuple[str, str]]]:
    """The hits and then their neighbours, nearest first; and which of them are next to each other."""
    nearness = {hit.id: (0, index, hit) for index, hit in enumerate(hits)}
    runs: set[tuple[str, str]] = set()
    for index, hit in enumerate(hits):
        # One further than is shown, to tell whether the next hit's neighbours join these.
        before = steps.turns_before(store, hit.session, hit.position, around + 1)
        after = steps.turns_after(store, hit.session, hit.position, around + 1)
        run = [step.id for step in [*reversed(before), hit, *after]]
        runs.update(zip(run, run[1:], strict=False))  # noqa: RUF007
        # An answer says little without its question.
        for side in (after[:around], before[: around or hit.form == "answer"]):
            for distance, step in enumerate(side, 1):
                if step.id not in nearness or distance < nearness[step.id][0]:
                    nearness[step.id] = distance, index, step
    return [step for _, _, step in sorted(nearness.values(), key=lambda each: each[:2])], runs


def _shares(kept: list[Step], hits: set[str], budget: int) -> dict[str, int]:
    """Short turns are whole, and long ones share what is left, a hit getting more than a neighbour."""
    weights = {step.id: _HIT_SHARE if step.id in hits else 1 for step in kept}
    lengths = {step.id: len(searched_text(step)) for step in kept}
    shares, waiting = {}, sum(weights.values())
    for step in sorted(lengths, key=lambda each: lengths[each] / weights[each]):
        shares[step] = min(lengths[step], budget * weights[step] // waiting)
        budget, waiting = budget - shares[step], waiting - weights[step]
    return shares
