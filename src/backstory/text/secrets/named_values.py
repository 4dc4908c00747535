"""Judge a value by the name that it stands beside: DB_PASSWORD, apiKey, --token."""

import re
from typing import Literal, NamedTuple

from backstory.text.secrets.lookalikes import (
    could_be_chosen,
    is_code,
    is_generated,
    is_literal,
    is_password,
    is_random,
    is_unlike_a_word,
    is_uuid,
)

_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
_ENDING = (
    r"[_-]?(?:\d\d?|prod(?:uction)?|dev|staging|test|local|live|old|new|admin|root|value|confirm(?:ation)?)$"
)
_PASSWORD_NAME = (
    r"(?:password|passwd|passphrase|passcode|passwor?t|passwrd|[_.-](?:pass|pwd?)|(?<![a-z])psk"
    r"|(?:db|ssh|user|admin|root|store|key|require|bind|smtp|mail|wifi)(?:pass|pwd?)|masterauth)$"
)
_SECRET_NAME = (
    r"(?:secret|secret_key_base|(?:api|access|auth|secret|private|signing|encryption|master|licen[sc]e|account"
    r"|subscription|client|app|application|service|role|admin|shared|unseal)[_. -]?key(?:-data)?|token"
    r"|(?<![a-z])auth)$"
)
_ID_NAME = (
    r"(?:page|next|continuation|cancel|cancellation|sync|idempotency|cache|public|pub|publishable|sort|partition"
    r"|primary|foreign|object|row|hash|lookup|dedupe?|gpg|pgp|host|ssh|site|websocket|s3|storage|file|map|index|lock"
    r"|routing|session(?=.?key)|project(?=.?key))[_ -]?(?:token|key)$"
)
# Endings that make a name say something about a secret, rather than hold it.
_ATTRIBUTE = (
    r"(?:hash|id|name|file|path|dir|url|uri|arn|ref|address|header|field|input|label|selector|text|hint|regex|pattern"
    r"|policy|rule|type|format|algo|algorithm|encoder|encoding|version|prefix|digest|fingerprint|sha\d*|error|message)s?$"
    r"|public|cache"
)

Kind = Literal["password", "short", "secret", "key", "other"]


class Candidate(NamedTuple):
    """A value that may be a secret, and the position of the cue that led to it."""

    text: str
    cue: int
    start: int
    end: int
    quoted: bool

    @property
    def value(self) -> str:
        return self.text[self.start : self.end]

    @property
    def before(self) -> str:
        """The text just before the cue."""
        return self.text[max(0, self.cue - 60) : self.cue]

    @property
    def link(self) -> str:
        """The text from the cue up to the value."""
        return self.text[self.cue : self.start]

    @property
    def after(self) -> str:
        """The text just after the value."""
        return self.text[self.end : self.end + 8]


def name(found: Candidate) -> str:
    """The whole name that the cue is part of."""
    return found.before[len(_lead(found)) :] + re.split(r"[^\w-]", found.link, maxsplit=1, flags=re.ASCII)[0]


def _lead(found: Candidate) -> str:
    return found.before.rstrip(_NAME_CHARACTERS)


def kind(found: Candidate) -> Kind:
    """What the name says of its value. A "short" name (pass, pwd) or a "key" has harmless meanings too."""
    low = re.sub(_ENDING, "", name(found).lower())
    if re.search(_PASSWORD_NAME, low):
        return "password"
    if low in ("pass", "pwd", "pw"):
        return "short"
    if low in ("key", "token"):
        low = _lead(found)[-20:].lower() + low  # "API key", "cache key"
    if re.search(_ID_NAME, low):
        return "other"
    if re.search(_SECRET_NAME, low):
        return "secret"
    return "key" if re.search(r"(?:key|salt|pepper|(?<![a-z])pat|credentials?)$", low) else "other"


def names_an_id(found: Candidate) -> bool:
    """Whether the name is that of a key or token that opens nothing: a cache key, a page token."""
    return bool(re.search(_ID_NAME, (_lead(found)[-20:] + name(found)).lower().removesuffix("s")))


def is_qualified(found: Candidate) -> bool:
    """Whether a name that goes on after its label, such as PASSWORD_DB, is assigned a secret."""
    label = name(found)
    if re.search(_ATTRIBUTE, label.lower()) or (not found.quoted and is_code(found.value)):
        return False
    if re.match("(?i)pass|senha", found.link):
        return is_password(found.value)
    return (
        label.isupper()
        and is_generated(found.value)
        and not (is_uuid(found.value) or found.value[:2] == "0x")
    )


def follows_a_user(found: Candidate) -> bool:
    """Whether a user is named shortly before the cue."""
    return bool(
        re.search(
            r"(?i)\b(?:user(?:name)?|login|e-?mail|in as|account|admin|root|ssid)\b", found.before[-45:]
        )
    )


def is_key(found: Candidate) -> bool:
    """Whether the value is long and generated, and its name could be a secret's."""
    if not is_generated(value := found.value):
        return False
    if (what := kind(found)) != "key":
        return what == "secret"
    label = name(found)
    if re.search(r"(?i)\b(?:my|this|our|your|new) $", found.before):
        return not is_uuid(value)
    if len(value) < 20 or is_uuid(value):
        return False
    if label.isupper() or not label.lower().endswith("key"):
        return True
    # Hashes are the keys of maps and caches, and "key" alone is any field's name.
    bare_field = label.lower() == "key" and not re.search(r"[A-Za-z] $", found.before)
    return not bare_field and bool(re.search("[A-Z]", value) and re.search("[g-z]", value))


def is_beside(found: Candidate) -> bool:
    """Whether a value that follows a name with no sign of assignment is a secret."""
    value = found.value
    if not (is_password(value) or is_generated(value) or is_random(value)):
        return False
    what, label = kind(found), name(found)
    if what == "password":
        return is_password(value) and (found.quoted or not is_code(value))
    if what == "short":
        return is_password(value) and (label.lower() != "pass" or follows_a_user(found))
    if what == "secret" and label.startswith("-") and is_random(value) and not is_code(value):
        return True
    return is_key(found) or (what == "secret" and found.quoted and "_" in label and is_password(value))


def is_listed(found: Candidate) -> bool:
    """Whether the value of a named field or XML element is a secret."""
    what = kind(found)
    if what == "password" or (what == "secret" and name(found).isupper()):
        in_attribute = found.link.endswith(('">', "'>"))  # also <label for="password">
        return is_password(found.value) if in_attribute else is_literal(found.value) and found.value.isascii()
    return is_random(found.value) if what == "secret" else is_key(found)


def is_assigned(found: Candidate) -> bool:
    """Whether a value after "=" or ":" is a secret."""
    value, quoted = found.value, found.quoted
    if len(value) < 3 or (what := kind(found)) == "other" or not is_literal(value):
        return False
    if value[0] == "+" and found.link[-1] in "\"'":
        return False  # "password="+name
    label, lead = name(found), _lead(found)
    sign = re.sub(r"^[\w-]+|\\*[\"'`]$", "", found.link)
    # In a shell, an env file or a query string, even a plain word after the sign is a value.
    shell = sign == "=" and (label.isupper() or label.startswith("-") or lead.endswith(("?", "&", ";")))
    annotation = sign == ": " and re.fullmatch(r"(?:[A-Z]+[a-z]{3,}\d{0,3})+[A-Z][a-z]{2,}", value)
    if not (quoted or shell or is_generated(value)) and (annotation or is_code(value)):
        return False
    if what == "password":
        if quoted:
            return value == value.strip() and (value.isascii() or is_unlike_a_word(value))
        alone = (
            lead.rstrip(" \t-")[-1:] in ("", "\n") and found.after[:1] in ("", "\n", "\r") and sign != " = "
        )
        return shell or is_unlike_a_word(value) or is_password(value) or (alone and could_be_chosen(value))
    if what == "short":
        # Also a test's verdict and the working directory.
        if quoted or sign == "=":
            return is_password(value) or (is_unlike_a_word(value) and value.isalnum() and not value.isdigit())
        return label != "PASS" and is_password(value)
    if what == "secret":
        low = label.lower()
        chosen = (shell or (quoted and "secret" in low)) and low not in ("token", "auth") and "_" in low
        return (
            is_random(value)
            or ("secret" in low and is_password(value))
            or (chosen and len(value) >= 6 and not (" " in value or value.isdigit() or is_code(value)))
        )
    if label.isupper() and label.endswith(("_KEY", "_SALT")):
        return (
            len(value) >= 20
            and is_random(value)
            and (is_generated(value) or not re.search("[-_/:]", value) or "SALT" in label)
        )
    return is_key(found)
