"""All that the user asked of a session, in order."""

from collections.abc import Iterator

from backstory.archive.recaps.quotation import Quotation
from backstory.store.archive import outline
from backstory.store.archive.outline import Turn
from backstory.store.database import Store
from backstory.text.phrasing import goal, request, substance

_MOST_TURNS = 300


def turns(store: Store, session: int) -> list[Turn]:
    """A session's turns in order. The middle of a very long session is left out."""
    ends = [
        *outline.first_turns(store, session, goal.TURNS_READ),
        *outline.last_turns(store, session, _MOST_TURNS),
    ]
    return list({turn.id: turn for turn in ends}.values())


def among(talk: list[Turn]) -> Iterator[Quotation]:
    """The user's requests, answers and refusals. A "yes" comes with the question it answers, or not at all."""
    asked = ""
    for turn in talk:
        if turn.role == "assistant":
            asked = asked if turn.form == "recap" else _question(turn)
            continue
        if turn.form in ("answer", "rejection") or goal.is_request(turn):
            words = request.words(turn.text)
            stands_alone = turn.form != "answer" and substance.names_a_task(words)
            if stands_alone or asked or len(words.split()) > 1 or not words.isascii():
                yield Quotation(turn.id, words, turn.at, "" if stands_alone else asked)
        asked = ""


def _question(turn: Turn) -> str:
    if turn.form == "question":
        return turn.text
    return substance.closing_question(turn.text)
