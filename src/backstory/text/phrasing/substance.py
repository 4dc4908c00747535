"""Finding the part of a request or a reply that says something, by rare words and layout, in any language.

Every function returns a piece of the text as it stands, and reads only its two ends.
"""

import re
from collections.abc import Iterator

from backstory.text.rarity import language, rarity
from backstory.text.terms import terms, typed_length

QUOTED_CHARS = 600

_WEIGHED_CHARS = 240
_READ_CHARS = 1500
_SENTENCE_END = re.compile(r"(?<!\b\w)(?<!\b\d\d)[.!?][*\")]*(?= )|[。！？؟।]|\n")
_MARKUP = re.compile(r"(?m)\*\*|^ *(?:#{1,6} |```.*|[-*_=|: ]{3,}$)|(?<=\])\([^()\s]*\)")
# How a shell's prompt, a log, a tag, a table or a block of code begins.
_PASTE_MARKS = ("❯", "$ ", "%", "➜", "[", "{", "<", ">", "|", "```", "⎿", "⏺", "=", "+", "@@")


def weight(text: str) -> float:
    """How much the start of a text says, in rare words: "yes, commit it" is below 1, a named bug about 3."""
    found = set(terms(text[:_WEIGHED_CHARS]))
    spoken = language(found)
    return sum(rarity(term, spoken) for term in found)


def rare_terms(text: str) -> set[str]:
    found = set(terms(text[:QUOTED_CHARS]))
    spoken = language(found)
    return {term for term in found if rarity(term, spoken) >= 0.4}


def names_a_task(text: str) -> bool:
    """Whether a prompt or a title can be understood alone, as "yes", "/review" and "/model opus" cannot."""
    text = text[:_WEIGHED_CHARS].strip()
    command, _, arguments = text.partition(" ")
    if re.fullmatch(r"[/$][\w:.-]+", command):
        text = arguments
    return typed_length(text) >= 10 and weight(text) >= (0.4 if typed_length(text) >= 24 else 0.9)


def is_pasted(text: str) -> bool:
    """Whether a text begins as a program's output does."""
    line = text.lstrip()[:100].partition("\n")[0]
    return line.startswith(_PASTE_MARKS) or sum(map(str.isalpha, line)) < len(line.replace(" ", "")) * 0.6


def is_question(text: str) -> bool:
    return text.rstrip("*_) \n").endswith(("?", "？", "؟"))


def request(text: str) -> str:
    """A prompt from where the user's own words begin, which may be after something pasted."""
    text = text.strip()
    if is_pasted(text):
        last = text[-_READ_CHARS:].rpartition("\n\n")[2]
        if last != text and last.count("\n") < 2 and not last.startswith(" ") and not is_pasted(last):
            return cut(last) if names_a_task(last) else cut(text)
    return cut(text)


def heading(plan: str) -> str:
    """A plan's first heading, or else its start."""
    found = re.search(r"(?m)^#{1,2} +(\S.*)", plan[:_WEIGHED_CHARS])
    if found and names_a_task(found[1]):
        return found[1].strip()
    return statement(plan)


def statement(text: str) -> str:
    """A reply from its first sentence that says something, past any "Done!", heading or "Here is my review:"."""
    text = text[:_READ_CHARS].strip()
    for start, end in list(_sentences(text))[:8]:
        sentence = text[start:end]
        if sentence.startswith(("```", "|")):
            break
        announces = sentence.startswith("#") or sentence.rstrip("* ").endswith((":", "："))
        if weight(sentence) >= (2.2 if announces else 1.2):
            return cut(text[start:].lstrip("#-> "))
    return cut(text.lstrip("# "))


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in _sentences(text)]


def _sentences(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    for end in (*(each.end() for each in _SENTENCE_END.finditer(text)), len(text)):
        piece = text[start:end]
        if any(map(str.isalnum, piece)) or "```" in piece:
            yield end - len(piece.lstrip()), start + len(piece.rstrip())
        start = end


def cut(text: str, chars: int = QUOTED_CHARS) -> str:
    """The start of a text, up to the end of a sentence where one is near."""
    if len(text) <= chars:
        return text.strip()
    ends = [each.end() for each in _SENTENCE_END.finditer(text, chars // 2, chars)]
    return text[: ends[-1] if ends else chars].strip()


def plain(text: str) -> str:
    """A text without Markdown's emphasis, heading marks, rules and the targets of links."""
    return _MARKUP.sub("", text)
