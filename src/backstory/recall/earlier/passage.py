"""Finding the passage of an earlier session that best matches what is being asked."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from heapq import nlargest

from backstory.archive.recaps.quotation import Quotation
from backstory.model import Step
from backstory.store.archive import steps
from backstory.store.database import Store
from backstory.text.phrasing.substance import is_pasted, is_question
from backstory.text.rarity import rarity
from backstory.text.terms import terms

_TURNS_READ, _TURNS_SPLIT, _TURN_CHARS = 400, 8, 6000
_LEAST_CHARS, _NARRATION_CHARS = 60, 400
# A later passage wins over one that matches this much better, since decisions change.
_NEARLY = 0.75
# A passage must have this share of the weight of the few terms that matter most.
_LEAST_SHARE, _TELLING_TERMS = 0.45, 4
# A later turn takes a passage up when it repeats this share of its rare terms.
_RARE, _TAKEN_UP = 0.3, 0.25


def best(
    store: Store, session: int, wanted: Mapping[str, float], chars: int, quoted: Collection[str]
) -> Quotation | None:
    """The latest of the passages that have the most of the `wanted` terms, in a turn that is not `quoted` yet."""
    turns = [turn for turn in _worth_quoting(store, session) if turn.id not in quoted]
    # Most terms begin their words, so a plain look for them picks the few turns that are worth splitting.
    turns.sort(key=lambda turn: -_rough(turn.text[:_TURN_CHARS].lower(), wanted))
    found = [
        (_weight(turn, text, wanted), turn, text)
        for turn in turns[:_TURNS_SPLIT]
        for text in _passages(turn, chars)
    ]
    most = max((weight for weight, _, _ in found), default=0)
    if not most or most < _LEAST_SHARE * sum(nlargest(_TELLING_TERMS, wanted.values())):
        return None
    good = (each for each in found if each[0] >= _NEARLY * most)
    _, turn, text = max(good, key=lambda each: (each[1].position, each[0]))
    turn, text = _later_word(turns, turn, text, wanted) or (turn, text)
    return Quotation(turn.id, text, turn.at, _question(store, turn))


def _later_word(
    turns: Sequence[Step], chosen: Step, text: str, wanted: Mapping[str, float]
) -> tuple[Step, str] | None:
    """The user's last short statement after a passage that takes up its subject, as a change of mind does."""
    subject = {term for term in terms(text) if rarity(term) >= _RARE}
    asked = {term: 1.0 for term in subject if term in wanted}
    for turn in sorted(turns, key=lambda turn: -turn.position):
        if turn.position <= chosen.position:
            break
        is_short = turn.role == "user" and len(turn.text) <= _NARRATION_CHARS
        if (
            is_short
            and _rough(turn.text.lower(), asked)
            and not is_question(turn.text)
            and not is_pasted(turn.text)
        ):
            again = subject.intersection(terms(turn.text))
            if len(again) >= max(2, len(subject) * _TAKEN_UP):
                return turn, turn.text
    return None


def _worth_quoting(store: Store, session: int) -> Iterator[Step]:
    """The user's turns, and the replies that conclude something: long ones, and those that the user read next."""
    following = None
    for turn in steps.turns_before(store, session, None, _TURNS_READ):
        is_last = not following or following.role == "user"
        concludes = turn.role == "assistant" and (is_last or len(turn.text) >= _NARRATION_CHARS)
        if (concludes or turn.role == "user") and turn.form not in ("question", "summary", "shell"):
            yield turn
        following = turn


def _rough(text: str, wanted: Mapping[str, float]) -> float:
    return sum(weight for term, weight in wanted.items() if term.removesuffix("i") in text)


def _weight(turn: Step, text: str, wanted: Mapping[str, float]) -> float:
    weight = sum(wanted.get(term, 0) for term in set(terms(text)))
    # A question, an announcement or a pasted log has the words, and none of the answer.
    if (
        text.endswith(("?", ":", "？", "："))
        or _is_pasted(text)
        or (len(text) < _LEAST_CHARS and turn.role != "user")
    ):
        return weight / 2
    return weight * 1.25 if turn.role == "user" else weight


def _is_pasted(text: str) -> bool:
    return is_pasted(text) or sum(map(str.isdigit, text)) > len(text) // 8


def _passages(turn: Step, chars: int) -> Iterator[str]:
    """Runs of whole sentences or lines that fit `chars`, without code blocks and tables."""
    prose = re.sub(r"(?s:```.*?(?:```|\Z))|(?m:^\s*\|.*$)", "\n\n", turn.text[:_TURN_CHARS])
    # A heading or a line that ends in a colon belongs to what follows it.
    for paragraph in re.split(r"\n\s*\n", re.sub(r"(?m)(^#+ .*|:\**)\n\s*\n", r"\1\n", prose)):
        run = ""
        for sentence in re.split(r"(?<=[.!?] )|(?<=[。！？\n])", paragraph):
            if len(run) >= _LEAST_CHARS and len(run) + len(sentence) > chars:
                yield run.strip()
                run = ""
            run += sentence
        if run.strip():
            yield run.strip()[: 2 * chars]


def _question(store: Store, turn: Step) -> str:
    before = steps.turns_before(store, turn.session, turn.position, 1) if turn.form == "answer" else []
    return next((each.text for each in before if each.form == "question"), "")
