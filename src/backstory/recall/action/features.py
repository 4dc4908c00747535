"""The evidence that an entry bears on a tool call, as named numbers for the calibration to weigh.

An entry bears on a call when it names a command or a path of it, or opens by speaking of what the command does.
"""

import re
from collections.abc import Iterator, Sequence
from math import log, log1p
from typing import NamedTuple

from backstory.model import RULE_KINDS, Entry
from backstory.recall.action import naming
from backstory.recall.action.deeds import Deed
from backstory.recall.action.naming import Naming
from backstory.text.rarity import rarity
from backstory.text.subjects import is_subject
from backstory.text.terms import terms

READ_CHARS = 1000
_SHORT_CHARS, _EARLY_CHARS, _OPENING_CHARS = 100, 60, 200
_SENTENCE_END = re.compile(r"[.;!?](?:\s|$)|[。；\n]")
_OPENING_END = re.compile(r"[.;:!?](?:\s|$)|[。；：\n]")
_TROUBLE = re.compile(r"\b(?:fail|hang|crash|error|block|br[eo]a?k|time[sd]? out)|失败|报错", re.IGNORECASE)
_ORDER = re.compile(
    r"^(?:do not|don['’]t|run|use|ask|keep|after|when|only|prefer|make sure)\b"
    r"|\b(?:always|never|must|should|before)\b|先|不要|必须",
    re.IGNORECASE,
)
# What an entry wants something done ahead of: "before you push", 提交前.
_AHEAD_OF = re.compile(r"\bbefore((?: [\w`'-]+){1,3})|([^，。]{1,12})前", re.IGNORECASE)


class Bearing(NamedTuple):
    """How an entry bears on one command or path."""

    shared: list[str]  # the terms that it rests on
    features: dict[str, float]


class Subject(NamedTuple):
    """A command or a path of a call."""

    text: str
    words: Sequence[str]  # none for a path
    verbs: set[str]  # as terms


def subjects(done: Sequence[Deed], paths: Sequence[str]) -> list[Subject]:
    commands = [
        Subject(" ".join(words), words, set(filter(is_subject, terms(" ".join(verbs)))))
        for words, verbs in done
    ]
    return commands + [Subject(path, (), set()) for path in paths]


def opening(entry: Entry) -> str:
    """An entry's first statement, which says what it is about."""
    return _OPENING_END.split(entry.text[:_OPENING_CHARS], 1)[0]


def bearings(entry: Entry, about: Sequence[Subject]) -> Iterator[Bearing]:
    text, first = entry.text[:READ_CHARS], opening(entry)
    for subject in about:
        named = (
            naming.of_command(text, subject.words) if subject.words else naming.of_path(text, subject.text)
        )
        best = min(named, key=lambda each: (each.is_partial, each.start), default=None)
        # Most entries are ruled out here, before the slower work of stemming them.
        if not best and not any(verb[:-1] in first.lower() for verb in subject.verbs):
            continue
        opens = set(terms(first))
        if shared := terms(best.name) if best else sorted(subject.verbs & opens):
            yield Bearing(shared, _of_opening(entry, first, opens, subject) | _of_naming(text, best, subject))


def _of_opening(entry: Entry, first: str, opens: set[str], subject: Subject) -> dict[str, float]:
    ahead_of = terms(" ".join(each[1] or each[2] for each in _AHEAD_OF.finditer(first)))
    cued = sum(not subject.verbs.isdisjoint(terms(cue)) for cue in entry.cues) if subject.verbs else 0
    return {
        "rule": float(entry.kind in RULE_KINDS),
        "gives_an_order": float(bool(_ORDER.search(first))),
        "length": log(min(max(len(entry.text), _SHORT_CHARS), READ_CHARS) / _SHORT_CHARS),
        "ahead_of_verb": float(not subject.verbs.isdisjoint(ahead_of)),
        "verb_in_cues": cued / (len(entry.cues) + 1),
        # The more an entry says of things that the call lacks, the narrower the case that it is for.
        "other_words": log1p(sum(map(rarity, opens.difference(terms(subject.text[:_OPENING_CHARS]))))),
        "other_path": float(any(name not in subject.text for _, name in naming.paths_in(first))),
    }


def _of_naming(text: str, named: Naming | None, subject: Subject) -> dict[str, float]:
    start = named.start if named else 0
    sentence = _SENTENCE_END.split(text[:start])[-1] + _SENTENCE_END.split(text[start:], 1)[0]
    # What an entry says of a command's failure is wanted when that happens, and not at every call.
    of_a_failure = bool(subject.words and _TROUBLE.search(sentence))
    return {
        "names_the_command": float(bool(named and subject.words)),
        "names_the_path": float(not subject.words),
        "named_in_part": float(bool(named and named.is_partial)),
        "named_early": _EARLY_CHARS / (_EARLY_CHARS + start) if named and not of_a_failure else 0,
        "of_a_failure": float(of_a_failure),
    }
