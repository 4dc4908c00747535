"""The labelled prompts, and the stores in which they are asked."""

import ast
import json
import random
import sysconfig
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from backstory.memory.entries import Draft, remember
from backstory.model import Scope
from backstory.recall.match.meaning import Meaning
from backstory.store import projects
from backstory.store.database import Store, open_store
from backstory.text.embedding import Embedder, EmbeddingModel
from backstory.text.likeness import likeness
from backstory.text.terms import terms

DATA = Path(__file__).parents[1] / "data"
DISTRACTORS = 2000
TINY = 3


class Note(NamedTuple):
    key: str
    project: str | None
    kind: str
    text: str
    cues: Sequence[str] = ()


class Prompt(NamedTuple):
    key: str
    project: str
    text: str
    group: str
    relevant: Sequence[str]
    acceptable: Sequence[str]
    is_dev: bool


class Labelled(NamedTuple):
    notes: list[Note]
    prompts: list[Prompt]


class World(NamedTuple):
    """A store, and the prompts to ask in it."""

    store: Store
    meaning: Meaning | None
    keys: dict[str, str]  # by entry id
    scopes: dict[str, Scope]  # by project
    prompts: list[Prompt]


def _lines(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


@cache
def sets() -> list[Labelled]:
    """Each is one user's store: recall-dev with its four projects, then every training project alone."""
    return [
        Labelled(
            [Note(**line) for line in _lines(folder / "entries.jsonl")],
            [
                Prompt(group=line.pop("class"), is_dev=folder.name == "recall-dev", **line)
                for line in _lines(folder / "prompts.jsonl")
            ],
        )
        for folder in [DATA / "recall-dev", *sorted((DATA / "recall-train").glob("*/"))]
    ]


@cache
def docstrings() -> list[Note]:
    """Opening paragraphs from the standard library: varied technical prose that no prompt is about."""
    library, found = Path(sysconfig.get_path("stdlib")), set()
    packages = (
        "asyncio",
        "concurrent",
        "email",
        "http",
        "importlib",
        "json",
        "logging",
        "unittest",
        "urllib",
    )
    for path in [*library.glob("*.py"), *(p for name in packages for p in (library / name).glob("*.py"))]:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.FunctionDef | ast.ClassDef) and (text := ast.get_docstring(node)):
                first, *rest = (" ".join(part.split()) for part in text.split("\n\n"))
                if 40 <= len(first) <= 200:
                    found.add("\n".join([first, *(part for part in rest[:1] if len(part) <= 200)]))
    chosen = random.Random(0).sample(sorted(found), DISTRACTORS)
    return [Note(f"doc-{number}", None, "fact", text) for number, text in enumerate(chosen)]


class Remembering(Embedder):
    """Embeds a text once, however many stores hold it."""

    def __init__(self, folder: str, model: EmbeddingModel) -> None:
        super().__init__(folder, model)
        self.known: dict = {}

    def embed(self, texts, tokens):
        import numpy as np

        for text in texts:
            if (text, tokens) not in self.known:
                self.known[text, tokens] = super().embed([text], tokens)[0]
        return np.array([self.known[text, tokens] for text in texts])


@contextmanager
def world(
    notes: list[Note], prompts: list[Prompt], embedder: Embedder | None, *, cues: bool
) -> Iterator[World]:
    with TemporaryDirectory() as home, open_store(home, durable=False) as store:
        names = sorted({each.project for each in [*notes, *prompts] if each.project})
        scopes = {name: Scope(projects.of_directory(store, f"{home}/{name}").id) for name in names}
        keys = {}
        with store.writing():
            for note in notes:
                draft = Draft(note.text, note.kind, scopes.get(note.project), note.cues if cues else ())
                keys[remember(store, draft, Scope(), keep_similar=True).entry.id] = note.key
        meaning = Meaning(embedder) if embedder else None
        while meaning and meaning.refresh(store):
            pass
        yield World(store, meaning, keys, scopes, prompts)


def plain() -> Iterator[Labelled]:
    yield from sets()


def tiny() -> Iterator[Labelled]:
    """Stores of three entries. A prompt is asked where its entry is or, having none, the one most like it."""
    for notes, prompts in sets():
        for project in dict.fromkeys(prompt.project for prompt in prompts):
            own = [note for note in notes if note.project in (project, None)]
            random.Random(0).shuffle(own)
            words = {note.key: terms(" ".join([note.text, *note.cues])) for note in own}
            asked: dict[str, list[Prompt]] = {}
            for prompt in (each for each in prompts if each.project == project):
                typed = terms(prompt.text)
                closest = max(prompt.relevant or words, key=lambda key: likeness(typed, words[key]))
                asked.setdefault(closest, []).append(prompt)
            for start in range(0, len(own), TINY):
                few = own[start : start + TINY]
                yield Labelled(few, [p for note in few for p in asked.get(note.key, ())])


def crowded() -> Iterator[Labelled]:
    """A project's entries among 2,000 more that hold everywhere: half of the other projects', and docstrings.

    Prompts that were written to match another project's entry are left out, since that may now be in scope.
    """
    dev, *train = sets()
    for own, others in [([dev], train), (train[::2], train[1::2]), (train[1::2], train[::2])]:
        strangers = [note._replace(project=None) for each in others for note in each.notes]
        # What holds everywhere for one training project's user is not labelled for the others.
        notes = [
            n._replace(project=n.project or (None if each is dev else each.prompts[0].project))
            for each in own
            for n in each.notes
        ]
        prompts = [prompt for each in own for prompt in each.prompts if prompt.group != "foreign"]
        yield Labelled([*notes, *(strangers + docstrings())[:DISTRACTORS]], prompts)
