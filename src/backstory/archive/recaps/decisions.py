"""The user's decisions and corrections in a session, told by where they stand in the talk and what came of them.

One that may have been taken back is left out, since a wrong decision misleads more than a missing one.
"""

import re
from collections.abc import Iterator, Sequence

from backstory.archive.recaps import questions
from backstory.archive.recaps.quotation import Quotation, quote
from backstory.store.archive.outline import Turn
from backstory.text.phrasing import request, substance
from backstory.text.phrasing.correction import corrects
from backstory.text.terms import typed_length

_TYPED_CHARS = 500
_QUESTION_CHARS, _ANSWER_CHARS = 300, 60
_TELLING = 1.5
_SOON = 3  # the user's turns
# The grammar of choosing: a wish, a prohibition, or one thing set against another.
_CHOOSES = (
    r"(?i)\b(?:(?:i|we)(?:'d| would)? (?:\w+ )?(?:want|like|prefer|rather|will)|(?:i|we)'d|should(?:n'?t)?|"
    r"instead|rather than|(?<!i )don'?t|do not|never(?! mind)|(?:,|and|but|let'?s) not)\b"
    r"|不要|不需要|我要|改成|改为|而不是|只有|仅"
)
_PROPOSES = r"(?i)^(?:\w+\W+){0,2}let'?s\b"  # further on, it is mostly the next errand
_DOUBTS = r"(?i)\b(?:maybe|perhaps|i guess|might|could)\b|也许|或许|(?<!尽)可能"
_RETRACTS = (
    r"(?i)^\W*(?:\w+\W+)?(?:actually|wait)\b|\b(?:(?:go|roll) back|revert|undo|never ?mind|scratch that|"
    r"second thoughts?|changed? my mind)\b|算了|撤销|改回"
)


def latest_first(turns: Sequence[Turn], edits: Sequence[int]) -> Iterator[Quotation]:
    """Answers, reasons for refusing, corrections, and choices that the agent acted on, if they still stand."""
    for place in range(len(turns) - 1, 0, -1):
        before, turn = turns[place - 1], turns[place]
        if (
            turn.role != "user"
            or turn.form not in (None, "rejection", "answer")
            or not _is_statement(turn.text)
        ):
            continue
        question = before.text[:_QUESTION_CHARS] if (before.form, turn.form) == ("question", "answer") else ""
        if turn.form == "answer":
            decides = not _is_aside(question, turn, turns)
        else:
            decides = turn.text not in before.text and _decides(
                turn, before, _was_acted_on(turns[place:], edits)
            )
        if decides and not _was_revisited(question, turns[place:]):
            yield quote(turn, substance.cut(turn.text), question)


def _is_statement(text: str) -> bool:
    return typed_length(text) <= _TYPED_CHARS and not substance.asks(text) and request.is_all_typed(text)


def _has(pattern: str, text: str) -> bool:
    return bool(re.search(pattern, text[:_TYPED_CHARS].replace("’", "'")))


def _is_aside(question: str, answer: Turn, turns: Sequence[Turn]) -> bool:
    """Whether a yes or no is to something that the user hardly spoke of, such as a tool's offer to update itself."""
    if not substance.is_question(question) or questions.is_open(question) or _has(_CHOOSES, answer.text):
        return False
    subject = {term for term in substance.rare_terms(question) if term.isalpha()}
    typed = (each.text for each in turns if each.role == "user" and each.form in (None, "rejection"))
    spoken = {term for text in typed if substance.names_a_task(text) for term in substance.rare_terms(text)}
    return len(subject & spoken) * 2 <= len(subject)


def _was_acted_on(turns: Sequence[Turn], edits: Sequence[int]) -> bool:
    """Whether edits or a plan followed the first of these turns, before the user's next request."""
    for turn in turns[1:]:
        if turn.form == "plan":
            return True
        if turn.role == "assistant" and not turn.form:
            return any(turns[0].position < position < turn.position for position in edits)
    return any(position > turns[0].position for position in edits)


def _decides(turn: Turn, before: Turn, was_acted_on: bool) -> bool:
    if corrects(turn.text):
        return True
    if _has(_DOUBTS, turn.text.partition(" but ")[0]):
        return False
    chooses, proposes = _has(_CHOOSES, turn.text), _has(_PROPOSES, turn.text)
    if substance.weight(turn.text) < (1 if chooses else _TELLING):
        return False
    if turn.form == "rejection" or before.form == "plan":
        return chooses or proposes or (was_acted_on and before.form == "plan")
    if before.role == "assistant" and substance.is_question(before.text):
        return chooses or proposes or _answers(turn, before)
    return (chooses or proposes) and (
        was_acted_on or (chooses and turn.before == "action")
    )  # it stopped the agent


def _answers(turn: Turn, reply: Turn) -> bool:
    """Whether a turn is a short answer to a question that leaves several ways open."""
    return typed_length(turn.text) <= _ANSWER_CHARS and questions.is_open(
        substance.closing_question(reply.text)
    )


def _was_revisited(question: str, turns: Sequence[Turn]) -> bool:
    """Whether the user soon took something back, or later chose or wondered again about the first turn's subject."""
    subject = substance.rare_terms(turns[0].text) | substance.rare_terms(question)
    later = [each for each in turns[1:] if each.role == "user" and each.form in (None, "rejection")]
    if any(_has(_RETRACTS, each.text) for each in later[:_SOON]):
        return True
    return any(
        len(subject & substance.rare_terms(each.text)) >= min(2, max(1, len(subject) - 1))
        for each in later
        if any(_has(pattern, each.text) for pattern in (_CHOOSES, _PROPOSES, _DOUBTS, _RETRACTS))
    )
