"""The user's decisions and corrections in a session, told by where they stand in the talk and what came of them."""

import re
from collections.abc import Iterator, Sequence

from backstory.archive.recaps.quotation import Quotation, quote
from backstory.store.archive.outline import Turn
from backstory.text.phrasing import request, substance
from backstory.text.phrasing.correction import corrects
from backstory.text.rarity import is_word
from backstory.text.terms import typed_length

_TYPED_CHARS = 500
_QUESTION_CHARS = 300
_TELLING = 1.5
# The grammar of choosing: a wish, a prohibition, or one thing set against another.
_CHOOSES = (
    r"(?i)\b(?:(?:i|we)(?:'d| would)? (?:want|like|prefer|rather|will)|(?:i|we)'d|should(?:n'?t)?|"
    r"instead|rather than|(?<!i )don'?t|do not|never|(?:,|and|but) not)\b|不要|不需要|我要|改成|改为|而不是|只有|仅"
)
_PROPOSES = r"(?i)\blet['’]?s\b"  # as often a mere "go on"
_OPEN = r"(?i)\b(?:or|which|what|how|where)\b|还是|哪"  # a question that "yes" does not answer


def latest_first(turns: Sequence[Turn], edits: Sequence[int]) -> Iterator[Quotation]:
    """Answers, reasons for refusing, corrections, and choices that the agent then acted on."""
    for place in range(len(turns) - 1, 0, -1):
        before, turn = turns[place - 1], turns[place]
        if (
            turn.role != "user"
            or turn.form not in (None, "rejection", "answer")
            or not _is_statement(turn.text)
        ):
            continue
        if turn.form == "answer":
            question = before.text[:_QUESTION_CHARS] if before.form == "question" else ""
            if not _is_aside(question, turn, turns):
                yield quote(turn, substance.cut(turn.text), question)
        elif turn.text not in before.text and _decides(turn, before, _was_acted_on(turns[place:], edits)):
            yield quote(turn, substance.cut(turn.text))


def _is_statement(text: str) -> bool:
    return typed_length(text) <= _TYPED_CHARS and not substance.asks(text) and request.is_all_typed(text)


def _is_aside(question: str, answer: Turn, turns: Sequence[Turn]) -> bool:
    """Whether a bare "yes" answers a question about something that the talk never mentions, such as an update."""
    subject = [term for term in substance.rare_terms(question) if term.isalpha() and not is_word(term)]
    adds = substance.rare_terms(answer.text) - substance.rare_terms(question)
    if not subject or not answer.text[:1].isalpha() or substance.weight(" ".join(sorted(adds))) >= 1:
        return False
    talk = " ".join(each.text for each in turns if each.form not in ("question", "answer")).lower()
    return not any(term.removesuffix("i") in talk for term in subject)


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
    was_asked = before.role == "assistant" and substance.is_question(before.text)
    chooses = bool(re.search(_CHOOSES, turn.text.replace("’", "'")))
    proposes = bool(re.search(_PROPOSES, turn.text))
    says_enough = substance.weight(turn.text) >= (1 if chooses else _TELLING)
    if turn.form == "rejection" or before.form == "plan":
        return says_enough
    if was_asked:
        is_open = re.search(_OPEN, substance.closing_question(before.text))
        is_about_it = substance.rare_terms(turn.text) & substance.rare_terms(before.text[-_QUESTION_CHARS:])
        decides = chooses or proposes or was_acted_on or bool(is_about_it or is_open)
    else:
        decides = (chooses or proposes) and (was_acted_on or turn.before == "action")  # it stopped the agent
    return decides and says_enough
