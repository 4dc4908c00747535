"""Tell a secret from the placeholder, code or ordinary word that stands in the same place.

Expressions are strings, compiled by `re` on first use, because a hook rarely needs any of them.
"""

import re

MARK = "[redacted]"

_PLACEHOLDER = (
    r"\$[A-Za-z_]+$|\$[A-Z_][A-Z0-9_]*\b|\$(?:env:|[{(]|\d$)|[<{\[(]|%(?:[sv(]|\w+%)|#\{|[*&!][A-Za-z_-]*$|\W*$"
    r"|(?:~|\.\.?)/|/[a-z_.-]+(?:/|$)|/Users/|[A-Z]:\\|(?:https?|file|op)://|[A-Z]+(?:_[A-Z]+\d?)+$"
)
_HOLES = (MARK, "...", "…", "***", "xxxx", "your_", "your-", "placeholder", "_here", "-here")
_CODE = r"[A-Za-z_@][\w.:>?-]*(?:[(\[<]|$)"
_NOT_VALUES = """
    none null nil true false undefined yes no on off str string bytes int bool boolean number any text object
    varchar optional required secretstr await new self this lambda function async not the a an and or if in is
    to for from with it that value val pw pwd pass token secret key user username input env prompt ask inherit
    empty blank wrong correct incorrect right invalid valid weak strong short long bad good fine ok okay same
    set unset reset sent kept lost known unknown shown hidden given stolen forgotten written chosen broken
    here there below above elsewhere safe unsafe secure insecure secret private public plain plaintext clear
    cleartext ready present absent old stale different random unique simple complex easy hard mandatory
    necessary sensitive case-sensitive important visible enough what gone done default null-terminated
    temporary permanent numeric alphanumeric identical similar common current active inactive mine yours
    read built out up back now too also still again one something nothing anything everything redacted
    base64 utf8 utf-8 md5 sha1 sha256 sha-256 sha512 bcrypt scrypt argon2 argon2id pbkdf2 2fa 1password
"""
_ORDINARY = frozenset(_NOT_VALUES.split())
_PREDICATE_ENDINGS = ("ed", "ing", "ly", "able", "ible", "less", "ive", "ous", "ent", "only")


def is_literal(value: str) -> bool:
    """Whether this is a value itself, rather than a variable, a path or a gap left for one."""
    low = value.lower()
    return not (
        low in _ORDINARY
        or any(hole in low for hole in _HOLES)
        or re.fullmatch(r"x+|[a-z_. -]*pass(?:word|wd|phrase)[a-z_. -]*", low)
        or re.fullmatch(r"(?:[a-z]{2,6}[-_]){1,3}", value)  # a key's prefix alone
        or re.match(_PLACEHOLDER, value)
    )


def is_random(value: str) -> bool:
    """Whether this looks generated: no spaces, and digits among letters or restless letter case."""
    if len(value) < 8 or not value.isascii() or " " in value or not is_literal(value):
        return False
    if re.search(r"\d[A-Za-z]|[A-Za-z][-_]?\d{3}", value):
        return True
    return len(value) >= 16 and len(re.findall(r"[a-z][A-Z]", value)) * 6 >= len(value)


def is_code(value: str) -> bool:
    """Whether an unquoted value reads as a call, an index, an attribute or a compound name."""
    found = re.match(_CODE, value.lstrip("&*!"))
    if not found:
        return False
    name = found[0]
    if name[-1] in "([<":
        return True
    if re.search(r"\d{2}", name.replace("64", "").replace("32", "").replace("256", "")):
        return False
    return bool(re.search(r"(?:\.|::|->)[A-Za-z_]|^[a-z_]*_[a-z_]+\d?$|^[A-Z]?[a-z]+(?:[A-Z][a-z]+)+$", name))


def is_unlike_a_word(value: str) -> bool:
    """Whether this has the digits or symbols that set a password apart from the words around it."""
    if value.isdigit():
        return len(value) >= 4
    if re.fullmatch(r"[\d.+-]+(?:-?(?:char|digit|byte|bit)[a-z]*)?|[\w.-]+\.[a-z]{1,4}:\d+", value):
        return False
    return len(value) >= 4 and value.isascii() and bool(re.search(r"[\d@#$%^&*+!].|.\d", value))


def could_be_chosen(word: str) -> bool:
    """Whether a plain word could be a password, rather than something said about one."""
    if not re.fullmatch(r"[A-Za-z-]{4,}", word):
        return False
    return word.count("-") >= 3 or not word.lower().endswith(_PREDICATE_ENDINGS)
