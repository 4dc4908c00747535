"""The fence around recalled text: writing it, and finding it again in logs so that it is never stored."""

import re

from backstory.text import lazy
from backstory.text.invisible import visible

_NAME = "Backstory recall "
_OPEN, _CLOSE = "<backstory>", "</backstory>"

_RECALL_ID = lazy.pattern(_NAME + r"(rcl_[0-9a-f]{12})")
_OPENING = lazy.pattern(r"(?:(?:<|&lt;)backstory(?:>|&gt;)\s?)?" + _NAME + r"rcl_[0-9a-f]{12}")
_CLOSING = lazy.pattern(r"(?:<|&lt;)/backstory(?:>|&gt;)")
# Every line inside a block begins with one of these, which shows where a cut-off block ends.
_REST_OF_BLOCK = lazy.pattern(r"[^\n]*(?:\n(?:[-#>] |&gt; )[^\n]*)*")
# Tags that agents treat as structure. Others, such as `<div>` in a note, stay as they are.
_DELIMITER = lazy.pattern(
    r"(?:<|&lt;)(?=\s{0,9}/?\s{0,9}(?:backstory|system|hook[_-]|memory[_-]|user[_-]|session[_-]|\|))",
    re.IGNORECASE,
)


def fence(recall_id: str, heading: str, lines: list[str]) -> str:
    """Each line begins with "- ", "# " or "> " and has no line break."""
    return "\n".join([f"{_OPEN}{_NAME}{recall_id}. {heading}", *map(neutralise, lines), _CLOSE])


def neutralise(text: str) -> str:
    """Stored text that hides nothing, and can neither close a fence nor pass for the start of another."""
    return _DELIMITER.sub("‹", visible(text)).replace(_NAME + "rcl_", _NAME + "(id) rcl_")


def recall_ids(text: str) -> list[str]:
    return _RECALL_ID.findall(text) if _NAME in text else []


def without_blocks(text: str) -> str:
    """The text without Backstory's own blocks, be they whole, HTML-escaped or cut off."""
    if _NAME not in text:
        return text
    openings = list(_OPENING.finditer(text))
    kept, position = [], 0
    for opening, following in zip(
        openings, [*(each.start() for each in openings[1:]), len(text)], strict=False
    ):
        if opening[0].startswith(_NAME) and not text.startswith(":\n", opening.end()):
            continue  # a sentence that names a recall
        end = _CLOSING.search(text, opening.end(), following) or _REST_OF_BLOCK.match(
            text, opening.end(), following
        )
        kept.append(text[position : opening.start()])
        position = end.end() if end else following
    return "".join([*kept, text[position:]])
