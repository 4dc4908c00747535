"""Fitting a piece of a turn on one line, so that the room goes to its words and not to code, links or layout."""

import re

from backstory.text.clean import one_line
from backstory.text.phrasing.substance import plain

_CODE_BLOCK = r"(?s)```.*?(?:```|\Z)"
_HEADING = r"(?m)^ *#{1,6} +(.*[\w`)])\**$(?=\n)"
_ADDRESS = r"(?:https?://|(?<![\w/.~-])~?/(?=\w))[!#-&*-;=?-Z\\_a-z~]{30,}"
_ADDRESS_CHARS = 32
_LEAST_PROSE, _LONGEST_WORD = 40, 16


def line(text: str, chars: int, *, as_typed: bool = False) -> str:
    """The start of a text, without Markdown's marks unless `as_typed`.

    Where it does not fit, code and long addresses give way.
    """
    if "#" in text and not as_typed:
        text = re.sub(_HEADING, r"\1:", text)
    if len(text) <= chars:
        return one_line(text if as_typed else plain(text), chars)
    if "```" in text and len(prose := re.sub(_CODE_BLOCK, "…", text)) >= _LEAST_PROSE:
        text = prose
    text = text if as_typed else plain(text)
    if "/" in text and len(text) > chars:
        text = re.sub(_ADDRESS, lambda found: _shortened(found[0], chars // 3), text)
    return _cut(text, chars)


def _cut(text: str, chars: int) -> str:
    """One line that ends neither within a word nor within an open code span."""
    whole = one_line(text, chars + 1)
    if len(whole) <= chars:
        return whole
    start = whole[: chars - 2]
    if (space := start.rfind(" ", max(0, chars - _LONGEST_WORD))) > 0 and whole[len(start)] != " ":
        start = start[:space]
    return start.rstrip() + "…" + "`" * (start.count("`") % 2)


def _shortened(address: str, room: int) -> str:
    """The last parts of a URL or a path that is too long, which are those that name the thing: "…/kiln/pull/7"."""
    whole = address.rstrip(".,:;")
    if len(whole) <= max(room, _ADDRESS_CHARS + 8):
        return address
    path = re.split("[?#]", whole, maxsplit=1)[0].rstrip("/")
    start = path.find("/", max(0, len(path) - _ADDRESS_CHARS))
    return "…" + path[start if start >= 0 else path.rfind("/") :] + address[len(whole) :]
