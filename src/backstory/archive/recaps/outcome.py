"""Choosing the reply that says what came of a session: the report of its last real work, not of an aside."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from backstory.archive.recaps import ending, questions
from backstory.archive.recaps.quotation import Quotation, quote
from backstory.model import Step
from backstory.store.archive.outline import Turn
from backstory.text.phrasing import substance
from backstory.text.phrasing.goal import is_request
from backstory.text.terms import typed_length

_FULL_REPLY = 250
_TELLING = 2.0
_REQUESTS_BACK = 6
_STEPS_AN_EDIT, _FEW_EDITS = 3, 4
# A reply is an aside or a chore if it took under a quarter of the greatest effort near it, and few steps.
_SMALL_SHARE, _FEW_STEPS = 0.25, 12
# A report that opens with what was wrong has its result under a later label.
_PROBLEM = r"(?i)[#*\s]*(?:the )?(?:problem|(?:root )?cause|issue|bug|问题|原因)\**[:：\n]"
_REMEDY = r"(?im)^[#* ]*(?:the )?(?:fix|solution|修复|解决方案)(?: \(.{1,30}\))?\**[:：\n]"


class _Reply(NamedTuple):
    turn: Turn
    edits: int  # since the reply before it
    effort: int  # in steps


def of(turns: Sequence[Turn], last: Sequence[Step], edits: Sequence[int]) -> Quotation | None:
    """The agent's last recap or report of real work. `edits` are the positions at which files were edited."""
    replies = list(_latest_first(turns, edits))
    chosen = _of_work(replies, edits) or _of_talk(replies)
    if not chosen:
        return ending.remark(last)
    found = _quoted(chosen)
    if chosen.form == "plan" or not ending.has_unreported(turns, edits):
        return found
    was_talk = chosen.position < edits[0] or chosen.before == "user"
    return (ending.progress(turns, last, edits) if was_talk else None) or found._replace(
        about="before the last edits"
    )


def report(text: str) -> str:
    """The part of a reply that says what came of the work: not a closing menu, nor the problem before its fix."""
    if (menu := questions.menu(text)) and (rest := text[: text.rindex(menu)].strip()):
        text = rest
    start = substance.statement(text)
    remedy = re.search(_REMEDY, text) if re.match(_PROBLEM, start) else None
    return substance.cut(text[remedy.start() :].lstrip("# ")) if remedy else start


def _quoted(turn: Turn) -> Quotation:
    if turn.form == "recap":
        return quote(turn, ending.parts_of_recap(turn.text)[0])
    return ending.plan(turn) if turn.form == "plan" else quote(turn, report(turn.text))


def _latest_first(turns: Sequence[Turn], edits: Sequence[int]) -> Iterator[_Reply]:
    requests = 0
    for place, turn in reversed(list(enumerate(turns))):
        requests += is_request(turn)
        if requests >= _REQUESTS_BACK and turn.role == "user" and place < len(turns) - _REQUESTS_BACK * 2:
            break
        if ending.is_reply(turn):
            earlier = (
                each for each in reversed(turns[:place]) if ending.is_reply(each) and each.form != "recap"
            )
            begun = next(earlier, turns[0]).position
            made = sum(begun < position < turn.position for position in edits)
            yield _Reply(turn, made, turn.position - begun + made * _STEPS_AN_EDIT)


def _of_work(replies: Sequence[_Reply], edits: Sequence[int]) -> Turn | None:
    """The latest reply that is neither an aside nor a last small chore."""
    reports = [each for each in replies if not each.turn.form]
    least = min(_FEW_STEPS, max((each.effort for each in reports), default=0) * _SMALL_SHARE)
    reserve = None  # a chore or a plan, which stands unless there is a report of more work before it
    for reply in replies:
        turn = reply.turn
        is_full = typed_length(turn.text) >= _FULL_REPLY
        if turn.form == "recap":
            # What was only talk before the edits does not say what came of them.
            return reserve if reserve and not (edits and edits[0] < turn.position) else turn
        if turn.form == "plan":
            if reserve and not reserve.form:
                break
            later = (each for each in reports if each.turn.position > turn.position)
            reserve = reserve or next((each.turn for each in later if _says_enough(each)), turn)
        elif reply.edits and _says_enough(reply):
            is_small = reply.effort < least or (not is_full and reply.edits <= _FEW_EDITS)
            if reserve and not reserve.form:
                return reserve if is_small else turn
            # Only the very last reply is passed over, since the recap quotes that one anyway.
            if reserve or not is_small or reply is not reports[0]:
                return turn
            reserve = turn
        elif not reserve and is_full and reply.effort >= least:
            return turn
    return reserve


def _of_talk(replies: Sequence[_Reply]) -> Turn | None:
    """The last full reply. A short one does where there is none, or where files were edited since."""
    short, was_edited = None, False
    for reply in replies:
        if typed_length(reply.turn.text) >= _FULL_REPLY:
            return short if short and was_edited else reply.turn
        was_edited |= bool(reply.edits)
        short = short or (reply.turn if _says_enough(reply) else None)
    return short


def _says_enough(reply: _Reply) -> bool:
    text = reply.turn.text
    if reply.edits or typed_length(text) >= _FULL_REPLY:
        return typed_length(text) >= _FULL_REPLY or substance.weight(text) >= 1
    return substance.closing_question(text) != text and substance.weight(text) >= _TELLING
