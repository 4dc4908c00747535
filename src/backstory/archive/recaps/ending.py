"""Where a session ended, read from its last turns: the outcome, what was left, and the last subject."""

import re
from collections.abc import Sequence

from backstory.archive.recaps.quotation import Quotation
from backstory.model import Step
from backstory.store.archive.outline import Turn
from backstory.text.phrasing import substance
from backstory.text.phrasing.goal import is_request
from backstory.text.terms import typed_length

_FULL_REPLY = 250
_REQUESTS_BACK = 3
_TELLING, _SUBJECT = 2.0, 2.4
_LAST_PARAGRAPHS = 3
# Layout cannot tell a list of what was done from one of what remains. An unticked box can, or these words.
_REMAINS = (
    r"(?i)[#*\s]*(?:- \[ \]|(?:\w+\W+){0,2}(?:next|remaining|todo|still open)\b|.{0,4}(?:下一步|待办|剩余))"
)


def quote(turn: Turn | Step, text: str, about: str = "") -> Quotation:
    return Quotation(turn.id, text, turn.at, about)


def outcome(turns: Sequence[Turn], last: Sequence[Step], edits: Sequence[int]) -> Quotation | None:
    """The agent's last recap, plan or full reply. `edits` are the positions at which files were edited.

    A short reply does when no full one is near, or when it reports edits that the full one only talked about.
    """
    short, short_reports, requests = None, False, 0
    for place, turn in reversed(list(enumerate(turns))):
        requests += is_request(turn)
        if short and requests >= _REQUESTS_BACK:
            break
        if turn.role != "assistant" or turn.form in ("question", "summary"):
            continue
        if turn.form == "recap":
            return quote(turn, _parts_of_recap(turn.text)[0])
        if turn.form == "plan":
            return short or quote(turn, substance.cut(turn.text.lstrip("# \n")), "plan")
        begun = max(
            (each.position for each in turns[:place] if each.role == "assistant" and not each.form), default=0
        )
        reports = any(begun < position < turn.position for position in edits)
        if typed_length(turn.text) >= _FULL_REPLY:
            return short if short_reports and not reports else quote(turn, substance.statement(turn.text))
        is_better = not short or (reports and not short_reports)
        is_asking = substance.closing_question(turn.text) == turn.text
        if (
            is_better
            and (reports or not is_asking)
            and substance.weight(turn.text) >= (1 if reports else _TELLING)
        ):
            short, short_reports = quote(turn, substance.statement(turn.text)), reports
    return short or _remark(last)


def _remark(last: Sequence[Step], about: str = "") -> Quotation | None:
    """The last thing of any substance that the agent said, be it between two actions."""
    remarks = (each for each in reversed(last) if each.role == "assistant" and not each.form)
    said = (each for each in remarks if substance.names_a_task(each.text))
    return next((quote(each, substance.statement(each.text), about) for each in said), None)


def since(turns: Sequence[Turn], outcome: Quotation | None, left: Quotation | None) -> Quotation | None:
    """The last reply after the outcome that says anything, since the outcome may no longer be how things stand."""
    for turn in reversed(turns):
        if not outcome or turn.id == outcome.turn or turn.at < outcome.at:
            break
        if turn.role == "assistant" and not turn.form:
            text = turn.text.removesuffix(left.text) if left and left.turn == turn.id else turn.text
            if substance.weight(text) >= 0.9:
                return quote(turn, substance.statement(text))
    return None


def _parts_of_recap(text: str) -> tuple[str, str]:
    """An agent's recap ends with what comes next; returns the rest, and that last sentence."""
    sentences = substance.sentences(text := substance.cut(text))
    if len(sentences) < 2 or (len(sentences) == 2 and not re.match(_REMAINS, sentences[-1])):
        return text, ""
    return text[: text.rindex(sentences[-1])].strip(), sentences[-1]


def left(turns: Sequence[Turn], last: Sequence[Step]) -> Quotation | None:
    """What the very last turn leaves open: a request without a reply, a question, or the next steps."""
    for turn in reversed(turns):
        if turn.role == "user":
            words = substance.request(turn.text)
            if (turn.form == "rejection" or is_request(turn)) and substance.names_a_task(words):
                return quote(turn, words, "no final reply")
            if turn.after in ("action", "assistant"):
                return _remark([step for step in last if step.position > turn.position], "stopped at")
        elif turn.form == "question":
            return quote(turn, substance.cut(turn.text)) if turn is turns[-1] else None
        elif turn.form != "summary":
            text = _parts_of_recap(turn.text)[1] if turn.form == "recap" else _open_end(turn.text)
            return quote(turn, text) if text and turn.form != "plan" else None
    return None


def _open_end(reply: str) -> str:
    reply = reply[-1000:].strip()
    starts = [0, *(each.end() for each in re.finditer(r"\n\n+", reply))][-_LAST_PARAGRAPHS:]
    for start in starts:
        if start and re.match(_REMAINS, reply[start : start + 60]):
            return substance.cut(reply[start:].lstrip("# "))
    question = substance.closing_question(reply)
    return question if substance.weight(question) >= 0.45 else ""


def ended_on(turns: Sequence[Turn], goal: Quotation | None) -> Quotation | None:
    """The last request of substance, unless it is about the same as the goal."""
    for turn in reversed(turns):
        if not goal or turn.id == goal.turn or turn.at < goal.at:
            break
        if not is_request(turn):
            continue
        words = substance.request(turn.text)
        if not substance.is_pasted(words) and substance.weight(words) >= _SUBJECT:
            subject = substance.rare_terms(words)
            is_same = len(subject & substance.rare_terms(goal.text)) * 2 >= len(subject)
            return None if is_same else quote(turn, words)
    return None
