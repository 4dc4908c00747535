"""Following a JSON Lines log: from a checked offset, in bounded memory, past whatever is wrong with a line."""

import json
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import IO, Any, Generic, TypeVar

import msgspec

from backstory.agents.kit.events import BadRecord, Checkpoint, Event

MAX_LINE_BYTES = 64 << 20
_CHECKPOINT_BYTES = 4 << 20
_CHECKED_BYTES = 4096
_MAX_OBJECTS_IN_A_LINE = 100
# Parts of a record are decoded late, so their faults show only when it is handled.
_MISSHAPEN = (ValueError, TypeError, LookupError, AttributeError, RecursionError)
_UNEXPECTED = BadRecord("a record has an unexpected shape")

Record = TypeVar("Record")
State = TypeVar("State", bound=msgspec.Struct)


class _Cursor(msgspec.Struct):
    offset: int
    check: int  # of the file's first bytes and of those before the offset, to notice a rewrite
    state: msgspec.Raw


class Format(Generic[Record, State]):
    """A log format: the fields worth decoding, what must be remembered between lines, and what a record means.

    The state is saved with each checkpoint, so it must hold no conversation text.
    """

    def __init__(
        self,
        record: type[Record],
        state: type[State],
        handle: Callable[[Record, State, str], Iterable[Event]],
    ) -> None:
        self._decode = msgspec.json.Decoder(record).decode
        self._state = state
        self._handle = handle

    def read(self, path: str, cursor: bytes | None) -> Iterator[Event]:
        compressed = path.endswith(".zst")
        with _open(path) as file:
            saved = msgspec.json.decode(cursor, type=_Cursor) if cursor and not compressed else None
            if saved and saved.check != _check(file, saved.offset):
                saved = None
                file.seek(0)
            offset = saved.offset if saved else 0
            state = msgspec.json.decode(saved.state, type=self._state) if saved else self._state()
            restarted, due = not saved, offset + _CHECKPOINT_BYTES

            def checkpoint() -> Checkpoint:
                check = 0 if compressed else _check(file, offset)
                position = _Cursor(offset, check, msgspec.Raw(msgspec.json.encode(state)))
                return Checkpoint(msgspec.json.encode(position), restarted)

            decode, handle, readline = self._decode, self._handle, file.readline
            record: Record | None
            while line := readline(MAX_LINE_BYTES):
                try:
                    record = decode(line)
                except (ValueError, RecursionError):
                    if line.endswith(b"\n") or _is_whole(line):
                        yield from self._salvage(line, state, path)
                    elif len(line) < MAX_LINE_BYTES:
                        break  # still being written
                    else:
                        offset += _skip_rest_of_line(file)
                        yield BadRecord(f"a line is longer than {MAX_LINE_BYTES >> 20} MiB")
                else:
                    try:
                        yield from handle(record, state, path)
                    except _MISSHAPEN:
                        yield _UNEXPECTED
                offset += len(line)
                if offset >= due:
                    line, record = b"", None  # or a giant line is still held while the next is read
                    yield checkpoint()
                    restarted, due = False, offset + _CHECKPOINT_BYTES
            yield checkpoint()

    def _salvage(self, line: bytes, state: State, path: str) -> Iterator[Event]:
        """Reads a line that the strict decoder refused: blank, led by a BOM or NULs, or holding several objects."""
        text = line.decode("utf-8-sig", "replace").strip("\0 \t\r\n")
        for _ in range(_MAX_OBJECTS_IN_A_LINE):
            if not text:
                return
            try:
                value, end = json.JSONDecoder(strict=False).raw_decode(text)
                record = self._decode(json.dumps(value, ensure_ascii=False).encode("utf-8", "replace"))
            except msgspec.ValidationError:
                yield _UNEXPECTED
            except (ValueError, RecursionError):
                break
            else:
                try:
                    yield from self._handle(record, state, path)
                except _MISSHAPEN:
                    yield _UNEXPECTED
            text = text[end:].lstrip()
        yield BadRecord("a line is not valid JSON")


def loose(raw: msgspec.Raw | str) -> Any:
    """A part of a record that was left undecoded."""
    try:
        return msgspec.json.decode(raw) if raw else None
    except ValueError:  # unlike msgspec, `json` accepts lone surrogates
        return json.loads(raw if isinstance(raw, str) else bytes(raw).decode("utf-8", "replace"))


def records_with(path: str, needle: str) -> Iterator[dict[str, Any]]:
    """The log's records whose line holds `needle`: for text from an earlier read, which no cursor may keep."""
    wanted = needle.encode()
    with _open(path) as file:
        while line := file.readline(MAX_LINE_BYTES):
            if wanted in line:
                with suppress(ValueError, RecursionError):
                    if isinstance(record := json.loads(line.decode("utf-8-sig", "replace")), dict):
                        yield record


def text_of(content: Any) -> str:
    """The text of a message's content, which is a string or a list of parts."""
    if isinstance(content, list):
        parts = (part.get("text") if isinstance(part, dict) else part for part in content)
        return "\n".join(part for part in parts if isinstance(part, str))
    return content if isinstance(content, str) else ""


def _is_whole(line: bytes) -> bool:
    """Whether a last line without a newline is finished, though the strict decoder refused it."""
    try:
        return line.endswith(b"}") and isinstance(json.loads(line.decode("utf-8-sig", "replace")), dict)
    except (ValueError, RecursionError):
        return False


def _open(path: str) -> IO[bytes]:
    if not path.endswith(".zst"):
        return open(path, "rb", buffering=1 << 18)
    from backstory.system.compression import open_lines

    return open_lines(path)


def _check(file: IO[bytes], offset: int) -> int:
    """Leaves the file at `offset`."""
    size = min(offset, _CHECKED_BYTES)
    file.seek(0)
    head = file.read(size)
    file.seek(offset - size)
    return zlib.crc32(head + file.read(size))


def _skip_rest_of_line(file: IO[bytes]) -> int:
    skipped = 0
    while chunk := file.readline(1 << 20):
        skipped += len(chunk)
        if chunk.endswith(b"\n"):
            break
    return skipped
