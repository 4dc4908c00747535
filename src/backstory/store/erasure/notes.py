"""Finding the text of an erased entry when a memory file or an import brings it again."""

import json
from collections.abc import Collection
from functools import cache

from backstory.store.database import Store
from backstory.store.erasure.redactions import Copies, Found
from backstory.store.memory.entries import digest
from backstory.store.records import marks
from backstory.text import blanks
from backstory.text.blanks import BLANK, Twins
from backstory.text.fingerprints import Sought


class Notes:
    """The entries that were purged or redacted, as a memory file or an import may bring their text again."""

    def __init__(self, store: Store, ignored: Collection[str] = (), later: Store | None = None) -> None:
        """`later` is a later state of the store, which may have redacted entries that this one never had."""
        self._store = store
        found = [each for each in marks.select(store, "session = ''", ()) if each[1] not in ignored]
        self._purged = Sought(mark.fingerprint for _, _, mark, _ in found)
        self._shared = Sought(mark.fingerprint for _, _, mark, purged_at in found if purged_at)
        self._former = set(store.rows("SELECT digest, chars FROM purged_texts"))  # the purges of format 1
        sql = """SELECT DISTINCT r.id, n.device, n.text, n.id IN (SELECT entry FROM imports)
                 FROM records e CROSS JOIN records r ON r.id = e.target
                 CROSS JOIN entries n ON n.id = r.target WHERE e.kind = 'redaction' AND +r.kind = 'entry'"""
        rows = {row[0]: row for row in store.rows(sql)}
        rows |= {
            row[0]: (*row[:3], False) for row in (later.rows(sql) if later else ()) if row[0] not in rows
        }
        self._blanked = [
            (device, text, is_followed)
            for record, device, text, is_followed in rows.values()
            if record not in ignored and BLANK in text and blanks.has_context(text)
        ]

    def was_purged(self, *wordings: str) -> bool:
        """Whether a text, in any of these wordings, is that of a purged entry."""
        return any(
            self._purged.has_redacted(text)
            or (self._former and (digest(text) & 255, len(text)) in self._former)
            for text in wordings
        )

    def as_blanked(self, text: str) -> str:
        """The text of the redacted entry that this one was, else the text itself."""
        return next((each for _, each, _ in self._blanked if blanks.unblanked(each, text) is not None), text)

    def in_stored(self, ids: Collection[str] | None) -> Copies:
        """Among these entries or all, those that a memory file gave before its device heard of the erasure."""
        copies, twins_for = Copies([], []), cache(self._twins_for)
        sql = """SELECT n.id, n.device, text, r.id FROM entries n CROSS JOIN records r ON target = n.id
                  WHERE +r.kind = 'entry' AND imported_from IS NOT NULL
                    AND (? OR n.id IN (SELECT value FROM json_each(?)))"""
        spared = set(self._store.column("SELECT id FROM spared"))
        values = (ids is None, json.dumps(list(ids or ())))
        for entry, device, text, record in (
            self._store.rows(sql, values) if self._shared or self._blanked else ()
        ):
            if entry not in spared and self._shared.has(text):
                copies.whole.append(entry)
            if spans := twins_for(device).spans_in(text):
                copies.parts.append(Found(record, ["text"], len(text), sorted(set(spans))))
        return copies

    def _twins_for(self, device: str) -> Twins:
        # Two entries that follow one device's files are two notes, of which the pattern matched only one.
        return Twins(
            text
            for other, text, is_followed in self._blanked
            if other != device or (device == self._store.device and not is_followed)
        )
