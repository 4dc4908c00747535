"""Taking out characters that a person does not see and a model reads."""

import re
import unicodedata

# Controls, and what Unicode calls default-ignorable: tags, bidi controls, zero widths, fillers and selectors.
_UNSEEN = (
    "[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f"
    "\u202a-\u202e\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb\U00013430-\U0001343f"
    "\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]+"
)
_NON_JOINER, _JOINER, _AS_TEXT, _AS_EMOJI = "\u200c", "\u200d", "\ufe0e", "\ufe0f"
_KEYCAP, _BLACK_FLAG = "\u20e3", "\U0001f3f4"
# The only flags that are spelt with tag characters: England, Scotland and Wales.
_FLAG_TAGS = {"".join(chr(0xE0000 + ord(each)) for each in f"gb{name}\x7f") for name in ("eng", "sct", "wls")}
# Arabic to Sinhala, Myanmar, Khmer and Mongolian, and Arabic's presentation forms.
_JOINING_SCRIPTS = "[\u0600-\u0dff\u1000-\u109f\u1780-\u18af\ufb50-\ufdff\ufe70-\ufefc]"


def visible(text: str) -> str:
    """The text without invisible characters, except those that shape an emoji or a word in a script like Persian."""
    if text.isascii() and text.replace("\n", "").isprintable():  # spares most hooks compiling the pattern
        return text
    return re.sub(_UNSEEN, _needed, text)


def _needed(found: re.Match[str]) -> str:
    run, text = found[0], found.string
    before, after = text[max(found.start() - 1, 0) : found.start()], text[found.end() : found.end() + 1]
    if before == _BLACK_FLAG and run in _FLAG_TAGS:
        return run
    if _is_emoji(before) or (before and after == _KEYCAP):
        selector = run[0] if run[0] in (_AS_TEXT, _AS_EMOJI) else ""
        return selector + (_JOINER if _JOINER in run and _is_emoji(after) else "")
    joiners = [each for each in run if each in (_NON_JOINER, _JOINER)]
    return joiners[0] if joiners and re.match(_JOINING_SCRIPTS, before) else ""


def _is_emoji(char: str) -> bool:
    if not char or char.isascii():
        return False
    # By range too, for emoji that are newer than Python's tables.
    return (
        unicodedata.category(char) in ("So", "Sm")
        or "\U0001f000" <= char <= "\U0001faff"
        or char in "‼⁉ℹ〰〽"
    )
