"""The file that `export` writes and `import` reads: one entry a line, as a JSON object."""

import json
import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal, TextIO

import msgspec

from backstory.errors import InvalidInputError
from backstory.memory import triggers
from backstory.memory.entries import MAX_SOURCES, clean_cues, clean_text, domain_scope
from backstory.model import ENTRY_KINDS, USER, Entry, EntryKind, Project, Triggers
from backstory.text import times
from backstory.text.clean import one_line
from backstory.text.secrets.redact import redact

MAX_LINE_CHARS = 500_000
MAX_FILE_CHARS = 500_000_000
MAX_ENTRIES = 500_000

_LAST_TIME = 253_402_214_400_000  # the end of the year 9999
_STATUSES = ("active", "forgotten", "superseded")
_CASELESS = ("kind", "status", "id", "supersedes", "superseded_by", "everywhere", "pinned", "hold")
_NOT_IN_A_PATH = re.compile("[\x00-\x1f\ud800-\udfff]")
_SURROGATE = re.compile("[\udc80-\udcff]")

_EntryId = Annotated[str, msgspec.Meta(pattern=r"\Aent_[0-9a-f]{12}\Z")]
_TurnId = Annotated[str, msgspec.Meta(pattern=r"\Atrn_[0-9a-f]{12,32}\Z")]
_Name = Annotated[str, msgspec.Meta(pattern=r"\A\w[\w .@-]{0,63}\Z")]
_Path = Annotated[str, msgspec.Meta(max_length=4096)]


class EntryLine(msgspec.Struct, omit_defaults=True, gc=False):
    text: str
    kind: EntryKind = "fact"
    cues: tuple[str, ...] = ()
    cwd: _Path | None = None
    remote: _Path | None = None  # finds the project where the directory is gone, or holds another
    domain: str | None = None
    everywhere: bool = False
    id: _EntryId | None = None
    created_at: str | None = None
    author: _Name = USER
    imported_from: _Name | None = None
    sources: Annotated[tuple[_TurnId, ...], msgspec.Meta(max_length=MAX_SOURCES)] = ()
    pinned: bool = False
    status: Literal["active", "forgotten", "superseded"] = "active"
    supersedes: _EntryId | None = None
    superseded_by: _EntryId | None = None
    on_command: tuple[str, ...] = ()
    on_path: tuple[str, ...] = ()
    hold: bool = False

    @property
    def triggers(self) -> Triggers:
        return Triggers(self.on_command, self.on_path, self.hold)


def written(entry: Entry, project: Project | None) -> str:
    scope: dict[str, object] = {"domain": entry.scope.domain} if entry.scope.domain else {"everywhere": True}
    if project:
        scope = {"cwd": project.path or project.id, "remote": project.remote}
    fields = {"id": entry.id, "text": entry.text, "kind": entry.kind, "cues": entry.cues, **scope}
    fields["created_at"] = times.iso(entry.at)
    for name in ("author", "imported_from", "sources", "pinned", "status", "supersedes", "superseded_by"):
        fields[name] = getattr(entry, name)
    fields |= {name: value for name, value in entry.triggers._asdict().items() if value}
    line = json.dumps(
        {name: value for name, value in fields.items() if value is not None}, ensure_ascii=False
    )
    # Some readers of JSON Lines take these for the end of a line.
    return line.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")


def read(file: TextIO, cwd: str | None, unknown: set[str]) -> Iterator[tuple[int, EntryLine]]:
    """Each entry, cleaned and redacted, with its line's number. Keys that mean nothing are added to `unknown`.

    `file` is open with errors="surrogateescape". `cwd` is for the lines that have no scope.
    """
    chars = count = 0
    for number, text in enumerate(iter(lambda: file.readline(MAX_LINE_CHARS + 1), ""), 1):
        try:
            chars, count = chars + len(text), count + (not text.isspace())
            if len(text) > MAX_LINE_CHARS:
                raise InvalidInputError(f"A line has at most {MAX_LINE_CHARS:,} characters, and one entry.")
            if chars > MAX_FILE_CHARS or count > MAX_ENTRIES:
                raise InvalidInputError(
                    f"A file has at most {MAX_ENTRIES:,} entries and {MAX_FILE_CHARS:,} characters. Split it."
                )
            # Joined files have a byte order mark where each began.
            if text := text.lstrip("\ufeff").strip():
                yield number, _cleaned(_line(_object(text), unknown), cwd)
        except InvalidInputError as error:
            raise refusal(number, str(error)) from None


def refusal(number: int, cause: str) -> InvalidInputError:
    return InvalidInputError(f"Line {number}: {cause} Nothing was imported.")


def _object(text: str) -> dict[str, Any]:
    if "\0" in text or (not text.isascii() and _SURROGATE.search(text)):
        raise InvalidInputError("This is not UTF-8 text. Save the file as UTF-8.")
    if not text.startswith("{"):
        raise InvalidInputError(
            'Each line must be one JSON object, such as {"text": "…", "everywhere": true}.'
        )
    try:
        found: dict[str, Any] = _DECODER.decode(text)
    except json.JSONDecodeError as error:
        raise InvalidInputError(
            f"Each line must be one whole JSON object; this one fails at column {error.colno} ({error.msg})."
        ) from None
    except (RecursionError, ValueError):
        raise InvalidInputError("A value is too deeply nested or too large.") from None
    return found


def _tidy(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Keys in any case. A key with null or "" is as good as absent."""
    fields = {}
    for key, value in pairs:
        if (name := key.strip().lower()) in fields:
            raise InvalidInputError(f"The key {one_line(name, 40)!r} is there twice.")
        if isinstance(value, str) and name != "text":
            value = value.strip().lower() if name in _CASELESS else value.strip()  # noqa: PLW2901
        if value not in (None, ""):
            fields[name] = value
    return fields


_DECODER = json.JSONDecoder(object_pairs_hook=_tidy, strict=False)


def _line(fields: dict[str, Any], unknown: set[str]) -> EntryLine:
    if len(unknown) < 10:
        unknown.update(one_line(key, 40) for key in fields.keys() - EntryLine.__struct_fields__)
    if "text" not in fields:
        raise InvalidInputError('It needs a "text".')
    for key, allowed in (("kind", ENTRY_KINDS), ("status", _STATUSES)):
        if fields.get(key, allowed[0]) not in allowed:
            shown = one_line(redact(str(fields[key])[:200]), 40)
            raise InvalidInputError(f'The "{key}" is one of {", ".join(allowed)}, not {shown!r}.')
    try:
        return msgspec.convert(fields, EntryLine, strict=False)
    except (msgspec.ValidationError, UnicodeEncodeError) as error:
        raise InvalidInputError(f"{error}.".replace("`$.", "`")) from None


def _cleaned(line: EntryLine, cwd: str | None) -> EntryLine:
    scopes = bool(line.cwd) + bool(line.domain) + line.everywhere
    if scopes > 1 or not (scopes or cwd):
        hint = "" if scopes else " Or give --cwd DIR for all lines without one."
        raise InvalidInputError(f'It needs exactly one of "cwd", "domain" and "everywhere": true.{hint}')
    if _NOT_IN_A_PATH.search(f"{line.cwd}{line.remote}"):
        raise InvalidInputError(
            'Its "cwd" or "remote" holds a control character. Write each backslash twice.'
        )
    line.cwd = line.cwd if scopes else cwd
    # An export may hold any domain that the setting allows, and its entries must still be found under that name.
    if line.domain and not (
        line.id and line.domain == line.domain.lower().strip() and min(line.domain) >= " "
    ):
        line.domain = domain_scope(line.domain).domain
    line.text, line.cues = clean_text(line.text), tuple(clean_cues(line.cues))
    if any(line.triggers):
        line.on_command, line.on_path, _ = triggers.cleaned(line.triggers)
        if not line.triggers.patterns:
            raise InvalidInputError('A "hold" needs an "on_command" or an "on_path".')
    line.remote = line.remote and redact(line.remote)
    if line.created_at and not 0 < times.parse(line.created_at[:60]) < _LAST_TIME:
        raise InvalidInputError(f"The date {line.created_at!r} is before 1970 or too far ahead.")
    if line.id and line.id in (line.supersedes, line.superseded_by):
        raise InvalidInputError(f"{line.id} cannot supersede itself.")
    return line
