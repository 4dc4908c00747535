"""The question that a reply puts to the user, and the option that a short answer picks."""

import re

from backstory.text.phrasing import substance

_READ_CHARS = 1000
_OPEN = r"(?i)\b(?:or|which|what|how|where)\b|还是|哪|什么|如何"
# A question, and the numbered answers to choose from.
_MENU = r"(?m)^.*[?？]\**(?:\n+\d\. .*){2,}(?:\n+.{0,40}[?？])?\Z"
_LABEL = r"(?:[-*] )?\**(?i:(?:option|approach) )?\(?{}(?:[.):]| [—–])"


def is_open(question: str) -> bool:
    """Whether "yes" would not answer a question."""
    return bool(re.search(_OPEN, question))


def menu(reply: str) -> str:
    """The question with numbered answers that a reply ends with, or nothing."""
    found = re.search(_MENU, reply[-_READ_CHARS:].strip())
    if not found:
        return ""
    start = max((start for start, _ in substance.spans(found[0].partition("\n")[0])), default=0)
    return found[0][start:].strip()


def asked(reply: str) -> str:
    """The last question near the end of a reply, which options or an example may follow."""
    prose = reply[-_READ_CHARS:].rpartition("```")[2]
    found = (each for each in reversed(substance.sentences(prose)) if substance.is_question(each))
    return substance.closing_question(reply) or next(found, "")


def picked(reply: str, answer: str) -> str:
    """The line of a reply that an answer such as "B" or "2" stands for, or nothing."""
    if not re.fullmatch(r"[A-Za-z0-9]", answer):
        return ""
    lines = [each[0] for each in re.finditer(f"(?m)^#* *{_LABEL.format(answer.upper())}.*", reply)]
    return lines[-1].lstrip("#- ") if lines else ""
