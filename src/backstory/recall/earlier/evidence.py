"""The evidence that an earlier session is about the same work as the one that asks."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import islice
from math import log, log1p, sqrt
from typing import NamedTuple

from backstory.archive import profiles
from backstory.archive.profiles import Profile
from backstory.memory.topics import branch_at
from backstory.model import TRUNKS
from backstory.recall.ask import Ask
from backstory.recall.earlier.moments import Moment
from backstory.store.archive import moves
from backstory.store.archive import profiles as stored
from backstory.store.archive.profiles import Head
from backstory.text import references
from backstory.text.terms import terms

# Every one of the latest sessions is compared. An older one needs the branch, a number or an identifier.
LATEST = 100

_QUERY_WORDS = 24
_LOOKED_UP, _FOUND_BY_EACH = 3, 2
_LAST_RANK = 50
# A short history says little about which words are common in it, so it is padded.
_PADDING = 10
# In a session of a few words, one shared word would else look like a close match.
_LEAST_NORM = 4
# Longer sessions are more often gone on with, but one request can be a whole piece of work.
_LEAST_PROMPTS = 3


class Evidence(NamedTuple):
    head: Head
    features: dict[str, float]
    shared: dict[str, float]  # the terms and numbers that the match rests on, with their weights


def own_branch(ask: Ask) -> str | None:
    """The branch that is checked out, unless it is one on which all work meets."""
    branch = ask.cwd and branch_at(ask.cwd)
    return branch if branch and branch not in TRUNKS else None


def gather(ask: Ask, project: str, moment: Moment | None) -> list[Evidence]:
    """The evidence for each earlier session of the project, latest first. Without a `moment`, for a brief."""
    branch, turn = own_branch(ask), moment or Moment()
    own = stored.head(ask.store, ask.agent, ask.session) if ask.agent and ask.session else None
    if not (heads := _earlier(ask, project, own, branch, turn)):
        return []
    known = profiles.of(ask.store, [own, *heads] if own else heads)
    heads = [head for head in heads if head.number in known]
    others, so_far = [known[head.number] for head in heads], known.get(own.number if own else 0, Profile())
    by_prompt, by_context = _shared_words(turn, so_far, branch, others)
    touched = {**so_far.files, **dict.fromkeys([*references.files(turn.prompt), *turn.files], 2.0)}
    by_files = _overlaps(touched, [each.files for each in others], [each.files_norm for each in others])
    numbers = {*references.numbers(f"{turn.prompt}\n{branch or ''}"), *so_far.asked, *turn.numbers}
    asked, mentioned = _numbers(numbers, heads, others)
    identifiers = {term for name in references.identifiers(turn.prompt) for term in terms(name)[-1:]}
    spread = (
        Counter(term for each in by_prompt for term in each if term in identifiers) if identifiers else {}
    )

    likeness = [
        (sum(one.values()), sum(other.values())) for one, other in zip(by_prompt, by_context, strict=True)
    ]
    best, found = max(map(sum, likeness), default=0) + 0.02, []
    on_branch = [
        bool(branch) and (head.branch == branch or branch in each.branches)
        for head, each in zip(heads, others, strict=True)
    ]
    last_on_branch = on_branch.index(True) if any(on_branch) else None
    for rank, (head, profile) in enumerate(zip(heads, others, strict=True)):
        features = {
            "brief": float(moment is None),
            "acting": float(turn.things > 0),
            "rank": log1p(min(rank, _LAST_RANK)),
            "branch": float(on_branch[rank]),
            "last on branch": float(rank == last_on_branch),
            "prompt": likeness[rank][0],
            "context": likeness[rank][1],
            "of best": sum(likeness[rank]) / best,
            "files": sum(by_files[rank].values()),
            "identifier": min(1, sum([1 / spread[term] for term in by_prompt[rank] if term in spread])),
            "number asked": min(1, sum(asked[rank].values())),
            "number mentioned": min(1, sum(mentioned[rank].values())),
            "prompts": log1p(max(profile.prompts, _LEAST_PROMPTS)),
            "replies": log1p(profile.replies),
            "own prompts": log1p(so_far.prompts),
        }
        # The prompt says what is wanted now, so its words count most when a passage is chosen.
        shared = {term: weight / 3 for term, weight in by_context[rank].items()} | by_prompt[rank]
        found.append(Evidence(head, features, shared | dict.fromkeys([*asked[rank], *mentioned[rank]], 0.03)))
    return found


def _shared_words(
    turn: Moment, so_far: Profile, branch: str | None, others: Sequence[Profile]
) -> tuple[list[dict[str, float]], list[dict[str, float]]]:
    """The others' overlaps with the prompt, and with the branch's name and the session so far."""
    prompt = profiles.weighed(Counter(terms(turn.prompt)), _QUERY_WORDS)
    named = profiles.weighed(Counter(terms((branch or "").rpartition("/")[2])), _QUERY_WORDS)
    context = Counter(dict(islice(so_far.words.items(), _QUERY_WORDS)))
    context.update({term: 2 * weight for term, weight in named.items()})
    words, norms = [each.words for each in others], [max(each.words_norm, _LEAST_NORM) for each in others]
    return _overlaps(prompt, words, norms), _overlaps(context, words, norms)


def _earlier(ask: Ask, project: str, own: Head | None, branch: str | None, turn: Moment) -> list[Head]:
    """The sessions to compare, latest first, without those whose turns the asking one has already."""
    found = stored.latest(ask.store, project, LATEST)
    if len(found) == LATEST or not all(head.revision for head in found):
        further = stored.on_branch(ask.store, project, branch, _FOUND_BY_EACH) if branch else []
        for name in [
            *sorted(turn.numbers | references.numbers(turn.prompt)),
            *references.identifiers(turn.prompt),
        ][:_LOOKED_UP]:
            further += stored.saying(ask.store, project, name, _FOUND_BY_EACH)
        profiles.of(ask.store, further)  # first, in case a hook cannot make all that are missing
        found = sorted({*found, *further}, key=lambda head: (-head.last_at, head.number))
    origins = {head.id: head.forked_from for head in found} | {ask.session: own and own.forked_from}
    in_context, waiting = set(), [ask.session, *ask.origins]
    while waiting:
        if (session := waiting.pop()) and session not in in_context:
            in_context.add(session)
            waiting.append(origins.get(session))
    return [head for head in found if moves.whole_id(head.id) not in in_context]


def _overlaps(
    query: Mapping[str, float], others: Sequence[Mapping[str, float]], norms: Sequence[float]
) -> list[dict[str, float]]:
    """For each of the others, what each shared key adds to its cosine with the query. Common keys count less."""
    if not query:
        return [{}] * len(others)
    shared = [query.keys() & each.keys() for each in others]
    spread, padded = Counter(key for keys in shared for key in keys), len(others) + _PADDING
    rare = {key: log(padded / spread.get(key, 1)) / log(padded) for key in query}
    norm = sqrt(1 + sum((weight * rare[key]) ** 2 for key, weight in query.items()))
    scaled = {key: weight * rare[key] ** 2 / norm for key, weight in query.items()}
    return [
        {key: scaled[key] * other[key] / its_norm for key in keys}
        for keys, other, its_norm in zip(shared, others, norms, strict=True)
    ]


def _numbers(
    wanted: set[str], heads: Sequence[Head], others: Sequence[Profile]
) -> tuple[list[dict[str, float]], list[dict[str, float]]]:
    """For each session, the wanted numbers that it was asked about and those that it only mentioned, by rarity."""
    if not wanted:
        return [{}] * len(heads), [{}] * len(heads)
    asked = [
        wanted & {*each.asked, *references.numbers(head.branch or "")}
        for head, each in zip(heads, others, strict=True)
    ]
    mentioned = [wanted.intersection(each.mentioned) - its for each, its in zip(others, asked, strict=True)]
    spread = Counter(number for each in asked + mentioned for number in each)
    return (
        [{number: 1 / sqrt(spread[number]) for number in each} for each in asked],
        [{number: 1 / sqrt(spread[number]) for number in each} for each in mentioned],
    )
