"""Telling what a person typed from what they pasted or quoted."""

import re

from backstory.text import lazy

MAX_TYPED_CHARS = 2000

_CODE_BLOCK = lazy.pattern(r"(?s)(```|~~~).*?(?:\1|\Z)")
_TAGGED = lazy.pattern(r"(?sm)^[ \t]*<([A-Za-z][\w-]{0,40})[^<>\n]{0,200}>.*?(?:</\1>|\Z)")
# A quotation, an indented line, a comment, a shell's prompt, a table, a diff or a log.
_NOT_PROSE = lazy.pattern(r"(?m)^(?:[ \t]{0,3}(?:[>|$+\[{⎿⏺❯]|//|/\*|-- |\d+:|\d{4}-\d\d)|\t| {4}).*")
_DOCUMENT = lazy.pattern(r"(?m)^(?:#{1,6} |---|\*\*[^*\n]{1,60}\*\*:?$|You are (?:an?|the) |你是一)")
_LIST_MARK = lazy.pattern(r"(?m)^ {0,3}(?:[-*•]|\d{1,2}[.)]) +")
_QUOTED = lazy.pattern(r'"[^"]{0,600}"|“[^”]{0,600}”|「[^」]{0,600}」|`[^`\n]{0,300}`')
_QUOTED_CLAUSE = lazy.pattern(
    r"""(?<!\w)["'“„«‘] ?(?:[^\s"“”«»]{1,60} ){3}[^"“”«»]{0,600}["'”“»’](?!\w)"""
    r"""|[“「][^\x00-\x7f”」]{7}[^”」]{0,600}[”」]"""
)
_SENTENCE = lazy.pattern(r"(?m)(?:[^\n][^\n.!?;。！？；]*+)+?(?:(?<![.!?;])[.!?;]++(?=\s|$)|[。！？；]+|$)")
_ABBREVIATION = lazy.pattern(r"\b(?:e\.g|i\.e|etc|vs)\.")


def without_pastes(text: str) -> str:
    """The text without code blocks, tagged blocks, quoted lines and program output."""
    text = _CODE_BLOCK.sub("\n", text) if "```" in text or "~~~" in text else text
    return _NOT_PROSE.sub("", _TAGGED.sub("", text) if "<" in text else text)


def sentences(text: str) -> list[str]:
    """The sentences that were surely typed. None of a document, and none that a colon introduces."""
    prose = without_pastes(text[: MAX_TYPED_CHARS * 10]).strip()
    if len(prose) > MAX_TYPED_CHARS or _DOCUMENT.search(prose):
        return []
    colon = re.search(r"[:：][ \t]*\n", prose) if "\n" in prose else None
    return split(prose[: colon.start() + 1] if colon else prose)


def before_documents(text: str) -> str:
    """The text up to the first heading, rule or other sign of a pasted document."""
    return _DOCUMENT.split(text, maxsplit=1)[0]


def without_quotations(sentence: str) -> str:
    """The sentence without the clauses that it quotes. Quoted names and commands stay."""
    return _QUOTED_CLAUSE.sub("…", sentence)


def split(prose: str) -> list[str]:
    """The sentences of a text, without list marks."""
    prose = _LIST_MARK.sub("", prose)
    # A full stop in a quotation or an abbreviation ends no sentence.
    masked = _ABBREVIATION.sub(_blank, _QUOTED.sub(_blank, prose))
    found = (prose[each.start() : each.end()].strip() for each in _SENTENCE.finditer(masked))
    return [sentence for sentence in found if sentence]


def _blank(match: re.Match[str]) -> str:
    return "_" * len(match[0])
