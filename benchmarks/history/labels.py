"""A history's folder: its logs, and the labels that say when memory would have helped."""

import re
import tarfile
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct, field

# Where every history's logs say that the repository is.
LOGGED_PROJECT = "/home/dev/project"

_SHORT_ID = re.compile(r"[0-9a-f][0-9a-f-]{7,}")
_Line = TypeVar("_Line")


class Prompt(Struct, frozen=True):
    """A typed prompt. Only those of the later sessions say which entries they needed."""

    id: str  # S12.3 is the third prompt of session S12
    session_id: str = field(name="session")  # the agent's own
    agent: str
    at: int
    text: str
    relevant: tuple[str, ...] | None = None
    acceptable: tuple[str, ...] = ()

    @property
    def session(self) -> str:
        return session_of(self.id)

    @property
    def number(self) -> int:
        return int(self.id.partition(".")[2])


class Need(Struct, frozen=True):
    """A prompt whose agent needed something from the turns of earlier prompts."""

    prompt: str = field(name="id")
    sources: tuple[str, ...] = field(name="from")
    kind: str
    why: str


class Note(Struct, frozen=True):
    """An entry that a careful agent would have saved during the earlier sessions."""

    key: str
    kind: str
    text: str
    cues: tuple[str, ...]
    sources: tuple[str, ...]


class Question(Struct, frozen=True):
    """A question that is asked weeks after the history's end."""

    id: str
    kind: str
    text: str = field(name="question")
    sessions: tuple[str, ...]  # those that answer it, by the agents' own ids
    marks: tuple[str, ...]  # verbatim pieces of the answer


class _Related(Struct):
    session: str
    related: list[str]


def session_of(prompt: str) -> str:
    return prompt.partition(".")[0]


class History:
    """The labels of one history. Sessions go by the labels' names for them, such as S12."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.name = folder, folder.name
        self.prompts = {each.id: each for each in self._read("prompts", Prompt)}
        self.needs = self._read("needs", Need)
        self.notes = {each.key: each for each in self._read("entries", Note)}
        self.sessions = {each.session_id: each.session for each in self.prompts.values()}

    @cached_property
    def later_prompts(self) -> list[Prompt]:
        """The prompts that are labelled with entries."""
        return [each for each in self.prompts.values() if each.relevant is not None]

    @cached_property
    def questions(self) -> list[Question]:
        """Empty for a history that has none."""
        return self._read("questions", Question) if (self.folder / "questions.jsonl").exists() else []

    def are_related(self, one: str, other: str) -> bool:
        """Whether two sessions are on the same piece of work, or either needed the other."""
        return frozenset((one, other)) in self._related

    def sessions_named(self, text: str) -> list[str]:
        """The sessions whose ids a text gives, whole or shortened, in the text's order."""
        return [
            session
            for word in _SHORT_ID.findall(text)
            for session_id, session in self.sessions.items()
            if session_id.startswith(word)
        ]

    def logs(self) -> Iterator[tuple[str, bytes]]:
        return logs(self.folder)

    @cached_property
    def _related(self) -> set[frozenset[str]]:
        pairs = [(each.session, other) for each in self._read("related", _Related) for other in each.related]
        pairs += [
            (session_of(each.prompt), session_of(other)) for each in self.needs for other in each.sources
        ]
        return set(map(frozenset, pairs))

    def _read(self, name: str, kind: type[_Line]) -> list[_Line]:
        return msgspec.json.Decoder(kind).decode_lines((self.folder / f"{name}.jsonl").read_bytes())


def logs(folder: Path) -> Iterator[tuple[str, bytes]]:
    """Each log's path below HOME, and its content."""
    with tarfile.open(folder / "logs.tar.xz", "r|xz", bufsize=1 << 16) as archive:
        for member in archive:
            if file := archive.extractfile(member):
                yield member.name, file.read()


def folders(data: Path) -> dict[str, Path]:
    """The histories in a folder, by name."""
    return {path.parent.name: path.parent for path in sorted(data.glob("*/logs.tar.xz"))}
