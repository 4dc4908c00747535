"""The entries that speak of a command or a file of a tool call, and need no trigger to come up at it."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from backstory.memory import feedback
from backstory.model import Entry, Item, ToolCall
from backstory.recall import render
from backstory.recall.action import deeds, features, naming, sieve, subjects
from backstory.recall.action.features import Bearing, Subject
from backstory.recall.action.subjects import Subjects
from backstory.recall.ask import Ask
from backstory.recall.match import calibration, gates
from backstory.recall.render import Line
from backstory.store.database import Store
from backstory.store.memory import entries, vocabulary
from backstory.text.subjects import is_subject
from backstory.text.terms import terms

if TYPE_CHECKING:
    from backstory.recall.match.meaning import Meaning

_CANDIDATES = 12
_MOST_PATHS, _NAME_CHARS = 20, 100
# A single word that more entries than this have is not sought: that would be slow, and would tell little.
_COMMON_IN_REACH, _COMMON_IN_STORE = 60, 600
# Without the worker, a call is compared with what so many of the newest entries name.
_SIEVED = 200
# A path that is named only in passing is left out, or nearly every call would open the store.
_SIEVED_SCORE = 0.5


def groups(ask: Ask, call: ToolCall, meaning: "Meaning | None") -> list[Sequence[Line]]:
    return [[line] for line in lines(ask, subjects.of_call(call, ask.cwd))]


def lines(ask: Ask, about: Subjects) -> list[Line]:
    """A line for each entry that passes the gates, best first."""
    ranked = []
    for entry, found in evidence(ask, about):
        score, shared = max((calibration.call_score(each.features), each.shared) for each in found)
        if score >= ask.settings.prompt_min_score:
            ranked.append(gates.Scored(entry, score, dict.fromkeys(shared, 1.0)))
    if not ranked:
        return []
    ranked.sort(key=lambda each: -each.score)
    dismissed = feedback.against(ask.store, [each.entry for each in ranked], ask.here.project)
    stops = gates.stops(ranked, ask.here, ask.settings, ask.held, dismissed)
    passed = [each for each, gate in zip(ranked, stops, strict=True) if not gate]
    written = render.entry_lines(ask, [each.entry for each in passed], ask.settings.depth.entry_chars)
    return [
        line._replace(item=Item(entry.id, round(score, 3), feedback.marks(entry.id, shared)))
        for line, (entry, score, shared, _) in zip(written, passed, strict=True)
    ]


def evidence(ask: Ask, about: Subjects) -> list[tuple[Entry, list[Bearing]]]:
    """The entries of this project or of none that bear on a call. Those with triggers have their own."""
    found = features.subjects(deeds.of_commands(about.commands), about.paths[:_MOST_PATHS])
    if not (phrases := _phrases(found)):
        return []
    within = vocabulary.reach(ask.store, ask.here.project, ask.agent, foreign=False)
    spread = vocabulary.spread(ask.store, {term for each in phrases for term in each}, within)
    rare = {
        term
        for term, n in spread.items()
        if n.in_reach <= _COMMON_IN_REACH and n.in_store <= _COMMON_IN_STORE
    }
    sought = [
        " ".join(each)
        for each in phrases
        if spread.keys() >= set(each) and (len(each) > 1 or each[0] in rare)
    ]
    if not (numbers := vocabulary.matching(ask.store, sought, within, _CANDIDATES)):
        return []
    return [
        (entry, bearings)
        for entry in entries.numbered(ask.store, numbers).values()
        if entry.scope.project in (None, *(within.places or ()))
        and not any(entry.triggers.patterns)
        and (bearings := list(features.bearings(entry, found)))
    ]


def patterns(store: Store) -> Iterator[str]:
    for entry in entries.newest(store, _SIEVED):
        yield from () if any(entry.triggers.patterns) else patterns_of(entry)


def patterns_of(entry: Entry) -> list[str]:
    """What a call must have for this entry to bear on it, for the sieve."""
    text = entry.text[: features.READ_CHARS]
    verbs = [term for term in terms(features.opening(entry)) if is_subject(term) and term.isascii()]
    paths = features.subjects([], [name for _, name in naming.paths_in(text)][:_MOST_PATHS])
    return [
        *(sieve.deed(each) for each in (*naming.commands_in(text), *verbs)),
        *(
            path.text
            for path in paths
            if any(
                calibration.call_score(each.features) >= _SIEVED_SCORE
                for each in features.bearings(entry, [path])
            )
        ),
    ]


def _phrases(about: Sequence[Subject]) -> list[tuple[str, ...]]:
    """The terms of each name by which an entry could know these commands and paths."""
    names: list[str] = []
    for text, words, _ in about:
        parts = words[:2] or text.split("/")
        names += [*(words[:1] or parts), *map(" ".join, pairwise(parts))]
    phrases = [tuple(terms(name[:_NAME_CHARS])) for name in dict.fromkeys(names)]
    phrases += [(verb,) for each in about for verb in sorted(each.verbs)]
    return [each for each in dict.fromkeys(phrases) if any(map(is_subject, each))]
