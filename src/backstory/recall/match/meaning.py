"""Matching by meaning: the model, and the entries' vectors as the worker holds them."""

import threading
from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Self

import numpy as np
from numpy.typing import NDArray

from backstory.settings import Settings
from backstory.store.database import Store
from backstory.store.memory import vectors
from backstory.store.memory.vocabulary import Reach
from backstory.text.embedding import Embedder, chosen, model_folder

Vectors = NDArray[np.float32]

# Part of the vectors' tag. Raise it with any change to `_vectors`, and all are made again.
_LAYOUT = 1
_STEP = 32
# So many entries, the closest by the signs of their components alone, are then compared exactly.
_SHORTLIST = 200
_NOWHERE = 0


class Meaning:
    """Embeds entries and compares prompts with them. One thread may match while another refreshes, each with
    its own Store."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self.model = embedder.model
        self._tag = f"{embedder.fingerprint}/{_LAYOUT}"
        self._lock = threading.Lock()
        self._thread = ThreadPoolExecutor(1)
        self._gists = _Gists("", self.model.dimensions)

    @classmethod
    def load(cls, settings: Settings) -> Self | None:
        """Loads the embedding model; returns None if it has not been downloaded."""
        folder = model_folder(settings)
        return cls(Embedder(folder, chosen(settings))) if folder else None

    def refresh(self, store: Store) -> int:
        """Embeds and stores a few of the entries that lack vectors, and returns how many. Repeat until 0."""
        due = vectors.waiting(store, self._tag, _STEP)
        if made := [(each.revision, self._vectors(each.text, each.cues)) for each in due]:
            vectors.save(store, self._tag, made)
        self._catch_up(store)
        return len(due)

    def waiting(self, store: Store) -> int:
        """How many entries lack vectors. Until they have them, they match on words alone."""
        return vectors.count_waiting(store, self._tag)

    def _vectors(self, text: str, cues: Sequence[str]) -> bytes:
        """An entry's vectors as stored: its gist (text and cues combined), its text, then each cue."""
        parts = self._embedder.embed_entry([text, *cues])
        gist = _unit(parts[0] + _unit(parts[1:].sum(axis=0))) if cues else parts[0]
        scaled = np.vstack([gist, parts]) * self.model.byte_scale
        return bytes(scaled.round().clip(-127, 127).astype(np.int8).tobytes())

    def embed(self, passages: Sequence[str]) -> Future[Vectors]:
        """Embeds a prompt's passages, a row each, on another thread while the caller looks up words."""
        return self._thread.submit(self._embedder.embed_prompt, passages)

    def nearest(self, store: Store, prompt: Vectors, within: Reach, limit: int) -> list[int]:
        """The numbers of the entries in reach whose gist is closest to a passage of the prompt."""
        self._catch_up(store)
        with self._lock:
            return self._gists.nearest(prompt, within, limit)

    def cosines(self, store: Store, prompt: Vectors, numbers: Iterable[int]) -> dict[int, list[float]]:
        """For each entry that has vectors: how close the prompt is to its gist, its text and each cue."""
        return {
            number: ((self._unpack(packed) @ prompt.T).max(axis=1) / self.model.byte_scale).tolist()
            for number, packed in vectors.of_entries(store, self._tag, numbers).items()
        }

    def _unpack(self, packed: bytes) -> Vectors:
        return np.frombuffer(packed, np.int8).reshape(-1, self.model.dimensions).astype(np.float32)

    def _catch_up(self, store: Store) -> None:
        size = self.model.dimensions
        with self._lock:
            latest = vectors.latest_revision(store)
            if store.device != self._gists.device or latest < self._gists.revision:
                # Another store, or one put back from a backup.
                self._gists = _Gists(store.device, size)
            while self._gists.revision < latest:
                self._gists.apply(vectors.changes(store, self._tag, self._gists.revision, size, 2048))


class _Gists:
    """One vector for each entry, at a byte a component, in the row of the entry's number."""

    def __init__(self, device: str, dimensions: int) -> None:
        self.device = device
        self.revision = 0
        self._rows = np.zeros((0, dimensions), np.int8)
        self._signs = np.zeros((dimensions // 64, 0), np.uint64)  # a column for each row
        # Entries of one place and one origin are in reach together, so they share a group.
        self._groups: dict[tuple[str, str | None], int] = {}
        self._group_of = np.zeros(0, np.int32)

    def apply(self, changes: Sequence[vectors.Change]) -> None:
        size = max(change.number for change in changes) + 1
        if size > len(self._rows):
            self._signs = np.pad(self._signs, ((0, 0), (0, size - len(self._rows))))
            self._rows.resize((size, self._rows.shape[1]), refcheck=False)
            self._group_of.resize(size, refcheck=False)
        for _, number, place, origin, gist in changes:
            group = self._groups.setdefault((place, origin), len(self._groups) + 1)
            self._group_of[number] = group if gist else _NOWHERE
            self._rows[number] = np.frombuffer(gist, np.int8) if gist else 0
        changed = [change.number for change in changes]
        self._signs[:, changed] = _signs(self._rows[changed]).T
        self.revision = changes[-1].revision

    def nearest(self, prompt: Vectors, within: Reach, limit: int) -> list[int]:
        allowed = [
            (within.places is None or place in within.places) and (not origin or origin != within.agent)
            for place, origin in self._groups
        ]
        in_reach = np.array([False, *allowed]).take(self._group_of)
        numbers = np.flatnonzero(in_reach)
        if len(numbers) > _SHORTLIST:
            differing = np.min([self._differing(signs) for signs in _signs(prompt)], axis=0).take(numbers)
            numbers = numbers[np.argpartition(differing, _SHORTLIST)[:_SHORTLIST]]
        closeness = (self._rows.take(numbers, axis=0).astype(np.float32) @ prompt.T).max(axis=1)
        return list(numbers[np.argsort(-closeness)[:limit]].tolist())

    def _differing(self, signs: NDArray[np.uint64]) -> NDArray[np.int32]:
        differing = np.zeros(len(self._rows), np.int32)
        for of_all, of_prompt in zip(self._signs, signs, strict=True):
            differing += np.bitwise_count(of_all ^ of_prompt)
        return differing


def _signs(rows: NDArray[np.int8] | Vectors) -> NDArray[np.uint64]:
    return np.packbits(rows > 0, axis=1).view(np.uint64)


def _unit(vector: Vectors) -> Vectors:
    return vector / np.float32(np.linalg.norm(vector))
