"""Read the value that a pattern points at, and judge by it and by the words around it whether it is a secret."""

import re
from collections.abc import Callable, Iterator

from backstory.text.secrets import named_values, nearby
from backstory.text.secrets.lookalikes import (
    BLANK,
    MARK,
    could_be_chosen,
    is_code,
    is_generated,
    is_literal,
    is_password,
    is_random,
    is_unlike_a_word,
    is_uuid,
)
from backstory.text.secrets.named_values import Candidate

_VALUE = re.compile(
    r"""(?P<quote>\\{0,3}["'`])(?P<quoted>(?:(?!(?P=quote))(?:\\.|[^\n])){0,300}+)(?P=quote)"""
    r"""|\\{0,3}["'`“‘]?(?P<bare>(?:(?![&;,][\w ]{1,30}=)[!#-&(-\[\]-_a-~À-ſ])+)""",
    re.ASCII,
)
_LONGEST_REREAD = 64
_PUNCTUATION = ".,;:)]}>?"
_USER_FLAG = (
    r"(?<!\S)(?:-[uUl]|--user(?:name)?|--login)[ =]?[^\s-]\S*(?: +--?[a-zA-Z][\w-]*(?:[ =][^\s-]\S*)?)* +$"
)


def spans(reading: str, first: re.Match[str], text: str) -> Iterator[tuple[int, int]]:
    """Where the secrets are that a pattern points at, from its first match on."""
    match: re.Match[str] | None = first
    while match:
        position = match.end()
        for found in _READERS.get(reading, _value)(text, match):
            if found.end - found.start > _LONGEST_REREAD:
                # Reading a long value again for each name inside it would be quadratic.
                position = max(position, found.end)
            if _TESTS[reading](found):
                yield found.start, found.end
        match = first.re.search(first.string, position)


def _value(text: str, match: re.Match[str]) -> Iterator[Candidate]:
    """The match's last group or, if it has none, the quoted or bare value after it."""
    if match.lastindex:
        yield Candidate(text, match.start(), *match.span(match.lastindex), False)
    elif value := _VALUE.match(text, match.end()):
        quoted = value["quote"] is not None
        start, end = value.span("quoted" if quoted else "bare")
        if not quoted and MARK not in value[0]:
            end = start + len(re.split(r"[)}]https?://", value["bare"])[0].rstrip(_PUNCTUATION))
            if text[start - 2 : start] == "**":
                end = start + len(text[start:end].removesuffix("**"))
        yield Candidate(text, match.start(), start, end, quoted)


def _whole_key(text: str, match: re.Match[str]) -> Iterator[Candidate]:
    """The match's last group or, if it has none, the whole match."""
    yield Candidate(text, match.start(), *match.span(match.lastindex or 0), False)


def _preceding(text: str, match: re.Match[str]) -> Iterator[Candidate]:
    """The word before "is the password" or "as the password"."""
    expression = r"""(?<!\S)["'`]?([^\s"'`]+)["'`]? (?:is|as) (?:(?:the|my|your) )?(?:\w+ )?$"""
    if word := re.compile(expression).search(text, max(0, match.start() - 80), match.start()):
        yield Candidate(text, word.start(1), *word.span(1), False)


def _column(text: str, match: re.Match[str]) -> Iterator[Candidate]:
    """The cells of a Markdown table below the heading at which the match starts."""
    column = text[max(0, match.start() - 300) : match.start()].rpartition("\n")[2].count("|")
    cell = re.compile(rf"\n(?:\|[^|\n]*+){{{max(0, column - 1)}}}\| *+`?([^\s|`]++)`? *+\|")
    for row in cell.finditer(text, *match.span(1)):
        yield Candidate(text, row.start(1), *row.span(1), False)


def _is_prefixed_key(found: Candidate) -> bool:
    # Names such as sk-learn-pipeline-example share a prefix with keys, but only change kind at dashes.
    unlike_a_name = r"[A-Za-z]\d+[A-Za-z]|[a-z][A-Z]{2}|\d{9}|[a-z]{24}|[A-Z]{16}"
    return "xxxx" not in found.value.lower() and bool(re.search(unlike_a_name, found.value))


def _names_a_place(found: Candidate) -> bool:
    """Whether "the password to ..." goes on with where it is put, not with what it is changed to."""
    moved = r"(?i)\b(?:move|send|pass|copy|write|add|rename|save)\w* (?:\S+ ){0,3}$"
    return found.link.endswith(" to ") and bool(re.search(moved, found.before))


def _is_stated(found: Candidate) -> bool:
    """Whether "the password is ..." goes on with the password, which may be a plain word."""
    value, quoted, before, after = found.value, found.quoted, found.before, found.after
    head = found.link.lower().rstrip("\\\"'`")
    if not is_literal(value) or (head.endswith(": ") and head.count(" ") == 1):
        return False  # an assignment is judged by its name
    if is_code(value) and re.search(r"[.(\[<:]|^[a-z_]+$", value):
        return False
    if _names_a_place(found):
        return False
    if is_unlike_a_word(value):
        return not (quoted and value != value.strip())
    declared = re.search(r" (?:is|was|be)\b", head) or (
        head.endswith(" to ") and re.search(r"(?i)\b(?:(?:re)?set|changed?|updated?) (?:\S+ ){0,3}$", before)
    )
    if quoted:
        return value == value.strip() and bool(declared or re.search(r"(?i)(?:with|and) $", before))
    ends_clause = re.match(r"[.,;)]?(?:\s*$|\n)|[.,;] | (?:and|but|for) ", after)
    return bool(declared and ends_clause) and could_be_chosen(value)


def _is_first_after_label(found: Candidate) -> bool:
    """Whether no secret was already taken out between the label and the value."""
    return MARK not in found.link and BLANK not in found.link


def _is_said_password(found: Candidate) -> bool:
    label = named_values.name(found).lower()
    if label == "pass" and not (" is " in found.link[:8] or named_values.follows_a_user(found)):
        return False
    if label == "pass" and found.link.startswith("PASS"):
        return False  # a test's verdict
    if "\n" in found.link and found.after[:1] not in ("", "\n", "\r"):
        return False
    if _names_a_place(found):
        return False
    return (
        named_values.kind(found) in ("password", "short")
        and _is_first_after_label(found)
        and is_password(found.value)
    )


def _is_said_key(found: Candidate) -> bool:
    if found.link.lower().startswith("cookie"):
        return is_generated(found.value)
    if "\n" in found.link and found.after[:1] not in ("", "\n", "\r", "`"):
        return False  # the next line of a listing
    return _is_first_after_label(found) and named_values.is_key(found)


def _is_header_value(found: Candidate) -> bool:
    """Whether an unknown X- header carries a credential: a generated value under a name that is no id's or hash's."""
    harmless = (
        r"(?i)(?<!session)-id\b|trace|request|hash|sha\d|md5|tag|checksum|digest|nonce|version|cache|ref|by:"
    )
    mixed = re.search("[A-Z]", found.value) and re.search("[g-z]", found.value)
    return bool(mixed) and is_generated(found.value) and not re.search(harmless, found.link)


def _is_foreign(found: Candidate) -> bool:
    """Whether the value after another language's word for password is one."""
    direct = re.fullmatch(r"(?i)(?!clave|parola)\S+ ?(?:ist|lautet|est|es|é|is)?[:=]? ?.?", found.link)
    simple = direct and re.fullmatch(r"[A-Za-z]{4,}\d", found.value) and is_literal(found.value)
    return _is_first_after_label(found) and bool(simple or is_password(found.value))


def _is_flag_value(found: Candidate) -> bool:
    value = found.value
    # Prose and help pages also name flags: "the --password option", "--password PASSWORD".
    return (
        bool(re.search(r"(?<![\w-])--(?!no-|ask-)(?:[a-z]{1,12}-){0,3}$", found.before))
        and is_literal(value)
        and value not in ("flag", "option", "argument", "parameter", "switch")
        and (found.quoted or is_unlike_a_word(value) or not value.isupper())
    )


def _is_short_flag_value(found: Candidate) -> bool:
    """Whether -p of an unknown program is a password: it follows a user's flag or has every kind of character."""
    if not is_password(found.value):
        return False
    command = re.split(r"[|;&]|(?<!\\)\n", found.text[max(0, found.cue - 200) : found.cue - 1])[-1]
    if found.link[0] == "p" and re.search(r"\b(?:mysql|mariadb|mkdir)", command):
        return False  # a database or a folder
    strong = all(re.search(kind, found.value) for kind in ("[A-Z]", "[a-z]", r"\d", "[!@#%&*]"))
    return (strong and found.link[0] == "p") or bool(re.search(_USER_FLAG, command.replace("\\\n", " ")))


def _is_paired(found: Candidate) -> bool:
    return (
        _is_first_after_label(found)
        and is_password(found.value)
        and found.after[:1] != "/"
        and not is_code(found.value)
    )


def _is_after_user(found: Candidate) -> bool:
    user = r"(?<![\w/.:@-])(?:[\w.+-]+@[\w.-]+|admin|root|administrator)$"
    return bool(re.search(user, (found.before + re.split("[ :/]", found.link)[0]).lower())) and _is_paired(
        found
    )


def _is_beside_another_script(found: Candidate) -> bool:
    """Whether a Latin word some way after a label in another script is the password, and no product's name."""
    return is_password(found.value) and (len(found.value) >= 8 or len(found.link) <= 12)


def _has_a_secret_cookie(found: Candidate) -> bool:
    values = [cookie.partition("=")[2] for cookie in found.value.split(";")]
    return is_literal(found.value) and any(is_random(value) or is_password(value) for value in values)


_READERS = {
    "key": _whole_key,
    "preceding": _preceding,
    "column": _column,
    "near password": nearby.words_with_symbols,
}
_TESTS: dict[str, Callable[[Candidate], bool]] = {
    "any": lambda found: True,
    "key": _is_prefixed_key,
    "literal": lambda found: is_literal(found.value),
    "chosen": lambda found: (
        is_literal(found.value) and (is_unlike_a_word(found.value) or could_be_chosen(found.value))
    ),
    "password": lambda found: is_password(found.value),
    "preceding": lambda found: is_password(found.value),
    "column": lambda found: is_password(found.value),
    "random": lambda found: is_random(found.value),
    "generated": lambda found: is_generated(found.value) and not is_uuid(found.value),
    "credential": lambda found: is_literal(found.value) and not re.fullmatch(r"[a-z]{1,14}\.?", found.value),
    "code": lambda found: bool(re.search(r"\d", found.value)) and is_literal(found.value),
    "openssl": lambda found: (
        is_literal(found.value) and bool(re.search(r"-pass(?:in|out|word)? $", found.before))
    ),
    "session": lambda found: is_generated(found.value) and not found.link.startswith("sessionI"),
    "strong": nearby.is_password,
    "header": _is_header_value,
    "near password": nearby.is_password,
    "near key": lambda found: _is_first_after_label(found) and nearby.is_key(found),
    "qualified": named_values.is_qualified,
    "cookies": _has_a_secret_cookie,
    "assigned": named_values.is_assigned,
    "beside": named_values.is_beside,
    "listed": named_values.is_listed,
    "stated": _is_stated,
    "said password": _is_said_password,
    "said key": _is_said_key,
    "foreign": _is_foreign,
    "other script": _is_beside_another_script,
    "flag": _is_flag_value,
    "short flag": _is_short_flag_value,
    "paired": _is_paired,
    "after user": _is_after_user,
}
