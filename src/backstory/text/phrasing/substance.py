"""Finding the part of a request or a reply that says something, by rare words and layout, in any language.

Every function returns a piece of the text as it stands, and reads only its two ends.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice, repeat

from backstory.text import lazy
from backstory.text.rarity import language, rarity
from backstory.text.terms import terms, typed_length

QUOTED_CHARS = 600

_WEIGHED_CHARS = 240
_READ_CHARS = 1500
_LEAD_IN_CHARS = 50
_SENTENCE_END = lazy.pattern(
    r"(?m)[.!?](?<!^\d.)(?<!^\d\d.)(?<!  \d.)(?<!\*\d.)(?<!\.[a-z].)[*\")]*(?= )|[。！？؟।\n]"
)
# An item that only names a thing, such as "- Branch: `fix/poller`".
_FIELD = lazy.pattern(r"[-*] [\w /]{1,20}: (?:`[^`]*`|\w+://\S+)")
_COMMAND = lazy.pattern(r"^[/$][\w:.-]+(?:\s+|$)")
_MARKUP = lazy.pattern(
    r"(?m)^ *(?:#{1,6} |```.*|[-*_=|: ]{3,}$)|\*\*(?![/.])(?<!/\*\*)|\[([^][\n]*)\]\([^()\s]*[/.#][^()\s]*\)"
)
# How a shell's prompt, a log, a tag, a table or a block of code begins.
_PASTE_MARKS = ("❯", "$ ", "%", "➜", "[", "{", "<", ">", "|", "```", "⎿", "⏺", "=", "+", "@@")
_ASKING = (
    "?",
    "？",
    "؟",
    "吗",
    "嘛",
    "呢",
    "什么",
    "如何",
    "怎么",
    "怎样",
    "哪",
    "谁",
    "能不能",
    "是不是",
    "有没有",
)
_ASKS = (
    r"(?i)(?:(?:ok|okay|yes|yeah|but|and|so|also|hmm)\W+)*(?:wh(?:at|y|ere|ich|o)|how|is|are|does|did|any idea|"
    r"(?:do|have|has|can|could|should|would|will) (?:i|we|you|it|this|that)\b(?!$| (?:and|then|now|for|in|too))|"
    r"i wonder|not sure)\b"
)


def weight(text: str) -> float:
    """How much the start of a text says, in rare words: "yes, commit it" is below 1, a named bug about 3."""
    return _weight(text[:_WEIGHED_CHARS].strip())


@lru_cache(16)  # one piece is often weighed twice in a row
def _weight(piece: str) -> float:
    found = dict.fromkeys(terms(piece))  # in order, so that a tie falls the same way every time
    return sum(map(rarity, found, repeat(language(found))))


def rare_terms(text: str) -> set[str]:
    found = dict.fromkeys(terms(text[:_WEIGHED_CHARS]))
    spoken = language(found)
    return {term for term in found if rarity(term, spoken) >= 0.4}


def names_a_task(text: str) -> bool:
    """Whether a prompt or a title can be understood alone, as "yes", "/review" and "/model opus" cannot."""
    text = text[:_WEIGHED_CHARS].strip()
    text = _COMMAND.sub("", text)
    is_sentence = typed_length(text) >= 24 or len(text.split()) > 2
    return typed_length(text) >= 10 and weight(text) >= (0.4 if is_sentence else 0.9)


def is_command(text: str) -> bool:
    return bool(_COMMAND.match(text))


def is_empty_title(title: str) -> bool:
    """Whether an agent's title is a bare command or a word such as "yes". A name such as "auth" is neither."""
    return not names_a_task(title) if _COMMAND.match(title) else weight(title) < 0.45


def is_pasted(text: str) -> bool:
    """Whether a text begins as a program's output does."""
    line = text.lstrip()[:100].partition("\n")[0]
    return line.startswith(_PASTE_MARKS) or sum(map(str.isalpha, line)) < len(line.replace(" ", "")) * 0.6


def is_question(text: str) -> bool:
    return text.rstrip("*_) \n").endswith(("?", "？", "؟", "吗"))


def asks(text: str) -> bool:
    """Whether a prompt holds a question, with or without a question mark."""
    return any(sign in text for sign in _ASKING) or bool(re.match(_ASKS, text))


def closing_question(reply: str) -> str:
    """The question that a reply ends with, or nothing. "Want me to?" comes with the sentence before it."""
    paragraph = reply[-QUOTED_CHARS:].strip().rpartition("\n\n")[2]
    last = list(spans(paragraph))[-2:]
    if last and is_question(paragraph[slice(*last[0])]):
        return paragraph[last[0][0] :]
    if not last or not is_question(paragraph):
        return ""
    return paragraph[last[-1 if weight(paragraph[last[-1][0] :]) >= 1 else 0][0] :]


def heading(plan: str) -> str:
    """A plan's first heading, or else its start."""
    found = re.search(r"(?m)^#{1,2} +(\S.*)", plan[:_WEIGHED_CHARS])
    if found and names_a_task(found[1]):
        return found[1].strip()
    return statement(plan)


def statement(text: str) -> str:
    """A reply from its first sentence that says something, past any "Done!", heading or "Here is my review:"."""
    text = text[:_READ_CHARS].strip()
    lead_in = None
    for start, end in islice(spans(text), 16):
        sentence = text[start:end]
        if text.count("```", 0, end) % 2 or sentence == "```" or (sentence[0] == "|" and lead_in is None):
            continue
        if _FIELD.fullmatch(sentence):
            continue
        announces = sentence.startswith("#") or sentence.rstrip("* ").endswith((":", "："))
        if weight(sentence) >= (2.2 if announces else 1.2):
            # An item of a list or a table is not understood without the line that leads to it.
            is_item = re.match(r"[-*] |[|`]|\*{0,2}\d", sentence) and "```" not in text[lead_in:start]
            return cut(text[start if lead_in is None or not is_item else lead_in :].lstrip("# "))
        if lead_in is None or start - lead_in > _LEAD_IN_CHARS:
            lead_in = start if announces or weight(sentence) >= 0.6 else None
    return cut(text.lstrip("# "))


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in spans(text)]


def spans(text: str) -> Iterator[tuple[int, int]]:
    """Where each sentence of a text starts and ends."""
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
    return _MARKUP.sub(r"\1", text)
