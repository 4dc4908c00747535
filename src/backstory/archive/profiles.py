"""A session's profile: the few words, files and references by which a later session can tell that it is related."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from heapq import nlargest
from itertools import groupby, zip_longest
from math import log, sqrt
from typing import NamedTuple

from backstory.store.archive import profiles as stored
from backstory.store.archive.profiles import Head, Piece
from backstory.store.database import Store
from backstory.text import rarity, references
from backstory.text.terms import terms

_MOST_WORDS, _MOST_FILES, _MOST_NUMBERS = 100, 40, 30
_TURN_CHARS, _STEPS_AT_EACH_END = 2000, 600
# A shorter reply mostly says what the agent is about to do, unless it closes a turn.
_REPLY_CHARS = 200
_LEAST_RARITY = 0.05
_SESSIONS_AT_ONCE = 20
# A hook makes at most this many missing profiles itself. The background sync makes the rest.
_MADE_IN_A_HOOK = 4
_KEPT_IN_MEMORY = 600
_NAMES_BRANCH = r"\bgit (?:-C \S+ )?(?:checkout|switch|worktree add|push)\b([^;&|\n]*)"


class Profile(NamedTuple):
    words: Mapping[str, float] = {}  # terms with their weights, heaviest first
    files: Mapping[str, float] = {}  # by `references.file_key`
    asked: Sequence[str] = ()  # the issue and pull request numbers that the user named, or that it opened
    mentioned: Sequence[str] = ()  # those that only the agent named
    branches: Sequence[str] = ()  # words that its git commands gave where a branch goes
    prompts: int = 0
    replies: int = 0
    words_norm: float = 0
    files_norm: float = 0


_decoded: dict[tuple[object, ...], Profile] = {}


def of(store: Store, heads: Sequence[Head]) -> dict[int, Profile]:
    """The profiles of these sessions by number, less those that are still to be made."""
    if len(_decoded) > _KEPT_IN_MEMORY:
        _decoded.clear()
    device = store.device
    keys = {head.number: (device, head.number, head.revision or head.clock) for head in heads}
    if new := [head for head in heads if keys[head.number] not in _decoded]:
        bodies = stored.bodies(store, [head.revision for head in new if head.revision])
        for head in new:
            if head.revision in bodies:
                _decoded[keys[head.number]] = Profile(**json.loads(bodies[head.revision or 0]))
        for head in [head for head in new if head.revision not in bodies][:_MADE_IN_A_HOOK]:
            _decoded[keys[head.number]] = _made(store, head.number)
    return {number: _decoded[key] for number, key in keys.items() if key in _decoded}


def update(store: Store, limit: int = -1) -> None:
    """Makes the profiles that are missing or out of date, the latest sessions' first."""
    make(store, stored.outdated(store, limit))


def make(store: Store, due: Sequence[int]) -> None:
    """Makes and stores the profiles of these sessions."""
    for start in range(0, len(due), _SESSIONS_AT_ONCE):
        # Read inside the transaction, or text that is erased meanwhile could be stored again.
        with store.writing():
            for session in due[start : start + _SESSIONS_AT_ONCE]:
                body = json.dumps(_made(store, session)._asdict(), ensure_ascii=False, separators=(",", ":"))
                stored.save(store, session, body)


def weighed(counts: Mapping[str, int], most: int) -> dict[str, float]:
    """The heaviest of some counted terms. A term's weight grows with its rarity and, slowly, with its count."""
    language = rarity.language(nlargest(30, counts, key=counts.__getitem__))
    weights: dict[str, float] = {}
    for count, alike in groupby(sorted(counts, key=counts.__getitem__, reverse=True), counts.__getitem__):
        ceiling = 1 + log(count)
        if sum(weight > round(ceiling, 1) for weight in weights.values()) >= most:
            break  # most terms are said once, and need not be looked up
        for term in alike:
            if (worth := rarity.rarity(term, language)) > _LEAST_RARITY:
                weights[term] = round(ceiling * sqrt(worth), 1)
    heaviest = nlargest(most, filter(weights.__contains__, counts), key=weights.__getitem__)
    return {term: weights[term] for term in heaviest}


def _made(store: Store, session: int) -> Profile:
    pieces = stored.pieces(store, session, _TURN_CHARS, _STEPS_AT_EACH_END)
    # A plan stands for the request that it was written for.
    prompts = [each.text for each in pieces if each.role == "user" or each.form == "plan"]
    replies = [
        each.text
        for each in pieces
        if each.role == "assistant" and each.form != "plan" and len(each.text) >= _REPLY_CHARS
    ]
    actions = [each for each in pieces if each.role == "action"]
    commands = "\n".join(each.text for each in actions)
    closing = [
        each.text
        for each, after in zip_longest(pieces, pieces[1:])
        if each.role == "assistant" and len(each.text) < _REPLY_CHARS and (not after or after.role == "user")
    ]
    words = weighed(_term_counts([*prompts, *prompts, *replies, *closing]), _MOST_WORDS)
    files = _files(actions, commands)
    opened = [each.text for each in actions if each.form == "pull_request"]
    asked = references.numbers("\n".join(prompts + opened))
    mentioned = references.numbers("\n".join(replies + closing)) | references.numbers_in_commands(commands)
    branches = {
        word for line in re.findall(_NAMES_BRANCH, commands) for word in line.split() if word[0].isalnum()
    }
    return Profile(
        words,
        files,
        sorted(asked)[-_MOST_NUMBERS:],
        sorted(mentioned - asked)[-_MOST_NUMBERS:],
        sorted(branches)[:_MOST_FILES],
        len(prompts),
        len(replies),
        *(round(sqrt(sum(weight**2 for weight in each.values())), 1) for each in (words, files)),
    )


def _term_counts(texts: Iterable[str]) -> Counter[str]:
    """In how many of the texts each term occurs, or a little more where a text spells it in two ways."""
    typed: Counter[str] = Counter()
    for text in texts:
        typed.update(set(text.split()))
    counts: Counter[str] = Counter()
    for word, count in sorted(typed.items()):
        for term in _terms_of(word):
            counts[term] += count
    return counts


@lru_cache(maxsize=20_000)
def _terms_of(word: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(terms(word)))


def _files(actions: Sequence[Piece], commands: str) -> dict[str, float]:
    """The files that were opened, edited or named in a command, weighted by how often."""
    paths = (path for each in actions if each.paths for path in each.paths.split("\n"))
    counts = Counter([*map(references.file_key, paths), *references.files(commands)])
    return {name: round(min(1 + log(count), 3), 1) for name, count in counts.most_common(_MOST_FILES)}
