"""Where a session ended, read from its last turns: the last reply, what was left, and the last subject."""

import re
from collections.abc import Sequence
from itertools import pairwise

from backstory.archive.recaps.quotation import Quotation, quote
from backstory.model import Step
from backstory.store.archive.outline import Turn
from backstory.text.phrasing import request, substance
from backstory.text.phrasing.goal import is_request

_SUBJECT = 2.4
_LAST_PARAGRAPHS = 3
# Layout cannot tell a list of what was done from one of what remains. An unticked box can, or these words.
_REMAINS = (
    r"(?i)[#*\s]*(?:- \[ \]|(?:\w+\W+){0,2}(?:next|remaining|todo|still open)\b|.{0,4}(?:下一步|待办|剩余))"
)
# A question, and the numbered answers to choose from.
_CHOICES = r"(?m)^.*[?？]\**(?:\n+\d\. .*){2,}(?:\n+.{0,40}[?？])?\Z"


def plan(turn: Turn) -> Quotation:
    return quote(turn, substance.cut(turn.text.strip()), "plan")


def remark(last: Sequence[Step], about: str = "") -> Quotation | None:
    """The last thing of any substance that the agent said, be it between two actions."""
    remarks = (each for each in reversed(last) if each.role == "assistant" and not each.form)
    said = (each for each in remarks if substance.names_a_task(each.text))
    return next((quote(each, substance.statement(each.text), about) for each in said), None)


def since(turns: Sequence[Turn], outcome: Quotation | None, left: Quotation | None) -> Quotation | None:
    """The last reply after the outcome that says anything, since the outcome may no longer be how things stand."""
    for before, turn in reversed(list(pairwise(turns))):
        if not outcome or turn.id == outcome.turn or turn.at < outcome.at or turn.form == "plan":
            break
        if turn.role == "assistant" and not turn.form:
            text = turn.text.removesuffix(left.text) if left and left.turn == turn.id else turn.text
            if substance.weight(text) >= 0.9:
                is_answer = turn.before == before.role == "user" and substance.asks(before.text)
                return quote(turn, substance.statement(text), request.words(before.text) if is_answer else "")
    return None


def parts_of_recap(text: str) -> tuple[str, str]:
    """An agent's recap ends with what comes next; returns the rest, and that last sentence."""
    sentences = substance.sentences(text := substance.cut(text))
    if len(sentences) < 2 or (len(sentences) == 2 and not re.match(_REMAINS, sentences[-1])):
        return text, ""
    return text[: text.rindex(sentences[-1])].strip(), sentences[-1]


def left(turns: Sequence[Turn], last: Sequence[Step]) -> Quotation | None:
    """What the very last turn leaves open: a request without a reply, a question, a plan, or the next steps."""
    for turn in reversed(turns):
        if turn.role == "user":
            words = request.words(turn.text)
            if (turn.form == "rejection" or is_request(turn)) and substance.names_a_task(words):
                return quote(turn, words, "no final reply")
            if turn.after in ("action", "assistant"):
                return remark([step for step in last if step.position > turn.position], "stopped at")
        elif turn.form == "question":
            return quote(turn, substance.cut(turn.text)) if turn is turns[-1] else None
        elif turn.form == "plan":
            return remark([step for step in last if step.position > turn.position], "stopped at") or plan(
                turn
            )
        elif turn.form != "summary":
            text = parts_of_recap(turn.text)[1] if turn.form == "recap" else _open_end(turn.text)
            return quote(turn, text) if text else None
    return None


def _open_end(reply: str) -> str:
    reply = reply[-1000:].strip()
    starts = [0, *(each.end() for each in re.finditer(r"\n\n+", reply))][-_LAST_PARAGRAPHS:]
    for start in starts:
        if start and re.match(_REMAINS, reply[start : start + 60]):
            return substance.cut(reply[start:].lstrip("# "))
    if choices := re.search(_CHOICES, reply):
        return substance.cut(choices[0].strip())
    question = substance.closing_question(reply)
    return question if substance.weight(question) >= 0.45 else ""


def ended_on(turns: Sequence[Turn], goal: Quotation | None) -> Quotation | None:
    """The last request of substance, unless it is about the same as the goal."""
    for turn in reversed(turns):
        if not goal or turn.id == goal.turn or turn.at < goal.at:
            break
        if not is_request(turn):
            continue
        words = request.words(turn.text)
        if not request.has_output(words) and substance.weight(words) >= _SUBJECT:
            subject = substance.rare_terms(words)
            is_same = len(subject & substance.rare_terms(goal.text)) * 2 >= len(subject)
            return None if is_same else quote(turn, words)
    return None
