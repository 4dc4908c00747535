"""Where a session ended, read from its last turns: the last reply, what was left, and the last subject."""

import re
from collections.abc import Sequence

from backstory.archive.recaps import questions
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
_NEXT = r"(?i)[*\s]*(?:(?:next|todo|remaining)[ ,:*]|(?:i|we) still (?:need|have) to |下一步|接下来)"
_SAYS_ANYTHING, _ASSENT = 0.9, 0.7


def plan(turn: Turn) -> Quotation:
    return quote(turn, substance.cut(turn.text.strip()), "plan")


def remark(last: Sequence[Step], about: str = "") -> Quotation | None:
    """The last thing of any substance that the agent said, be it between two actions."""
    remarks = (each for each in reversed(last) if each.role == "assistant" and not each.form)
    said = (each for each in remarks if substance.names_a_task(each.text))
    return next((quote(each, substance.statement(each.text), about) for each in said), None)


def since(
    turns: Sequence[Turn], outcome: Quotation | None, left: Quotation | None, edits: Sequence[int]
) -> Quotation | None:
    """The last reply after the outcome that says anything, with what it answers, unless edits have outdated it."""
    for place in range(len(turns) - 1, 0, -1):
        before, turn = turns[place - 1], turns[place]
        if not outcome or turn.id == outcome.turn or turn.at < outcome.at or turn.form == "plan":
            break
        if edits and turn.position < edits[-1]:
            break
        if is_reply(turn) and not turn.form:
            text = turn.text.removesuffix(left.text) if left and left.turn == turn.id else turn.text
            if substance.weight(text) >= _SAYS_ANYTHING:
                words = request.words(before.text) if before.role == "user" else ""
                explains = (
                    substance.asks(words) or turn.before == "user" or substance.weight(words) >= _SUBJECT
                )
                about = words if explains and not request.has_output(words) else ""
                return quote(turn, substance.statement(text), about)
    return None


def progress(turns: Sequence[Turn], last: Sequence[Step], edits: Sequence[int]) -> Quotation | None:
    """The agent's last telling remark, if it made edits that no reply reports."""
    if not has_unreported(turns, edits):
        return None
    answered = max((turn.position for turn in turns if is_reply(turn)), default=0)
    remarks = (step for step in last if step.position > answered and step.role == "assistant")
    telling = [each for each in remarks if not is_narration(each.text) and substance.weight(each.text) >= 2]
    return remark(telling, "unfinished")


def has_unreported(turns: Sequence[Turn], edits: Sequence[int]) -> bool:
    """Whether files were edited after the last reply."""
    return bool(edits) and not any(turn.position > edits[-1] and is_reply(turn) for turn in turns)


def is_reply(turn: Turn) -> bool:
    return turn.role == "assistant" and turn.form in (None, "recap", "plan") and not is_narration(turn.text)


def is_narration(text: str) -> bool:
    """Whether a short text only announces a step, as "Now the tests:" does."""
    return len(text) < 250 and text.rstrip("* \n").endswith((":", "："))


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
            text = parts_of_recap(turn.text)[1] if turn.form == "recap" else _open_end(turn)
            return quote(turn, text) if text else None
    return None


def _open_end(turn: Turn) -> str:
    reply = turn.text[-1000:].strip()
    starts = [0, *(each.end() for each in re.finditer(r"\n\n+", reply))][-_LAST_PARAGRAPHS:]
    for start in starts:
        if start and re.match(_REMAINS, reply[start : start + 60]):
            return substance.cut(reply[start:].lstrip("# "))
    if menu := questions.menu(reply):
        return substance.cut(menu)
    if question := substance.closing_question(reply):
        # After mere talk, even "Shall I?" tells that the reply proposes something and has not done it.
        is_proposal = turn.before == "user" and substance.weight(reply) >= _SUBJECT
        return question if is_proposal or substance.weight(question) >= 0.45 else ""
    sentences = substance.sentences(reply.rpartition("\n\n")[2])
    return sentences[-1] if sentences and re.match(_NEXT, sentences[-1]) else ""


def ended_on(turns: Sequence[Turn], goal: Quotation | None, outcome: Quotation | None) -> Quotation | None:
    """The last request of substance, unless it is about the goal, or was dealt with before the outcome's work."""
    for place in range(len(turns) - 1, -1, -1):
        turn = turns[place]
        if not goal or turn.id == goal.turn or turn.at < goal.at:
            break
        if not is_request(turn):
            continue
        words = request.words(turn.text)
        if not request.has_output(words) and substance.weight(words) >= _SUBJECT:
            subject = substance.rare_terms(words)
            is_same = len(subject & substance.rare_terms(goal.text)) * 2 >= len(subject)
            return None if is_same or _was_left_behind(turns[place + 1 :], outcome) else quote(turn, words)
    return None


def _was_left_behind(following: Sequence[Turn], outcome: Quotation | None) -> bool:
    """Whether the user, once answered, asked for more than "yes" before the outcome or the end."""
    reply = None
    for turn in following:
        if outcome and turn.id == outcome.turn:
            break
        if turn.role == "assistant" and not turn.form:
            reply = turn
        elif reply and (is_request(turn) or turn.form == "rejection"):
            agrees = substance.weight(turn.text) < _ASSENT and not substance.is_command(turn.text)
            if not (agrees and questions.asked(reply.text)):
                return True
    return False
