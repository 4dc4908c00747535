"""Which sessions have a query's terms, and in which steps."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Literal, NamedTuple

from backstory.archive.search import ranking
from backstory.archive.search.excerpts import searched_text
from backstory.archive.search.ranking import Hits, Ranker
from backstory.model import Step
from backstory.store.archive import search, sessions
from backstory.store.archive.search import Filters, Size
from backstory.store.archive.search_index import (
    POSITION_BITS,
    SESSION_SHIFT,
    TAG_BITS,
    kind_of,
    title_posting,
)
from backstory.store.database import Store
from backstory.text.query import Term, file_term
from backstory.text.rarity import rarity
from backstory.text.terms import terms as terms_of
from backstory.text.writing.occurrences import occurrences

Rank = Literal["relevance", "density"]

# This many of the sessions that look best are scored in full, and as many again for later pages.
_POOL = 60


class Match(NamedTuple):
    session: int
    score: float
    hits: Hits


class Matcher:
    """One query's postings. What the index cannot tell is checked in the text, for as few sessions as possible."""

    def __init__(
        self,
        store: Store,
        terms: Sequence[Term],
        filters: Filters,
        *,
        file: str | None = None,
        asked_at: Step | None = None,
        session: int | None = None,
    ) -> None:
        """`asked_at` is the prompt that led to the search: it and what follows it are no answer."""
        self._store, self._filters, self._file, self._asked_at = store, filters, file, asked_at
        self.terms = [*terms, *([file_term(file)] if file else [])]
        self.has_words = bool(terms)  # and not only a file
        found = [search.postings_and_respelt(store, term, session) for term in self.terms]
        self.postings = [postings for postings, _ in found]
        # Making a commit, or being on a branch, counts as having it in the title.
        self._made = [
            {title_posting(each, len(term.text)) for each in term.sessions if not session}
            for term in self.terms
        ]
        for index, made in enumerate(self._made):
            if made:
                self.postings[index] = sorted([*self.postings[index], *made])
        self.respelt = {posting for _, respelt in found for posting in respelt}
        if file:
            self.postings[-1] = [each for each in self.postings[-1] if kind_of(each) == "action"]
        self.ranker = Ranker(self.postings, search.totals(store), list(map(_unusual, self.terms)))

    def ranked(self, sizes: Mapping[int, Size], rank: Rank, *, every: bool, wanted: int) -> list[Match]:
        """At least the best `wanted` of these sessions, if so many have every term or, without `every`, any."""
        candidates = self.candidates(every=every) & sizes.keys()
        if self._file and len(self.terms) == 1:
            latest = sorted(candidates, key=lambda each: -sizes[each].last_at)
            return [
                Match(each, 1.0, hits) for each, hits in islice(self._checked(latest, sizes, every), wanted)
            ]
        if rank == "density":
            found = dict(self._checked(list(candidates), sizes, every))
            return _in_order(found, {n: ranking.density(hits, sizes[n]) for n, hits in found.items()}, sizes)
        checked = self._checked(self.ranker.shortlist(candidates, sizes), sizes, every)
        matches: list[Match] = []
        # Each pool is sorted by itself, so that the first pages are the same however many are wanted.
        while len(matches) < wanted and (found := dict(islice(checked, _POOL))):
            scores = ranking.fused(
                {n: self.ranker.evidence(hits, sizes[n]) for n, hits in found.items()}, sizes
            )
            ceiling = matches[-1].score if matches else 1
            matches += _in_order(found, {n: ceiling * score for n, score in scores.items()}, sizes)
        return matches

    def candidates(self, *, every: bool) -> set[int]:
        """Sessions of any project that may match."""
        counts = self.ranker.counts
        needed = [set(each) for term, each in zip(self.terms, counts, strict=True) if every or term.required]
        return set.intersection(*needed) if needed else set().union(*counts)

    def _checked(
        self, order: Sequence[int], sizes: Mapping[int, Size], every: bool
    ) -> Iterator[tuple[int, Hits]]:
        for session in order:
            hits = self.hits(session, straddles=sizes[session].straddles)
            needed = (found for term, found in zip(self.terms, hits, strict=True) if every or term.required)
            if all(needed) and any(hits[:-1] if self._file and len(hits) > 1 else hits):
                yield session, hits

    def hits(self, session: int, *, straddles: bool = False) -> Hits:
        hits = [ranking.within(found, session) for found in self.postings]
        if self._asked_at and self._asked_at.session == session:
            end = ((session << POSITION_BITS) + self._asked_at.position) << TAG_BITS
            hits = [[each for each in found if each < end and kind_of(each) != "title"] for found in hits]
        return [
            self._confirmed(index, found, straddles) if found else found for index, found in enumerate(hits)
        ]

    def allows(self, step: Step) -> bool:
        """Whether a step lies in the times asked for, and before the prompt that led to the search."""
        asked, until = self._asked_at, self._filters.until
        if asked and asked.session == step.session and step.position >= asked.position:
            return False
        return (self._filters.since or 0) <= step.at and (until is None or step.at <= until)

    def _confirmed(self, index: int, found: Sequence[int], straddles: bool) -> Sequence[int]:
        pattern, is_file = self.terms[index].pattern, self._file and index == len(self.terms) - 1
        if not (pattern or is_file or straddles):
            return found
        steps = {n: step for n, step in search.steps_of(self._store, found).items() if self.allows(step)}
        texts = {posting: searched_text(step) for posting, step in steps.items()}
        if is_file or kind_of(found[0]) == "title":
            session = sessions.numbered(self._store, found[0] >> SESSION_SHIFT)
            if is_file:
                names = re.compile(_naming(self.terms[index].text, session.cwd))
                return [each for each in found if each in steps and names.search(_paths_in(steps[each]))]
            texts[found[0]] = session.title
        made = self._made[index]
        return [
            n
            for n in found
            if n in made or (n in texts and (not pattern or any(occurrences(pattern, texts[n]))))
        ]


def _unusual(term: Term) -> float:
    """From 0, for an everyday word, to 1, for a name that general language lacks."""
    return max(map(rarity, terms_of(term.text)), default=0.5)


def _in_order(
    found: Mapping[int, Hits], scores: Mapping[int, float], sizes: Mapping[int, Size]
) -> list[Match]:
    best = sorted(found, key=lambda each: (-scores[each], -sizes[each].last_at, -each))
    return [Match(each, scores[each], found[each]) for each in best]


def _paths_in(action: Step) -> str:
    return "\n".join([*action.paths, action.text]).replace("\\", "/")


def _naming(path: str, cwd: str | None) -> str:
    """A pattern for a path, or for a file below it: a relative one may be the end of any path."""
    end = r"(?![\w-]|\.\w)"
    spellings = [rf"(?<![\w.-]){re.escape(path)}{end}"]
    folder = (cwd or "").replace("\\", "/").rstrip("/") + "/"
    # Some agents log paths from the session's directory, which may hold the start of the path.
    parts = path.split("/")
    for cut in range(1, len(parts)):
        head = "/".join(parts[:cut]) + "/"
        if cwd and (folder == head or (not posixpath.isabs(head) and folder.endswith("/" + head))):
            spellings.append(rf"(?<![\w./-])(?:\./)?{re.escape('/'.join(parts[cut:]))}{end}")
    return "|".join(spellings)
