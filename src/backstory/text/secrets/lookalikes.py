"""Tell a secret from the placeholder, code or ordinary word that stands in the same place.

Expressions are strings, compiled by `re` on first use, because a hook rarely needs any of them.
"""

import re

MARK = "[redacted]"
BLANK = "█"  # what a secret that was already stored is overwritten with

_PLACEHOLDER = (
    r"\$[A-Za-z_]+$|\$[A-Z_][A-Z0-9_]*\b|\$(?:env:|[{(]|\d$)|[<{\[(]|%(?:[sv(]|\w+%)|#\{|[*&!][A-Za-z_-]*$|\W*$"
    r"|(?:~|\.\.?)/|/[a-z_.-]+(?:/|$)|/Users/|[A-Z]:\\|(?:https?|file|op)://|[A-Z]+(?:_[A-Z]+\d?)+$"
)
_HOLES = (MARK, BLANK, "...", "…", "***", "xxxx", "your_", "your-", "placeholder", "_here", "-here")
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
_ALGORITHM = (
    r"(?:sha|aes|rsa|md|base|utf|argon|pbkdf|[bs]crypt|oauth|hs|rs|es|ed|tls|hmac-sha|scram-sha)-?\d{1,5}"
    r"(?:id?|mb4|(?:-[a-z0-9]{2,12}){1,2})?"
)
# Words with digits or symbols that are at home in a developer's sentence.
_TECHNICAL = (
    r"[/\\<>\[\]{}=|,;:]|\w\(|\.[A-Za-z]|\d\.\d|^[-.#@]|^[a-z]+\+\+"  # paths, code, files, versions, flags
    r"|^\d[\d+-]*[A-Za-z%]{0,10}$|^\d{4}-\d\d-|^[A-Z]{1,8}[-#_]?\d+$|^[a-z]+#\d+$"  # amounts, dates, tickets
    r"|^[a-z\d]+(?:[-_][a-z\d]+)+$|^[A-Z\d]+(?:[-_][A-Z\d]+)+$|^[a-f\d]{7,12}$|^[a-f\d]{40}$"  # names, commits
    r"|(?i:(?:sha|base|utf|int|float|win|x|amd|arm|aarch)-?(?:16|32|64|86|256|512)(?!\d))"
    r"|^(?i:v|line|port|issue|pr|step|phase|rfc|iso|python|py|node|java|jdk|es|pg|postgres|ubuntu|error|http)\d+$"
)
_PREDICATE_ENDINGS = ("ed", "ing", "ly", "able", "ible", "less", "ive", "ous", "ent", "only")


def is_literal(value: str) -> bool:
    """Whether the text is a value itself, rather than a variable, a path or a gap left for one."""
    low = value.lower()
    return not (
        low in _ORDINARY
        or any(hole in low for hole in _HOLES)
        or re.fullmatch(r"x+|[a-z_. -]*pass(?:word|wd|phrase)[a-z_. -]*", low)
        or re.fullmatch(r"(?:[a-z]{2,6}[-_]){1,3}", value)  # a key's prefix alone
        or re.match(_PLACEHOLDER, value)
        or re.fullmatch(_ALGORITHM, low)
    )


def is_random(value: str) -> bool:
    """Whether the value looks generated: no spaces, and digits among letters or restless letter case."""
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
    """Whether the value has the digits or symbols that set a password apart from the words around it."""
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


def is_generated(value: str) -> bool:
    """Whether the value is long and changes between digits, capitals and small letters as only a key does."""
    if len(value) < 16 or not re.fullmatch(r"[\w+/.~=%|:-]+", value, re.ASCII) or not is_literal(value):
        return False
    if not re.search(r"[A-Za-z\d]{10}|^[A-Z\d]{4,6}(?:-[A-Z\d]{4,6}){3,}$", value):
        return False
    if re.search(r"^[a-z]+/[a-z]|[:/][a-z]{4,}[:/]|^[a-z]{3,}\d*:|\.[a-z]{2,4}$", value):
        return False  # a path, a file or a name with a namespace
    return _is_restless(value) or len(re.findall(r"\d[A-Za-z]", value)) >= 4


def is_password(value: str) -> bool:
    """Whether the value looks like a password and like nothing else, for places where a label is weak proof."""
    if not (6 <= len(value) <= 128 and value.isascii() and " " not in value and is_literal(value)):
        return False
    if re.search(_TECHNICAL, value) or not re.search("[A-Za-z]{2}", value):
        return len(value) != 40 and is_generated(value) and not is_uuid(value)
    marked = re.search(r"\d.*\d|[a-z][01345][a-z]|\w[!@#$%^&*]\w|\d[!@#$%^&*]", value)
    return bool(marked) or (len(value) >= 10 and _is_restless(value))


def is_strong_password(value: str) -> bool:
    """Whether the value mixes letters, digits and symbols as a password must, and is no address, version or ticket."""
    if not (
        8 <= len(value) <= 48 and re.search(r"\d", value) and re.search("[a-z]", value) and is_literal(value)
    ):
        return False
    if re.search(
        r"[/?]|\.\w|%[\dA-F]{2}\D.*%|%20|\$[A-Z_]{3}|@v?\d\d?$|^[A-Z_]+@|@sha\d|\*\*$|#L\d|(?i:^(?:issue|pull|pr|bug)s?#)",
        value,
    ):
        return False
    # Without a capital, only an ending such as "22!" sets it apart from user@host1 and repo#12.
    return bool(re.search(r"[A-Z]|[a-z]\d{2,}[!$*]$", value))


def is_uuid(value: str) -> bool:
    return bool(re.fullmatch(r"(?i)[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}", value))


def _is_restless(value: str) -> bool:
    """Whether the value's runs of digits, capitals and small letters are shorter than words are."""
    runs = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", value)
    return sum(map(len, runs)) < 3 * len(runs)
