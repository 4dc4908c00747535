"""Matching a prompt to entries: candidates, their scores, and the gates that stop them."""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, NamedTuple

from backstory.memory import feedback
from backstory.model import Entry, Scope
from backstory.recall.match import calibration, candidates, features, gates, opposition, query
from backstory.settings import Settings
from backstory.store.database import Store
from backstory.store.memory import entries, vocabulary
from backstory.text.phrasing.slight import slightness
from backstory.text.terms import terms

if TYPE_CHECKING:
    from backstory.recall.match.meaning import Meaning

# Meaning alone needs this score, however low the floor is set.
_STRONG = 0.6
_CUE_COVERED = 0.2


class Candidate(NamedTuple):
    entry: Entry
    score: float
    words: tuple[str, ...]  # shared with the prompt, the most telling first
    stopped_by: str | None  # the gate, in plain words; None for an entry to hand over
    marks: str = ""  # what the match rests on, for the ledger


def match(
    store: Store,
    prompt: str,
    here: Scope,
    agent: str | None,
    settings: Settings,
    held: Collection[str],
    meaning: "Meaning | None" = None,
) -> list[Candidate]:
    """The scored entries for a prompt, best first, including those that a gate stopped.

    `held` are the ids already in the session's context.
    """
    asked, found = evidence(store, prompt, here, agent, settings, meaning)
    model_key = meaning.model.calibration if meaning else None
    scores = {each.number: calibration.score(each.features, model_key) for each in found}
    found.sort(key=lambda each: (-scores[each.number], -each.number))
    best = found[: settings.depth.candidates]
    numbered = entries.numbered(store, [each.number for each in best])
    ranked, is_slight = [], bool(slightness(prompt))
    for each in (each for each in best if each.number in numbered):
        entry, score = numbered[each.number], scores[each.number]
        shared = _in_its_terms(entry, each.shared, asked)
        if not shared and score >= _STRONG and may_lack_words(each.features):
            shared = gates.MEANING_ALONE
        too_little = is_slight and not suits_a_slight_prompt(each)
        ranked.append(gates.Scored(entry, score, shared, gates.SAYS_TOO_LITTLE if too_little else None))
    ranked = opposition.marked(ranked, asked.ends, here, settings.prompt_min_score)
    dismissed = feedback.against(store, [each.entry for each in ranked], here.project)
    stops = gates.stops(ranked, here, settings, held, dismissed)
    return [
        Candidate(
            entry,
            score,
            _as_typed(asked, shared),
            gate,
            "" if gate else feedback.marks(entry.id, shared),
        )
        for (entry, score, shared, _), gate in zip(ranked, stops, strict=True)
    ]


def evidence(
    store: Store, prompt: str, here: Scope, agent: str | None, settings: Settings, meaning: "Meaning | None"
) -> tuple[query.PromptTerms, list[features.Evidence]]:
    within = vocabulary.reach(store, here.project, agent, foreign=settings.prompt_foreign)
    slight = slightness(prompt)
    asked = query.read(store, slight.words if slight else prompt, within, settings.depth.prompt_chars)
    is_worth_it = asked.entries and (asked.spread or not slight)  # "yes" is not embedded
    found = candidates.find(store, asked, within, settings.depth.candidates, meaning) if is_worth_it else []
    return asked, features.weigh(asked, found, meaning.model if meaning else None)


def may_lack_words(evidence: Mapping[str, float]) -> bool:
    """Whether meaning alone can carry a match. It takes the multilingual model: the English one errs too often."""
    return "other_language" in evidence


def suits_a_slight_prompt(found: features.Evidence) -> bool:
    """One shared word is enough only for a rule, or where it is an identifier or much of a cue."""
    its = found.features
    is_named = its["prompt_covered_by_rule"] > 0 or its["shared_identifier"] > 0
    return is_named or len(found.shared) > 1 or its["cue_covered"] >= _CUE_COVERED


def _in_its_terms(entry: Entry, shared: dict[str, float], asked: query.PromptTerms) -> dict[str, float]:
    """The shared words under the entry's own terms, so that feedback holds for every form of them."""
    if shared.keys().isdisjoint(asked.forms.values()):
        return shared
    own = sorted(terms(" ".join([entry.text, *entry.cues])))
    its = {asked.forms.get(term, term): term for term in own}
    return {its.get(term, term): weight for term, weight in shared.items()}


def _as_typed(asked: query.PromptTerms, shared: Mapping[str, float]) -> tuple[str, ...]:
    heaviest = sorted(filter(None, shared), key=lambda term: (-shared[term], term))
    return tuple(dict.fromkeys(asked.spelling[asked.forms.get(term, term)] for term in heaviest))
