"""Invented secrets and look-alikes, in a set to tune the patterns on and a set to measure them on.

A form is one line of a text file in this folder. `«a32»` becomes a secret of 32 characters of
alphabet `a`, and `‹a32›` the same that is no secret. `«w»` is a word, `«n»` a password of letters and digits, `«p»`
a password with symbols, and `⏎` a line break. Values are made at run time, so that secret scanners find none here.
"""

import random
import re
import string
from pathlib import Path
from typing import NamedTuple

_ALPHANUMERIC = string.ascii_letters + string.digits
_ALPHABETS = {
    "a": _ALPHANUMERIC,
    "b": _ALPHANUMERIC + "+/",
    "u": _ALPHANUMERIC + "-_",
    "l": string.ascii_lowercase + string.digits,
    "U": string.ascii_uppercase + string.digits,
    "h": "0123456789abcdef",
    "H": "0123456789ABCDEF",
    "d": string.digits,
}
_WORDS = ("maple", "otter", "quartz", "harbor", "violet", "tundra", "falcon", "pepper", "cobalt", "mango")


class Example(NamedTuple):
    form: str
    text: str
    secrets: list[str]


def examples(name: str, part: str, fillings: int) -> list[Example]:
    """Each form of the `tuning` or `held-out` set, filled in several times with different values."""
    forms = (
        Path(__file__).with_name(f"{part.replace('-', '_')}_{name}.txt").read_text("utf-8").splitlines()[1:]
    )
    return [_filled(form, random.Random(f"{number}{form}")) for form in forms for number in range(fillings)]


def _filled(form: str, rng: random.Random) -> Example:
    secrets = []

    def fill(slot: re.Match[str]) -> str:
        value = _value(rng, slot[2], int(slot[3] or 0))
        if slot[1] == "«":
            secrets.append(value)
        return value

    return Example(form, re.sub(r"([«‹])(\w)(\d*)[»›]", fill, form).replace("⏎", "\n"), secrets)


def _value(rng: random.Random, kind: str, length: int) -> str:
    if kind in _ALPHABETS:
        return "".join(rng.choices(_ALPHABETS[kind], k=length))
    word, other = rng.sample(_WORDS, 2)
    if kind == "w":
        return word
    number, symbol, noise = rng.randrange(1, 3000), rng.choice("!@#$%&*"), _value(rng, "a", 6)
    leet = word.title().translate(str.maketrans("aeo", "430"))
    if kind == "n":
        return rng.choice(
            [f"{word}{number}", f"{word.title()}{other.title()}{number}", f"{noise}{number}{leet}"]
        )
    return rng.choice(
        [f"{word.title()}{symbol}{number}", f"{leet}{number}{symbol}", f"{noise}{symbol}{leet}"]
    )
