"""The user's decisions and corrections in a session, told by where they stand in the talk."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from backstory.archive.recaps.quotation import Quotation
from backstory.store.archive.outline import Turn
from backstory.text.phrasing import substance
from backstory.text.phrasing.correction import corrects
from backstory.text.terms import typed_length

_TYPED_CHARS = 500
_QUESTION_CHARS = 300
_ASKING = ("?", "？", "؟", "吗", "什么", "如何", "怎么")  # Chinese questions often go without a mark


def latest_first(turns: Sequence[Turn]) -> Iterator[Quotation]:
    """Answers, reasons for refusing, corrections, and statements that follow a question or stop the agent."""
    for before, turn in reversed(list(pairwise(turns))):
        if turn.role != "user":
            continue
        if turn.form == "answer":
            question = before.text[:_QUESTION_CHARS] if before.form == "question" else ""
            yield Quotation(turn.id, substance.cut(turn.text), turn.at, question)
        elif turn.form in (None, "rejection") and _decides(turn, before):
            yield Quotation(turn.id, substance.cut(turn.text), turn.at)


def _decides(turn: Turn, before: Turn) -> bool:
    text = turn.text
    if typed_length(text) > _TYPED_CHARS or substance.is_pasted(text) or text in before.text:
        return False
    if any(sign in text for sign in _ASKING):
        return False
    was_asked = before.role == "assistant" and substance.is_question(before.text)
    if turn.form == "rejection" or was_asked or before.form == "plan" or turn.before == "action":
        return substance.weight(text) >= 1.5
    return corrects(text)
