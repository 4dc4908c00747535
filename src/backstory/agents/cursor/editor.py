"""The editor's chats. Their database also holds sign-in secrets, so only rows of chats are ever selected."""

import zlib
from collections.abc import Generator, Iterable, Iterator
from typing import Any, NamedTuple

import apsw
import msgspec
from msgspec import Raw, Struct

from backstory.agents.cursor import bubbles
from backstory.agents.cursor.bubbles import USER, Bubble, decode
from backstory.agents.cursor.places import directory
from backstory.agents.kit.database import columns, opened
from backstory.agents.kit.events import BadRecord, Checkpoint, Did, Event, Restated, Said, SessionInfo, millis

_CHAT = "composerData:"
_CHECKPOINT_BUBBLES = 2000
_UUID_CHARS = 32


class _Header(Struct, rename="camel"):
    bubble_id: str = ""
    type: int | str | None = None


class _About(Struct, rename="camel"):
    name: str | None = None
    created_at: Any = None
    workspace_identifier: dict[str, Any] | None = None
    subagent_info: dict[str, Any] | None = None
    is_best_of_n_subcomposer: bool | None = None


class _Chat(_About):
    full_conversation_headers_only: list[_Header] | None = None
    generating_bubble_ids: list[str] | None = None
    latest_conversation_summary: Any = None
    # Before bubbles had rows of their own:
    conversation: list[Raw] | None = None
    conversation_map: dict[str, Raw] | None = None


class _Seen(NamedTuple):
    stamp: str  # empty while a reply is awaited
    settled: int = 0  # how many bubbles lie before the last prompt, and are not read again
    check: int = 0  # of their ids
    derived: tuple[str, ...] = ()  # the keys of the answers, plans, commits and summaries found so far


def read(path: str, cursor: bytes | None) -> Iterator[Event]:
    seen = msgspec.json.decode(cursor, type=dict[str, _Seen]) if cursor else {}
    restarted, unsaved = not cursor, 0
    with opened(path) as db:
        stamps = _stamps(db)
        changed = [chat for chat, stamp in stamps.items() if chat not in seen or seen[chat].stamp != stamp]
        # A duplicated chat shares its bubbles' ids, which belong to the chat that is read first.
        for chat in sorted(changed, key=lambda chat: _created(db, chat)):
            before = seen.get(chat, _Seen(""))
            seen[chat] = yield from _chat(db, chat, stamps[chat], before)
            if (unsaved := unsaved + 1 + seen[chat].settled) >= _CHECKPOINT_BUBBLES:
                yield Checkpoint(msgspec.json.encode(seen), restarted)
                restarted, unsaved = False, 0
    yield Checkpoint(msgspec.json.encode({chat: seen[chat] for chat in stamps}), restarted)


def holds(path: str, chat: str) -> bool:
    """Whether the database has this chat's messages."""
    with opened(path) as db:
        found = decode(_value(db, _CHAT + chat), _Chat) if columns(db, "cursorDiskKV") else None
    return bool(
        found and (found.full_conversation_headers_only or found.conversation or found.conversation_map)
    )


def _stamps(db: apsw.Connection) -> dict[str, str]:
    """A stamp for each chat, made without loading it. Cursor replaces a row to change it, so its rowid moves."""
    if not columns(db, "cursorDiskKV"):
        return {}
    sql = """SELECT substr(key, 14), rowid || ' ' || octet_length(value) || ' ' || (
                 SELECT count(*) || ' ' || coalesce(max(b.rowid), 0) FROM cursorDiskKV b
                 WHERE b.key >= 'bubbleId:' || substr(c.key, 14) || ':'
                   AND b.key < 'bubbleId:' || substr(c.key, 14) || ';')
             FROM cursorDiskKV c WHERE key >= 'composerData:' AND key < 'composerData;' AND octet_length(value) > 0"""
    return dict(db.execute(sql))


def _value(db: apsw.Connection, key: str) -> Any:
    return db.execute("SELECT CAST(value AS BLOB) FROM cursorDiskKV WHERE key = ?", (key,)).get


def _created(db: apsw.Connection, chat: str) -> int:
    return millis((decode(_value(db, _CHAT + chat), _About) or _About()).created_at) or 0


def _info(chat: str, about: _About) -> SessionInfo:
    parent = None if about.is_best_of_n_subcomposer else (about.subagent_info or {}).get("parentComposerId")
    return SessionInfo(
        chat,
        cwd=directory((about.workspace_identifier or {}).get("uri")),
        kind="subagent" if parent else None,
        title=about.name,
        parent=str(parent) if parent else None,
        at=millis(about.created_at),
    )


def _described(db: apsw.Connection, chat: str, data: _Chat) -> Iterator[Event]:
    yield SessionInfo(chat, kind="interactive")
    yield _info(chat, data)
    if {"composerId", "value"} <= columns(db, "composerHeaders"):  # newer versions keep these facts apart
        sql = "SELECT CAST(value AS BLOB) FROM composerHeaders WHERE composerId = ? LIMIT 1"
        if about := decode(db.execute(sql, (chat,)).get, _About):
            yield _info(chat, about)


def _listed(data: _Chat) -> tuple[list[_Header], dict[str, Raw]]:
    """The visible bubbles in order, and those that the chat's own row holds."""
    inline = dict(data.conversation_map or {})
    for place, raw in enumerate(data.conversation or ()):
        inline[(decode(raw, _Header) or _Header()).bubble_id or str(place)] = raw
    headers = data.full_conversation_headers_only or [_Header(name) for name in inline]
    return [header for header in headers if header.bubble_id], inline


def _check(keys: list[str]) -> int:
    return zlib.crc32(" ".join(keys).encode())


def _extends(key: str, owners: set[str]) -> bool:
    """Whether a key is one of `owners` followed by a slash and more."""
    return any(key[:end] in owners for end, letter in enumerate(key) if letter == "/")


def _chat(db: apsw.Connection, chat: str, stamp: str, before: _Seen) -> Generator[Event, None, _Seen]:
    if not (data := decode(_value(db, _CHAT + chat), _Chat)):
        yield BadRecord("a chat is not valid JSON, or has an unexpected shape")
        return _Seen(stamp)
    headers, inline = _listed(data)
    if not headers:
        return _Seen(stamp)
    yield from _described(db, chat, data)
    keys = [h.bubble_id if len(h.bubble_id) >= _UUID_CHARS else f"{chat}/{h.bubble_id}" for h in headers]
    start = before.settled if _check(keys[: before.settled]) == before.check else 0
    standing = {*keys, *(f"{key}/unreadable" for key in keys[:start])}
    # Cursor keeps only its latest summary for certain, so the earlier ones stand whatever is read now.
    owners = {f"{chat}/compaction", *keys[:start]}
    derived = dict.fromkeys(key for key in before.derived if _extends(key, owners))
    latest = data.latest_conversation_summary if isinstance(data.latest_conversation_summary, dict) else {}
    compaction = list(bubbles.summary(chat, latest.get("summary"), None))

    def noted(events: Iterable[Event]) -> Iterator[Event]:
        for event in events:
            if isinstance(event, Said | Did) and event.key not in standing:
                derived[event.key] = None
            yield event

    def load(header: _Header) -> tuple[Any, Bubble | None]:
        value = _value(db, f"bubbleId:{chat}:{header.bubble_id}") or inline.get(header.bubble_id)
        return value, decode(value, Bubble)

    last_prompt = next(
        (
            at
            for at in reversed(range(len(headers)))
            if (headers[at].type or (load(headers[at])[1] or Bubble()).type) in USER
        ),
        0,
    )
    for place in range(start, len(headers)):
        (value, bubble), key = load(headers[place]), keys[place]
        generating = headers[place].bubble_id in (data.generating_bubble_ids or ())
        # Only the last turn can still be streaming. Earlier bubbles that say so were interrupted.
        if place >= last_prompt and (generating or not value or (bubble and bubble.is_generating)):
            stamp = ""
            break
        if bubble:
            yield from noted(bubbles.events(chat, key, bubble))
        else:
            standing.add(f"{key}/unreadable")
            yield Said(chat, f"{key}/unreadable", "marker", "A message could not be read")
            if value:
                yield BadRecord("a message is not valid JSON, or has an unexpected shape")
        if compaction and compaction[0].key.endswith(f"/{headers[place].bubble_id}"):
            yield from noted(compaction)
    yield from noted([each for each in compaction if each.key not in derived])
    # This also takes back the copy of any turn that a transcript brought first.
    yield Restated(chat, frozenset({*standing, *derived}))
    return _Seen(stamp, last_prompt, _check(keys[:last_prompt]), tuple(derived))
