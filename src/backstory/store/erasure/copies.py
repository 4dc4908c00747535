"""Finding erased text that came again under other ids: in a fork, in a log read by a newer reader, or as a note."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from backstory.store.archive import forks, sessions, steps
from backstory.store.archive.steps import NewStep
from backstory.store.database import Store
from backstory.store.erasure.redactions import Found
from backstory.store.memory.entries import digest
from backstory.store.records import marks
from backstory.store.records.blanking import STEP_TEXTS
from backstory.text import fingerprints
from backstory.text.fingerprints import BLANK, Fingerprint, Gap, Sought, Span

_AMONG = "IN (SELECT value FROM json_each(?))"
_IS_REDACTED = "EXISTS (SELECT 1 FROM records e WHERE e.target = {} AND +e.kind = 'redaction')"


class Copies(NamedTuple):
    whole: list[str]  # the ids of what is to be purged
    parts: list[Found]  # what is to be blanked


class _Blanked(NamedTuple):
    session: str
    step: str
    text: str


class Ancestry:
    """What was erased in a session and in those that it was forked from, but for the `ignored` targets."""

    def __init__(
        self, store: Store, session: str, origin: object = None, ignored: Collection[str] = ()
    ) -> None:
        self._store, self._session, self._ignored = store, session, ignored
        self._line = [session, *forks.origins(store, session, origin)]
        found = marks.select(store, f"session {_AMONG}", (json.dumps(self._line),))
        self._marks = [each for each in found if each[1] not in ignored]

    def in_read(self, read: Sequence[NewStep], *, opens: bool, is_fork: bool, from_top: bool) -> Copies:
        """Among steps that are not stored yet. They `open` the session, or come from a log that is read `from_top`."""
        whole = self._copied(read, opens, is_fork, are_new=True)
        rest = [step for step in read if step.id not in whole]
        quoted = self._quoted(rest, lone_marks=True) if from_top else Copies([], [])
        parts = self._blanked_in(rest, is_new=True, by_context=from_top)
        return Copies([*whole, *quoted.whole], [*quoted.parts, *parts])

    def in_stored(self) -> Copies:
        """Among the session's stored steps, which a device may have read before it heard of the erasure."""
        if not (self._marks or self._blanked or self._line[1:]):
            return Copies([], [])
        stored = stored_steps(self._store, self._session)
        whole = self._copied(stored, opens=True, is_fork=False, are_new=False)
        rest = [step for step in stored if step.id not in whole]
        spared = set(self._store.column("SELECT id FROM spared"))
        quoted = self._quoted([step for step in rest if step.id not in spared], lone_marks=False)
        parts = self._blanked_in(rest, is_new=False, by_context=False)
        return Copies([*whole, *quoted.whole], [*quoted.parts, *parts])

    def has_title(self, title: str) -> bool:
        """Whether a fork's title is that of a purged origin, perhaps with something added."""
        sought = Sought(mark.fingerprint for _, _, mark, _ in self._marks if not mark.at)
        return sought.has(title) or sought.has(title.rpartition(" (")[0]) or bool(sought.spans_in(title))

    def _copied(self, read: Sequence[NewStep], opens: bool, is_fork: bool, are_new: bool) -> dict[str, None]:
        """The steps that have both the time and the text of a purged one, or with which a fork repeats its origin."""
        near: dict[int, list[Fingerprint]] = defaultdict(list)
        far: dict[int, list[Fingerprint]] = defaultdict(list)
        is_fork = is_fork or len(self._line) > 1
        own_forks = self._store.column(
            "SELECT session FROM marked_origins WHERE origin = ?", (self._session,)
        )
        times = json.dumps(list({step.at for step in read} - {0}))
        for session, target, mark, _ in marks.select(self._store, f"at {_AMONG}", (times,)):
            if target in self._ignored or session in own_forks:
                continue
            if is_fork or session in self._line:
                near[mark.at].append(mark.fingerprint)
            elif are_new and mark.at % 1000:  # a time in whole seconds shows no kinship
                far[mark.at].append(mark.fingerprint)
        close, distant = ({at: Sought(each) for at, each in found.items()} for found in (near, far))
        has = Sought.has_redacted if are_new else Sought.has
        copied = [
            step.id
            for step in read
            if (step.at in close and has(close[step.at], _text(step)))
            or (step.at in distant and distant[step.at].has(step.text) and fingerprints.is_telling(step.text))
        ]
        return dict.fromkeys(copied + (self._opening_copy(read) if opens else []))

    def _opening_copy(self, read: Sequence[NewStep]) -> list[str]:
        sought = Sought(
            mark.fingerprint for session, target, mark, _ in self._marks if session == target and mark.at
        )
        run = []
        for step in read if sought else ():
            if sought.has(_text(step)):
                run.append(step)
            elif step.role != "recall" and fingerprints.of(_text(step)):
                break
        return (
            [step.id for step in run]
            if run[1:] or any(fingerprints.is_telling(step.text) for step in run)
            else []
        )

    def _quoted(self, read: Sequence[NewStep], *, lone_marks: bool) -> Copies:
        """Where steps from before the purge of a single turn hold its text. Lone marks are this device's own."""
        found = [
            (mark, purged_at or (1 << 63))
            for session, target, mark, purged_at in self._marks
            if session != target and (purged_at or lone_marks)
        ]
        sought, latest = (
            Sought(mark.fingerprint for mark, _ in found),
            max((at for _, at in found), default=0),
        )
        copies = Copies([], [])
        for step in read if sought else ():
            if (lone_marks or step.at <= latest) and (spans := sought.spans_in(step.text)):
                if (0, len(step.text)) in spans:
                    copies.whole.append(step.id)
                else:
                    copies.parts.append(Found(step.id, ["text"], len(step.text), spans))
        return copies

    @cached_property
    def _blanked(self) -> dict[int, list[_Blanked]]:
        """The redacted texts of the session and its kin, by their steps' times."""
        sql = f"""SELECT id, at, text, paths, failure FROM steps WHERE number BETWEEN ?1 AND ?2
                  AND (instr(text, ?3) OR instr(paths, ?3) OR instr(failure, ?3))
                  AND {_IS_REDACTED.format("steps.id")}"""
        found: dict[int, list[_Blanked]] = defaultdict(list)
        for session in forks.with_forks(self._store, self._line):
            if number := sessions.number_of(self._store, session):
                for step, at, *texts in self._store.rows(sql, (*steps.span(number), BLANK)):
                    if step not in self._ignored:
                        found[at] += [
                            _Blanked(session, step, text) for text in texts if BLANK in (text or "")
                        ]
        return dict(found)

    def _blanked_in(self, read: Sequence[NewStep], *, is_new: bool, by_context: bool) -> list[Found]:
        if not (read and self._blanked):
            return []
        every = [each for at_once in self._blanked.values() for each in at_once]
        done = (
            {each.step for each in every} if all(each.session == self._session for each in every) else set()
        )
        gaps: set[Gap] = (
            {gap for each in every for gap in fingerprints.gaps(each.text)} if by_context else set()
        )
        found = []
        for step in read:
            for field in STEP_TEXTS if step.id not in done else ():
                if not (text := getattr(step, field)):
                    continue
                spans: set[Span] = {span for gap in gaps if gap.before in text for span in gap.spans_in(text)}
                for each in self._blanked.get(step.at, ()):
                    # The steps that a session has at one time were all there when one of them was redacted.
                    if each.session != self._session or is_new or fingerprints.has_context(each.text):
                        spans.update(fingerprints.unblanked(each.text, text) or ())
                if spans := {(start, end) for start, end in spans if text[start:end].strip(BLANK)}:
                    found.append(Found(step.id, [field], len(text), sorted(spans)))
        return found


def _text(step: NewStep) -> str:
    return step.text or step.paths or ""


def stored_steps(store: Store, session: str) -> list[NewStep]:
    sql = f"SELECT {', '.join(NewStep._fields)} FROM steps WHERE number BETWEEN ? AND ? ORDER BY number"
    return store.select(NewStep, sql, steps.span(sessions.number_of(store, session) or 0))


class Notes:
    """The entries that were purged or redacted, as a memory file or an import may bring their text again."""

    def __init__(self, store: Store, ignored: Collection[str] = ()) -> None:
        self._store = store
        found = [each for each in marks.select(store, "session = ''", ()) if each[1] not in ignored]
        self._purged = Sought(mark.fingerprint for _, _, mark, _ in found)
        self._shared = Sought(mark.fingerprint for _, _, mark, purged_at in found if purged_at)
        sql = """SELECT DISTINCT r.id, n.device, n.text, n.id IN (SELECT entry FROM imports)
                 FROM records e CROSS JOIN records r ON r.id = e.target
                 CROSS JOIN entries n ON n.id = r.target WHERE e.kind = 'redaction' AND +r.kind = 'entry'"""
        self._blanked = [
            (device, text, is_followed)
            for record, device, text, is_followed in store.rows(sql)
            if record not in ignored and BLANK in text and fingerprints.has_context(text)
        ]

    def was_purged(self, *wordings: str) -> bool:
        """Whether a text, in any of these wordings, is that of a purged entry."""
        sql = "SELECT 1 FROM purged_texts WHERE digest = ? & 255 AND chars = ?"  # the purges of format 1
        return any(
            self._purged.has_redacted(text) or self._store.value(sql, (digest(text), len(text)))
            for text in wordings
        )

    def as_blanked(self, text: str) -> str:
        """The text of the redacted entry that this one was, else the text itself."""
        return next(
            (each for _, each, _ in self._blanked if fingerprints.unblanked(each, text) is not None), text
        )

    def in_stored(self, ids: Collection[str] | None) -> Copies:
        """Among these entries or all, those that a memory file gave before its device heard of the erasure."""
        copies = Copies([], [])
        sql = f"""SELECT n.id, n.device, text, r.id FROM entries n CROSS JOIN records r ON target = n.id
                  WHERE +r.kind = 'entry' AND imported_from IS NOT NULL AND (? OR n.id {_AMONG})"""
        spared = set(self._store.column("SELECT id FROM spared"))
        values = (ids is None, json.dumps(list(ids or ())))
        for entry, device, text, record in (
            self._store.rows(sql, values) if self._shared or self._blanked else ()
        ):
            if entry not in spared and self._shared.has(text):
                copies.whole.append(entry)
            for other, blanked, is_followed in self._blanked:
                # Two entries that follow one device's files are two notes, of which the pattern matched only one.
                is_copy = other != device or (device == self._store.device and not is_followed)
                if is_copy and (spans := fingerprints.unblanked(blanked, text)):
                    copies.parts.append(Found(record, ["text"], len(text), spans))
        return copies


def unchecked(store: Store, ignored: Collection[str]) -> Copies:
    """The copies in all that has arrived, or in which something was erased, since the last time."""
    names = store.column("SELECT name FROM unchecked")
    in_sessions, in_entries = (
        [name for name in names if "/" in name],
        [name for name in names if "/" not in name],
    )
    found = [Notes(store, ignored).in_stored(None if "" in names else in_entries)] if in_entries else []
    for session in forks.with_forks(store, in_sessions) if in_sessions else ():
        ancestry = Ancestry(store, session, ignored=ignored)
        found.append(ancestry.in_stored())
        for title in store.column(
            "SELECT title FROM sessions WHERE agent = ? AND id = ?", session.split("/", 1)
        ):
            if title and title.strip(BLANK) and ancestry.has_title(title):
                found[-1].parts.append(Found(session, ["title"], len(title), [(0, len(title))]))
    return Copies(
        [name for each in found for name in each.whole], [part for each in found for part in each.parts]
    )


def spared(store: Store, marked: Iterable[tuple[str, Fingerprint]], reach: Collection[str]) -> list[str]:
    """The entries and steps that would be taken for late copies of these entries and turns, but are there already."""
    by_session = defaultdict(list)
    for session, fingerprint in marked:
        by_session[session].append(fingerprint)
    found = []
    for session, prints in by_session.items():
        sought = Sought(prints)
        if session:
            kin = (step for each in forks.with_forks(store, [session]) for step in stored_steps(store, each))
            found += [step.id for step in kin if sought.spans_in(step.text)]
        else:
            imported = store.rows("SELECT id, text FROM entries WHERE imported_from IS NOT NULL")
            found += [entry for entry, text in imported if sought.has(text)]
    return [each for each in found if each not in reach]
