"""Reading a pattern in RE2's syntax, in which users write theirs. RE2 itself has wheels for too few systems.

A pattern is read into tokens in the syntax of Rust's `regex`, which differs in details and comes with pydantic.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

_ESCAPE = r"\\(?:[pP](?:\{[^}]*\}|.)|x(?:\{[0-9A-Fa-f]+\}|[0-9A-Fa-f]{2})|0[0-7]{0,2}|[1-7][0-7]{1,2}|.)"
_MEMBER = rf"\[:\^?[a-z]+:\]|{_ESCAPE}|."
_TOKEN = re.compile(
    rf"""\\Q(?P<quoted>.*?)(?:\\E|\Z)
    | (?P<edge>[$^]|\\[AzbB])
    | \[(?P<negated>\^?+)(?P<members>(?:{_MEMBER})(?:(?!\])(?:{_MEMBER}))*+)\]
    | \(\?(?P<on>[imsU]*)(?:-(?P<off>[imsU]+))?(?P<end>[:)])
    | (?P<open>\((?:\?P?<(?P<name>\w+)>|(?!\?)))
    | (?P<repeat>[*+?]|\{{(?:0|[1-9][0-9]*)(?:,(?:0|[1-9][0-9]*)?)?\}})(?P<lazy>\??)
    | {_ESCAPE} | .""",
    re.VERBOSE | re.DOTALL,
)
_RANGE = re.compile(
    rf"(\[:\^?[a-z]+:\]|\\[dDsSwW]|\\[pP](?:\{{[^}}]*\}}|.))|({_ESCAPE}|.)(?:-({_ESCAPE}|.))?", re.DOTALL
)
# In RE2 these are ASCII, and in Rust they are not.
_CLASSES = {"d": "0-9", "s": r"\t\n\f\r\x20", "w": "0-9A-Za-z_"}
_CONTROLS = dict(zip("aftnrv", "\a\f\t\n\r\v", strict=True))
_EDGES = {"^": r"\A", "$": r"\z", r"\b": r"(?-u:\b)", r"\B": r"(?-u:\B)"}


class Token(NamedTuple):
    kind: Literal["character", "edge", "repeat", "(", ")", "|"]
    text: str  # in Rust's syntax, with the flags that were in force
    name: str | None = None  # a group's


def tokens(pattern: str) -> Iterator[Token]:
    """Raises ValueError for what RE2 has no syntax for. Brackets and repeats are left to Rust to check."""
    flags: list[set[str]] = [set()]  # for each open group
    for found in _TOKEN.finditer(pattern):
        text, now = found[0], flags[-1]
        if found["end"] or found["open"]:
            changed = (now | set(found["on"] or "")) - set(found["off"] or "")
            if found["end"] == ")":
                flags[-1] = changed
            else:
                flags.append(changed)
                yield Token("(", "(?:", found["name"])
        elif text == ")":
            flags = flags[:-1] or flags
            yield Token(")", text)
        elif text == "|":
            yield Token("|", text)
        elif found["repeat"]:
            yield Token("repeat", found["repeat"] + "?" * (bool(found["lazy"]) != ("U" in now)))
        elif found["edge"]:
            yield Token("edge", f"(?m:{text})" if "m" in now and text in "^$" else _EDGES.get(text, text))
        else:
            for each in _characters(found):
                yield Token("character", f"(?{''.join(sorted(now & {'i', 's'}))}:{each})")


def _characters(found: re.Match[str]) -> list[str]:
    if found["quoted"] is not None:
        return [_coded(each) for each in found["quoted"]]
    if found["members"]:
        ranges = _RANGE.findall(found["members"])
        members = ("-".join(_single(part) for part in parts if part) for parts in ranges)
        return [f"[{found['negated']}{''.join(members)}]"]
    if found[0] in ("(", "[", "\\"):
        raise ValueError(f"what begins with {found.string[found.start() :][:4]} is unfinished or unknown")
    return ["." if found[0] == "." else "(?s:.)" if found[0] == r"\C" else _single(found[0])]


def _single(text: str) -> str:
    """A character, or a class that has a name."""
    if len(text) == 1:
        return _coded(text)
    if text.startswith("[:"):
        return text
    letter = text[1]
    if members := _CLASSES.get(letter.lower()):
        return f"[{'^' * letter.isupper()}{members}]"
    if letter in "pP" and text[2:4] == "{^":
        return f"\\{letter.swapcase()}{{{text[4:]}"
    if letter in "pPx":
        return text
    if letter == "0" or len(text) > 2:
        return _coded(chr(int(text[1:], 8)))
    if letter.isalnum() and letter not in _CONTROLS:
        raise ValueError(f"{text} is an unknown escape")
    return _coded(_CONTROLS.get(letter, letter))


def _coded(character: str) -> str:
    return f"\\x{{{ord(character):x}}}"
