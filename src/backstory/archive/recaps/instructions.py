"""All that the user asked of a session, in order."""

from collections.abc import Iterator

from backstory.archive.recaps import questions
from backstory.archive.recaps.quotation import Quotation
from backstory.store.archive import outline
from backstory.store.archive.outline import Turn
from backstory.store.database import Store
from backstory.text.phrasing import goal, request, substance
from backstory.text.terms import typed_length

_MOST_TURNS = 300
_ANSWER_CHARS = 60


def turns(store: Store, session: int) -> list[Turn]:
    """A session's turns in order. The middle of a very long session is left out."""
    ends = [
        *outline.first_turns(store, session, goal.TURNS_READ),
        *outline.last_turns(store, session, _MOST_TURNS),
    ]
    return list({turn.id: turn for turn in ends}.values())


def among(talk: list[Turn]) -> Iterator[Quotation]:
    """The user's requests, answers and refusals. A short answer comes with its question, and a bare "yes" only so."""
    reply = None
    for turn in talk:
        if turn.role == "assistant":
            reply = reply if turn.form == "recap" else turn
            continue
        if turn.form in ("answer", "rejection") or goal.is_request(turn):
            words = request.words(turn.text)
            stands_alone = turn.form != "answer" and substance.names_a_task(words) and _is_long(words)
            asked = "" if stands_alone or not reply else _question(reply)
            if asked or len(words.split()) > 1 or not words.isascii() or substance.names_a_task(words):
                option = questions.picked(reply.text, words) if reply and asked else ""
                yield Quotation(turn.id, option or words, turn.at, asked)
        reply = None


def _is_long(words: str) -> bool:
    return typed_length(words) > _ANSWER_CHARS or substance.asks(words)


def _question(reply: Turn) -> str:
    return reply.text if reply.form == "question" else questions.asked(reply.text)
