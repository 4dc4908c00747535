"""Finding the entries in a model's reply, whatever prose, reasoning or code fence is around them."""

import json
import re
from typing import Any

import msgspec

from backstory.errors import BackstoryError
from backstory.memory.learn.instructions import FIRST_LINE
from backstory.text.clean import one_line

MAX_REPLY_CHARS = 1 << 20
MAX_ENTRIES = 100

_START = re.compile(r'"entries"\s{0,99}:\s{0,99}(?=\[)')
_OBJECTS = re.compile(r"\[\s{0,99}\{")
# A list of entries that is under no key. The first alternative passes over one that is.
_BARE = re.compile(
    r'"\s{0,99}:\s{0,99}\[|(\[)\s{0,99}\{\s{0,99}"(?:text|kind|sources|quotation|cues)"\s{0,99}:'
)
_NONE = re.compile(r"(?:```\w*\s*)?\[\s*\](?:\s*```)?")


class ModelError(BackstoryError):
    """A model could not be asked, or its reply cannot be used. The digest stays unread."""


class Proposed(msgspec.Struct):
    """One entry of a reply, as yet unchecked."""

    text: str
    kind: str
    sources: list[str] | str
    quotation: str
    cues: list[str] | str | None = None
    on_command: list[str] | str | None = None
    on_path: list[str] | str | None = None
    supersedes: str | None = None
    repeats: str | None = None


def entries_in(reply: str) -> list[Any]:
    """The reply's list of entries, under an "entries" key or by itself."""
    if len(reply) > MAX_REPLY_CHARS:
        raise ModelError(f"The reply is longer than {MAX_REPLY_CHARS:,} characters.")
    if FIRST_LINE in reply:
        raise ModelError("The reply repeats the instructions instead of answering them.")
    if reply.lstrip().startswith("<think>"):
        reply = reply.partition("</think>")[2].strip() or reply
    if _NONE.fullmatch(reply.strip()):
        return []
    if not (starts := _starts(reply)):
        begins = f"It begins: {one_line(reply, 160)}" if reply.strip() else "It is empty."
        raise ModelError(f'The reply has no JSON object with a list of "entries". {begins}')
    try:
        found: list[Any] = json.JSONDecoder(strict=False).raw_decode(reply.rstrip(), starts[-1])[0]
    except json.JSONDecodeError as error:
        if error.pos >= len(reply.rstrip()) - 5 or error.msg.startswith("Unterminated"):
            raise ModelError("The reply was cut off before its JSON ended.") from None
        raise ModelError(f"The reply is not valid JSON: {error}.") from None
    except (ValueError, RecursionError):
        raise ModelError("The reply's JSON is nested too deeply, or has too long a number.") from None
    if len(found) > MAX_ENTRIES:
        raise ModelError(f"The reply has {len(found):,} entries, and at most {MAX_ENTRIES} are taken.")
    return found


def _starts(reply: str) -> list[int]:
    """Where lists begin, of which the last counts: an earlier one is a draft. Prose may mention an empty one."""
    keyed = [each.end() for each in _START.finditer(reply)]
    filled = [start for start in keyed if _OBJECTS.match(reply, start)]
    return filled or [each.start() for each in _BARE.finditer(reply) if each[1]] or keyed


def listed(value: list[str] | str | None) -> list[str]:
    """Small models often give one string for a list of them."""
    return [each.strip() for each in ([value] if isinstance(value, str) else value or []) if each.strip()]
