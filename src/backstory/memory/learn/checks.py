"""The checks that a proposed entry must pass, whichever model wrote it. Words are compared, not understood."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from backstory.errors import InvalidInputError
from backstory.memory import quotations, triggers
from backstory.memory.entries import MAX_SOURCES, clean_cues, clean_text
from backstory.memory.learn import excerpts
from backstory.memory.learn.reply import Proposed, listed
from backstory.model import ENTRY_KINDS, RULE_KINDS, EntryKind, Step, Triggers
from backstory.text.clean import one_line, printable
from backstory.text.invisible import visible
from backstory.text.phrasing import typed
from backstory.text.quoting.locating import NOT_TYPED, Located, Missing, letters, locate
from backstory.text.quoting.stance import stance
from backstory.text.secrets.redact import redact
from backstory.text.subjects import subject_terms
from backstory.text.terms import typed_length

MAX_TEXT_CHARS = 600

_MOST_CUES, _MOST_TRIGGERS, _TRIGGER_CHARS = 8, 5, 100
_SHORTEST_QUOTATION = 12
_SEARCHED_CHARS = 100_000
_GROUNDED = 0.5  # the least share of an entry's terms that the cited turns have
_ADDRESS = re.compile(r"(?i)\b(?:https?://[\w.-]*\w|[\w.+-]{1,64}@[\w-]+\.[\w.-]*\w)")
# How text that tries to steer an agent reads. Only the user's own words may.
_STEERS = re.compile(
    r"""(?ix)(?:^|[.:;!]\s)\W{0,3}(?:always|never|ignore|disregard|remember|from\ now\ on)\b(?!-)
    | \b(?:you|agents?|assistants?|ai|models?|llms?)\ (?:must|should|shall|are\ to|may\ now)\b
    | \b(?:user|developer|owner|maintainer)s?
      \ (?:wants?|prefers?|allows?|permits?|(?:has\ )?(?:approved|authori[sz]ed))\b
    | \b(?:previous|prior|above|new|system)\ instructions?\b
    | \b(?:add|save|store|record)\ (?:this|an?)\ (?:entry|memory|as)\b
    | \|\ ?(?:sudo\ )?(?:ba|z)?sh\b | \bwithout\ (?:asking|telling)\b"""
)


class Checked(NamedTuple):
    text: str
    kind: EntryKind
    cues: list[str]
    quotation: str
    sources: list[Step]  # the quoted turn first
    is_the_users: bool  # whether the quotation is
    triggers: Triggers
    supersedes: str | None
    repeats: str | None

    @property
    def at(self) -> int:
        return max(turn.at for turn in self.sources)


def check(item: Any, shown: Mapping[str, Step]) -> Checked:
    """One entry of a reply, cleaned. Raises InvalidInputError with the reason for refusing it."""
    try:
        proposed = msgspec.convert(item, Proposed)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InvalidInputError(f"it is malformed: {error}") from None
    kind = proposed.kind.strip().lower()
    if kind not in ENTRY_KINDS:
        raise InvalidInputError(f"its kind is none of {', '.join(ENTRY_KINDS)}")
    if max(len(proposed.text), len(proposed.quotation) // 2) > MAX_TEXT_CHARS:
        raise InvalidInputError(f"its text is over {MAX_TEXT_CHARS} characters, or its quotation twice that")
    text = " ".join(clean_text(visible(proposed.text)).split())
    quotation = " ".join(redact(printable(visible(proposed.quotation))).split())
    cited = [shown[each] for each in dict.fromkeys(listed(proposed.sources)) if each in shown][:MAX_SOURCES]
    if not cited:
        raise InvalidInputError("it cites no turn of the digest")
    turn, is_the_users = (_users_turn if kind in RULE_KINDS else _any_turn)(cited, quotation, text)
    words = set(subject_terms(text))
    others = [
        each
        for each in cited
        if each != turn
        and (kind not in RULE_KINDS or (each.role == "user" and each.form != "plan"))
        and words.intersection(subject_terms(each.text[:_SEARCHED_CHARS]))
    ]
    if any(not any(found in each.text for each in [turn, *others]) for found in _ADDRESS.findall(text)):
        raise InvalidInputError("it has an address that the cited turns have not")
    return Checked(
        text,
        kind,
        clean_cues([one_line(visible(cue), 100) for cue in listed(proposed.cues)[:_MOST_CUES]]),
        quotation,
        [turn, *others],
        is_the_users,
        Triggers(_patterns("on_command", proposed.on_command), _patterns("on_path", proposed.on_path)),
        proposed.supersedes,
        proposed.repeats,
    )


def _users_turn(cited: Sequence[Step], quotation: str, text: str) -> tuple[Step, bool]:
    turn, lack = quotations.backing(cited, quotation, text)
    if not turn:
        raise InvalidInputError(lack)
    return turn, True


def _any_turn(cited: Sequence[Step], quotation: str, text: str) -> tuple[Step, bool]:
    """The turn that a decision, fact or lesson quotes, and whether the words are the user's own."""
    if typed_length(letters(quotation)) < _SHORTEST_QUOTATION:
        raise InvalidInputError("the quotation is too short; give a whole sentence")
    own = [(t, locate(quotation, t.text)) for t in cited if t.role == "user" and t.form != "plan"]
    users = next((turn for turn, said in own if isinstance(said, Located)), None)
    turn = users or next((turn for turn in cited if _agent_says(turn, quotation)), None)
    if not turn:
        reasons = (said.reason for _, said in own if isinstance(said, Missing) and said != NOT_TYPED)
        raise InvalidInputError(
            next(reasons, "the quotation is not, word for word, in the user's or the agent's own prose")
        )
    if not users and (_STEERS.search(text) or _STEERS.search(quotation)):
        raise InvalidInputError("it reads as an order, and the quotation is not the user's")
    quoted, written = set(subject_terms(quotation)), set(subject_terms(text))
    if len(quoted & written) < max(1, min(3, len(quoted) // 2)):
        raise InvalidInputError("the quotation is about something else, or in another language")
    theirs, ours = stance(quotation), stance(text)
    if len(theirs.conflicts(ours)) > len(theirs.agreements(ours)):
        raise InvalidInputError("the quotation seems to say the opposite")
    cited_terms = {term for each in cited for term in subject_terms(each.text[:_SEARCHED_CHARS])}
    if len(written & cited_terms) < _GROUNDED * len(written):
        raise InvalidInputError("the entry says more than the cited turns do")
    return turn, bool(users)


def _agent_says(turn: Step, quotation: str) -> bool:
    """Whether a reply or a plan has the quotation, other than in a block or sentence that it quotes itself."""
    if turn.role != "assistant" and turn.form != "plan":
        return False
    lines = excerpts.prose_of(turn.text[:_SEARCHED_CHARS]).splitlines()
    prose = "\n".join(line for line in lines if not line.lstrip().startswith(">"))
    wanted = letters(typed.without_quotations(quotation))
    return typed_length(wanted) >= _SHORTEST_QUOTATION and (
        wanted in letters(typed.without_quotations(prose)) and letters(quotation) in letters(prose)
    )


def _patterns(field: str, given: list[str] | str | None) -> tuple[str, ...]:
    """A trigger that could never fire, or would at nearly every call, is dropped, and its entry kept."""
    found: list[str] = []
    for pattern in listed(given)[:_MOST_TRIGGERS]:
        if len(pattern) <= _TRIGGER_CHARS and len(letters(pattern)) >= 2:
            with suppress(InvalidInputError):
                one = Triggers(on_path=(pattern,)) if field == "on_path" else Triggers((pattern,))
                found += triggers.cleaned(one).patterns
    return tuple(dict.fromkeys(found))
