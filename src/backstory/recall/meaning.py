"""Matching by meaning: the model, and the entries' vectors as the worker holds them."""

import threading
from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray

from backstory.settings import Settings
from backstory.store import vectors
from backstory.store.database import Store
from backstory.store.vocabulary import Reach
from backstory.text.embedding import DIMENSIONS, Embedder, model_folder

Vectors = NDArray[np.float32]

# Part of the vectors' tag. Raise it with any change to `_vectors`, and all are made again.
_LAYOUT = 1
# A unit vector's components stay below a third, so this fills a byte.
_SCALE = 400
_ENTRY_TOKENS = 128
_PROMPT_TOKENS = 96
_STEP = 32
# Rows that are converted and multiplied at once; they fit in the processor's cache.
_BLOCK = 512
_NOWHERE = 0


class Meaning:
    """One thread may match while another refreshes, each with its own Store."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._model = f"{embedder.name}/{_LAYOUT}"
        self._lock = threading.Lock()
        self._gists = _Gists("")

    @classmethod
    def load(cls, settings: Settings) -> Self | None:
        """None while the model is not there."""
        folder = model_folder(settings)
        return cls(Embedder(folder)) if folder else None

    def refresh(self, store: Store) -> int:
        """Embeds and stores a few of the entries that lack vectors, and returns how many. Repeat until 0."""
        due = vectors.waiting(store, self._model, _STEP)
        if made := [(each.revision, self._vectors(each.text, each.cues)) for each in due]:
            vectors.save(store, self._model, made)
        self._catch_up(store)
        return len(due)

    def waiting(self, store: Store) -> int:
        """How many entries lack vectors. Until they have them, they match on words alone."""
        return vectors.count_waiting(store, self._model)

    def _vectors(self, text: str, cues: Sequence[str]) -> bytes:
        """The gist of it all, then the text, then each cue."""
        parts = self._embedder.embed([text, *cues], _ENTRY_TOKENS)
        gist = _unit(parts[0] + _unit(parts[1:].sum(axis=0))) if cues else parts[0]
        return bytes((np.vstack([gist, parts]) * _SCALE).round().clip(-127, 127).astype(np.int8).tobytes())

    def embed(self, passages: Sequence[str]) -> Vectors:
        """A row for each passage of a prompt."""
        return self._embedder.embed(passages, _PROMPT_TOKENS)

    def nearest(self, store: Store, prompt: Vectors, within: Reach, limit: int) -> list[int]:
        """The numbers of the entries in reach whose gist is closest to a passage of the prompt."""
        self._catch_up(store)
        with self._lock:
            return self._gists.nearest(prompt, within, limit)

    def cosines(self, store: Store, prompt: Vectors, numbers: Iterable[int]) -> dict[int, list[float]]:
        """For each entry that has vectors: how close the prompt is to its gist, its text and each cue."""
        return {
            number: ((_rows(data) @ prompt.T).max(axis=1) / _SCALE).tolist()
            for number, data in vectors.of_entries(store, self._model, numbers).items()
        }

    def _catch_up(self, store: Store) -> None:
        with self._lock:
            latest = vectors.latest_revision(store)
            if store.device != self._gists.device or latest < self._gists.revision:
                self._gists = _Gists(store.device)  # another store, or one put back from a backup
            while self._gists.revision < latest:
                self._gists.apply(vectors.changes(store, self._model, self._gists.revision, DIMENSIONS, 2048))


class _Gists:
    """One vector for each entry, at a byte a component, in the row of the entry's number."""

    def __init__(self, device: str) -> None:
        self.device = device
        self.revision = 0
        self._rows = np.zeros((0, DIMENSIONS), np.int8)
        # Entries of one place and one origin are in reach together, so they share a group.
        self._groups: dict[tuple[str, str | None], int] = {}
        self._group_of = np.zeros(0, np.int32)

    def apply(self, changes: Sequence[vectors.Change]) -> None:
        size = max(change.number for change in changes) + 1
        if size > len(self._rows):
            self._rows.resize((size, DIMENSIONS), refcheck=False)
            self._group_of.resize(size, refcheck=False)
        for _, number, place, origin, gist in changes:
            group = self._groups.setdefault((place, origin), len(self._groups) + 1)
            self._group_of[number] = group if gist else _NOWHERE
            self._rows[number] = np.frombuffer(gist, np.int8) if gist else 0
        self.revision = changes[-1].revision

    def nearest(self, prompt: Vectors, within: Reach, limit: int) -> list[int]:
        allowed = [
            (within.places is None or place in within.places) and (not origin or origin != within.agent)
            for place, origin in self._groups
        ]
        numbers = np.flatnonzero(np.array([False, *allowed])[self._group_of])
        closeness = np.empty((len(prompt), len(numbers)), np.float32)
        for start in range(0, len(numbers), _BLOCK):
            block = self._rows.take(numbers[start : start + _BLOCK], axis=0).astype(np.float32)
            for passage, vector in enumerate(prompt):
                closeness[passage, start : start + _BLOCK] = block @ vector
        distance = -closeness.max(axis=0)
        best = np.argpartition(distance, limit)[:limit] if len(numbers) > limit else np.arange(len(numbers))
        return list(numbers[best[np.argsort(distance[best])]].tolist())


def _rows(data: bytes) -> Vectors:
    return np.frombuffer(data, np.int8).reshape(-1, DIMENSIONS).astype(np.float32)


def _unit(vector: Vectors) -> Vectors:
    return vector / np.float32(np.linalg.norm(vector))
