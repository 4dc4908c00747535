"""Replace secrets with a mark, keeping the words around them."""

import re
from collections.abc import Iterator
from functools import cache

from backstory.text.secrets import custom_patterns
from backstory.text.secrets.lookalikes import (
    MARK,
    could_be_chosen,
    is_code,
    is_literal,
    is_random,
    is_unlike_a_word,
)
from backstory.text.secrets.patterns import BY_WORD, CJK, KEYS, Pattern

Span = tuple[int, int]


# One byte for all that keys are made of, so that a plain substring search finds a run as long as a key.
_RUNS = bytes(120 if chr(byte).isalnum() or byte in b"_-.%+" else 32 for byte in range(256))
_KEY_RUN = b"x" * 20
_ALPHANUMERIC = bytes(byte if chr(byte).isalnum() else 32 for byte in range(256))
_KEY_HINTS = [hint.encode() for pattern in KEYS for hint in pattern.hints]
# Most prefixes start with a whole word (ghp_, sk-), perhaps after a literal \n; one set lookup covers those.
_KEY_WORDS = {
    newline + hint.translate(_ALPHANUMERIC).split()[0] for hint in _KEY_HINTS for newline in (b"", b"n")
}
_KEY_STARTS = [hint.decode() for hint in _KEY_HINTS if hint.lstrip(b":").isalnum()]
_WORDS = tuple(BY_WORD)
_VALUE = (
    r"""(?P<quote>\\{0,3}["'`])(?P<quoted>(?:(?!(?P=quote))(?:\\.|[^\n])){0,300}+)(?P=quote)"""
    r"""|\\{0,3}["'`“‘]?(?P<bare>(?:(?![&;,][\w ]{1,30}=)[!#-&(-\[\]-_a-~À-ſ])+)"""
)
_PASSWORD_NAME = r"(?:password|passwd|passphrase|passcode|[_.-](?:pass|pwd?)|(?:db|ssh|user|admin)pass)$"
_SECRET_NAME = (
    r"(?:secret|secret_key_base|(?:api|access|auth|secret|private|signing|encryption|master|license|account"
    r"|subscription|client|app|service|role|admin)[_. -]?key(?:-data)?|token|(?<![a-z])auth)$"
)
_ID_NAME = (
    r"(?:page|next|continuation|cancel|cancellation|sync|idempotency|cache|public|pub|sort|partition)"
    r"[_-]?(?:token|key)$"
)
_LONGEST_REREAD = 64
_PASSES = 4

_compiled = cache(lambda expression: re.compile(expression, re.ASCII))


def redact(text: str) -> str:
    """The text with each secret value replaced by `[redacted]`. Redacting twice changes nothing more."""
    # Taking one secret out can bring another within a pattern's reach.
    for _ in range(_PASSES):
        spans = secret_spans(text)
        if not spans:
            break
        kept: list[str] = []
        position = 0
        for start, end in spans:
            if start > position or not kept:
                kept += [text[position:start], MARK]
            position = max(position, end)
        text = "".join(kept) + text[position:]
    return text


def secret_spans(text: str) -> list[Span]:
    """Where the built-in patterns and the user's own find secrets, in order. Spans may overlap."""
    return sorted(custom_patterns.spans(text) + built_in_spans(text))


def built_in_spans(text: str) -> list[Span]:
    """Where the built-in patterns find secrets, in order. Spans may overlap."""
    narrow = text.encode("ascii", "replace")  # one byte a character, so positions carry over
    spans: list[Span] = []
    if " " in text or "=" in text or ":" in text or "</" in text:
        low = narrow.lower().decode()
        for word in _WORDS:
            if word in low:
                for pattern in BY_WORD[word]:
                    spans += _find(pattern, text if pattern.reading == "cased" else low, text)
    if len(text) >= len(_KEY_RUN) and (near := _possible_keys(narrow)):
        for pattern in KEYS:
            if any(map(near.__contains__, pattern.hints)):
                spans += _find(pattern, text, text)
    if not text.isascii():
        spans += _find(CJK, text, text)
    spans.sort()
    return spans


def _possible_keys(narrow: bytes) -> str:
    """The long runs and what comes just before them, if a key prefix may be among them."""
    runs, parts, end = narrow.translate(_RUNS), [], 0
    while (start := runs.find(_KEY_RUN, end)) >= 0:
        end = runs.find(b" ", start) % (len(runs) + 1)  # not found: the end
        parts.append(narrow[max(0, start - 10) : end])
    if not parts:
        return ""
    joined = b" ".join(parts)
    words, near = joined.translate(_ALPHANUMERIC).split(), joined.decode()
    return near if not _KEY_WORDS.isdisjoint(words) or any(map(near.__contains__, _KEY_STARTS)) else ""


def _find(pattern: Pattern, searched: str, text: str) -> Iterator[Span]:
    if pattern.hints and not any(map(searched.__contains__, pattern.hints)):
        return
    position = 0
    while match := _compiled(pattern.expression).search(searched, position):
        position = match.end()
        if pattern.reading in ("key", "whole", "group", "material"):
            start, end = match.span(match.lastindex or 0)
            if _is_secret_match(pattern.reading, text[start:end]):
                yield start, end
        elif value := _compiled(_VALUE).match(text, position):
            quoted = value["quote"] is not None
            start, end = value.span("quoted" if quoted else "bare")
            if end - start > _LONGEST_REREAD:
                position = end  # reading a long value again for each name inside it would be quadratic
            if not quoted:
                end = start + len(text[start:end].rstrip(".,;:)]}>?" if MARK not in value[0] else ""))
            if _is_secret_value(pattern.reading, text, match, (start, end), quoted):
                yield start, end


def _is_secret_match(reading: str, found: str) -> bool:
    if reading == "key":
        # Names such as sk-learn-pipeline-example share a prefix with keys, but only change kind at dashes.
        return "xxxx" not in found.lower() and bool(
            re.search(r"[A-Za-z]\d+[A-Za-z]|[a-z][A-Z]{2}|\d{9}|[a-z]{24}|[A-Z]{16}", found)
        )
    return reading != "group" or is_literal(found)


def _is_secret_value(reading: str, text: str, head: re.Match[str], span: Span, quoted: bool) -> bool:
    value = text[span[0] : span[1]]
    if not is_literal(value):
        return False
    if reading in ("argument", "cased"):
        return True
    if reading == "random":
        return is_random(value)
    if reading == "flag":
        # Prose also names flags: "the --password option".
        plain = "pass" in head[0] and value not in ("flag", "option", "argument", "parameter", "switch")
        return is_random(value) or (plain and (quoted or is_unlike_a_word(value) or not value.isupper()))
    after = text[span[1] : span[1] + 8]
    if reading == "stated":
        return _is_stated(head[0], text[max(0, head.start() - 60) : head.start()], value, after, quoted)
    return _is_assigned(text, head, value, after, quoted)


def _is_stated(head: str, before: str, value: str, after: str, quoted: bool) -> bool:
    if head.endswith(": ") and head.count(" ") == 1:
        return False  # an assignment
    if not head.startswith("pass"):
        return len(value) >= 16 and is_random(value) and not is_code(value) and "/" not in value[:12]
    if is_code(value) and re.search(r"[.(\[<:]|^[a-z_]+$", value):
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


def _is_assigned(text: str, head: re.Match[str], value: str, after: str, quoted: bool) -> bool:
    before = text[max(0, head.start() - 60) : head.start()]
    lead = before.rstrip("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-")
    word = re.split(r"[^\w-]", text[head.start() : head.end()])[0]
    name, sign = before[len(lead) :] + word, head[0][len(word) :]
    low = name.lower()
    # In a shell, an env file or a query string, even a plain word after the sign is a value.
    shell = sign == "=" and (name.isupper() or name.startswith("-") or lead.endswith(("?", "&", ";")))
    annotation = sign == ": " and re.fullmatch(r"(?:[A-Z]+[a-z]{3,}\d{0,3})+[A-Z][a-z]{2,}", value)
    if not (quoted or shell) and (annotation or is_code(value)):
        return False
    if re.search(_PASSWORD_NAME, low):
        if quoted:
            return value == value.strip() and (value.isascii() or is_unlike_a_word(value))
        alone = lead.rstrip(" \t-")[-1:] in ("", "\n") and after[:1] in ("", "\n", "\r") and sign != " = "
        return shell or is_unlike_a_word(value) or (alone and could_be_chosen(value))
    if low in ("pass", "pwd", "pw"):
        # Also a test's verdict and the working directory.
        if quoted or sign == "=":
            return is_unlike_a_word(value) and value.isalnum() and not value.isdigit()
        return name != "PASS" and bool(
            re.fullmatch(r"[A-Za-z]+\d+[!@#$%&*]*[A-Za-z][A-Za-z\d!@#$%&*]{2,40}", value)
        )
    if re.search(_ID_NAME, low):
        return False
    if re.search(_SECRET_NAME, low) or (low == "key" and lead.lower().endswith("api ")):
        chosen = (shell or (quoted and "secret" in low)) and low not in ("token", "auth") and "_" in low
        return is_random(value) or (
            chosen and len(value) >= 6 and not (" " in value or value.isdigit() or is_code(value))
        )
    return name.endswith("_KEY") and name.isupper() and len(value) >= 20 and is_random(value)
