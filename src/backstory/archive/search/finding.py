"""Finding entries and sessions by their words."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from backstory.archive.search import answers, passages, ranking, references
from backstory.archive.search.answers import Excerpt
from backstory.archive.search.excerpts import Highlighter, Passage, passage, searched_text
from backstory.archive.search.matching import Match, Matcher, Rank
from backstory.archive.search.spelling import repaired
from backstory.model import Entry, Session, Step
from backstory.store.archive import search
from backstory.store.archive.search import Filters, Tokenizer
from backstory.store.archive.search_index import SESSION_SHIFT, kind_of
from backstory.store.database import Store
from backstory.store.memory import entry_search
from backstory.text import query as queries
from backstory.text.query import Term

_EXCERPT_CHARS = 240
_ENTRY_LABEL_CHARS = 60
_SPARE_ENTRIES = 50  # for those that the index finds and their text does not bear out
_TURNS_PER_SESSION = 2


class SearchRequest(NamedTuple):
    """A query with its filters. With neither `project` nor `cwd`, all projects are searched."""

    query: str
    project: str | None = None
    cwd: str | None = None  # a directory whose project is meant
    agent: str | None = None
    since: int | None = None
    until: int | None = None
    file: str | None = None
    rank: Rank = "relevance"
    limit: int = 10
    offset: int = 0
    asker: str | None = None  # the session that is searching: its current prompt is no answer
    shown: tuple[int, ...] = ()  # sessions of earlier pages, by number; then `offset` counts only entries


class FoundSession(NamedTuple):
    session: Session
    score: float
    user_hits: int
    assistant_hits: int
    excerpts: tuple[Excerpt, ...]
    missing: tuple[str, ...]  # the query's terms that it lacks


class FoundEntry(NamedTuple):
    entry: Entry
    excerpt: Passage


class Findings(NamedTuple):
    entries: list[FoundEntry]
    sessions: list[FoundSession]
    more: bool
    partial: bool  # nothing found has all the terms
    repairs: dict[str, str]  # each word that is nowhere, and the one searched in its place
    terms: list[str]
    searched: int  # sessions
    elsewhere: bool  # nothing was found, but sessions that the filters left out may match


class FoundTurn(NamedTuple):
    session: Session
    excerpt: Excerpt
    coverage: float  # the share of the terms that the turn has, weighted by their rarity


def find(
    store: Store,
    text: str,
    filters: Filters,
    *,
    file: str | None = None,
    rank: Rank = "relevance",
    limit: int,
    offset: int = 0,
    asked_at: Step | None = None,
    shown: Collection[int] = (),
) -> Findings:
    query, repairs = repaired(store, references.parse(store, text, filters.project))
    sizes, end = search.sizes(store, filters), offset + limit
    attempts = [] if query.is_sentence else [(query.terms, True)]
    if (loose := queries.loosened(query)) != query.terms or len(loose) > 1 or query.is_sentence:
        attempts.append((loose, False))
    matcher = None
    for terms, every in attempts:
        if not matcher or terms != query.terms:
            matcher = Matcher(store, terms, filters, file=file, asked_at=asked_at)
        matches = matcher.ranked(sizes, rank, every=every, wanted=end + 1)
        entries = [] if file else _entries(store, matcher, filters, every, end + 1, bool(matches))
        if matches or entries:
            break
    assert matcher
    whole = any(all(match.hits) for match in matches) or any(has_all for _, has_all in entries)
    left = [each for each in matches if each.session not in shown] if shown else matches[offset:]
    listed = [entry for entry, _ in entries[offset:end]]
    taken = sum(len(each.excerpt.text) + _ENTRY_LABEL_CHARS for each in listed)
    return Findings(
        listed,
        _described(store, matcher, left[:limit], taken),
        more=len(left) > limit or len(entries) > end,
        partial=bool(matches or entries) and not (every or (whole and query.is_sentence)),
        repairs=repairs,
        terms=[term.text for term in query.terms],
        searched=len(sizes),
        elsewhere=not matches and bool(matcher.candidates(every=False) - sizes.keys()),
    )


def best_turns(
    store: Store,
    text: str,
    project: str | None,
    *,
    limit: int = 3,
    chars: int = _EXCERPT_CHARS,
    skip: int | None = None,
) -> list[FoundTurn]:
    """The turns that best match some words, from the best sessions other than the one numbered `skip`."""
    filters = Filters(project)
    matcher = Matcher(store, queries.loosened(queries.parse(text[: queries.MAX_QUERY_CHARS])), filters)
    sizes = {
        n: size for n, size in search.sizes(store, filters).items() if n != skip and not size.is_subagent
    }
    scores: dict[int, tuple[float, float]] = {}
    for match in matcher.ranked(sizes, "relevance", every=False, wanted=limit)[:limit]:
        found = {
            n: s for n, s in matcher.ranker.steps(match.hits).items() if kind_of(n) in ("user", "assistant")
        }
        for posting in sorted(found, key=lambda each: -found[each])[:_TURNS_PER_SESSION]:
            scores[posting] = found[posting] * match.score, matcher.ranker.coverage(match.hits, posting)
    best = sorted(scores, key=lambda each: -scores[each][0])[:limit]
    steps, sessions = (
        search.steps_of(store, best),
        search.sessions_of(store, [n >> SESSION_SHIFT for n in best]),
    )
    highlighter = Highlighter(Tokenizer(store), matcher.terms)
    return [
        FoundTurn(
            sessions[steps[n].session],
            _excerpt(highlighter, steps[n], n in matcher.respelt, chars),
            scores[n][1],
        )
        for n in best
        if n in steps
    ]


def _entries(
    store: Store, matcher: Matcher, filters: Filters, every: bool, wanted: int, has_rivals: bool
) -> list[tuple[FoundEntry, bool]]:
    """Each with whether it has all the terms.

    Entries are listed above sessions. So where it `has_rivals` among those, a partial match needs half the weight
    of the terms, not counting the terms that neither it nor any session has.
    """
    terms: Sequence[Term] = matcher.terms
    candidates = entry_search.entries_with(store, terms, filters, every=every, limit=wanted + _SPARE_ENTRIES)
    if not candidates:
        return []
    highlighter = Highlighter(Tokenizer(store), terms)
    needed = {index for index, term in enumerate(terms) if every or term.required}
    weight, said = matcher.ranker.weight, matcher.ranker.said if has_rivals else set()
    found: list[tuple[FoundEntry, bool]] = []
    for entry in candidates:
        marks = highlighter.marks("\n".join([entry.text, *entry.cues]))
        has = {mark.term for mark in marks}
        if has and needed <= has and weight(has) >= weight(said - has):
            in_text = [mark for mark in marks if mark.end <= len(entry.text)]
            shown = passage(entry.text, in_text, _EXCERPT_CHARS if found else ranking.PASSAGE_CHARS)
            found.append((FoundEntry(entry, shown), len(has) == len(terms)))
            if len(found) == wanted:
                break
    return found


def _described(store: Store, matcher: Matcher, matches: Sequence[Match], taken: int) -> list[FoundSession]:
    shown = answers.excerpts(matcher.ranker, passages.read(store, matcher, matches), len(matches), taken)
    sessions = search.sessions_of(store, [match.session for match in matches])
    return [
        FoundSession(
            sessions[match.session],
            match.score,
            *ranking.turn_hits(match.hits),
            tuple(shown.get(match.session, ())),
            tuple(term.text for term, found in zip(matcher.terms, match.hits, strict=True) if not found),
        )
        for match in matches
        if match.session in sessions  # unless it was purged just now
    ]


def _excerpt(highlighter: Highlighter, step: Step, is_respelt: bool, chars: int) -> Excerpt:
    text = searched_text(step)
    return Excerpt(step, *passage(text, highlighter.marks(text, stems=is_respelt), chars))
