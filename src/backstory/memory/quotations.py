"""Checking a quotation against the user's turns, for whatever saves an entry on a model's word."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from backstory.errors import InvalidInputError
from backstory.model import DAY, Entry, Step
from backstory.store.archive import steps
from backstory.store.database import Store
from backstory.store.memory import suggestions
from backstory.text import times
from backstory.text.quoting import support
from backstory.text.quoting.locating import NOT_TYPED, Located, Missing, letters, locate, own_sentences
from backstory.text.secrets.redact import redact
from backstory.text.terms import typed_length

MAX_QUOTATION_CHARS = 2000

_SHORTEST = 7
_RECENT = DAY
_RECENT_TURNS = 200
# What a program or an agent wrote, under whatever role a log gives it.
_NOT_THE_USERS = ("note", "plan", "summary", "recap", "question")


class Backing(NamedTuple):
    """The turn in which the user said it, or else what is lacking."""

    turn: Step | None
    lack: str = ""


def backing(
    turns: Iterable[Step],
    quotation: str,
    text: str,
    *,
    everywhere: bool = False,
    replaces: Entry | None = None,
    sources: Iterable[Step] = (),
) -> Backing:
    """The first of the turns in which the quotation is the user's own clause, and supports an entry's text.

    `replaces` is the rule that the entry would supersede, and `sources` are other turns that it cites.
    All turns must be of sessions that a person attended.
    """
    besides = " ".join(each for turn in filter(_is_the_users, sources) for each in own_sentences(turn.text))

    def lack(turn: Step, said: Located) -> str | None:
        if replaces and not support.mentions(said, replaces.text):
            return f"the quotation is not about {replaces.id}"
        if replaces and turn.at < replaces.at and turn.id not in replaces.sources:
            return "the user said that before the entry was saved"
        return support.unsupported(said, text, everywhere=everywhere, besides=besides)

    return _first(turns, quotation, lack)


def withdrawal(turns: Iterable[Step], quotation: str, entry: Entry) -> Backing:
    """The first of the turns in which the quotation is the user's own clause, and takes the entry back."""

    def lack(turn: Step, said: Located) -> str | None:
        if turn.at < entry.at or turn.id in entry.sources:
            return "the user said that before the entry was saved"
        return (
            None
            if support.withdraws(said, entry.text, entry.id)
            else f"the quotation does not take {entry.id} back"
        )

    return _first(turns, quotation, lack)


def recent_turns(store: Store, project: str | None) -> list[Step]:
    """The user's turns of the last day in a project's attended sessions, latest first."""
    prompts = suggestions.recent_prompts(store, project, times.now() - _RECENT, _RECENT_TURNS)
    return [turn for prompt in prompts for turn in steps.select(store, "WHERE number = ?", (prompt.step,))]


def _is_the_users(turn: Step) -> bool:
    return turn.role == "user" and not turn.rewound and turn.form not in _NOT_THE_USERS


def _first(turns: Iterable[Step], quotation: str, lack: Callable[[Step, Located], str | None]) -> Backing:
    if len(quotation) > MAX_QUOTATION_CHARS:
        raise InvalidInputError(
            f"A quotation has at most {MAX_QUOTATION_CHARS:,} characters. One sentence will do."
        )
    quotation = redact(quotation)  # as the turn was
    if typed_length(letters(quotation)) < _SHORTEST or (quotation.isascii() and len(quotation.split()) < 2):
        return Backing(None, "it needs a quotation of the user's own words, a sentence or so")
    reasons = []
    for turn in filter(_is_the_users, turns):
        if (said := locate(quotation, turn.text)) == NOT_TYPED:
            continue
        if not (reason := said.reason if isinstance(said, Missing) else lack(turn, said)):
            return Backing(turn)
        reasons.append(reason)
    return Backing(None, reasons[0] if reasons else NOT_TYPED.reason)
