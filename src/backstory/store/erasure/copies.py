"""Finding erased text that came again under other ids: in a fork, or in a log that a newer reader read."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from backstory.store.archive import forks, sessions, steps
from backstory.store.archive.steps import NewStep
from backstory.store.database import Store
from backstory.store.erasure.redactions import Copies, Found
from backstory.store.records import marks
from backstory.store.records.blanking import STEP_TEXTS
from backstory.text import fingerprints
from backstory.text.blanks import BLANK, Gaps, Twins
from backstory.text.fingerprints import Fingerprint, Sought

_AMONG = "IN (SELECT value FROM json_each(?))"


class Ancestry:
    """What was erased in a session and in those that it was forked from, but for the `ignored` targets."""

    def __init__(
        self,
        store: Store,
        session: str,
        origin: object = None,
        holders: tuple[str, ...] = (),
        ignored: Collection[str] = (),
        later: Store | None = None,
    ) -> None:
        """The `holders` have some of the session's steps, so they are its kin whatever their logs say."""
        self._holders = holders
        self._store, self._session, self._ignored = store, session, ignored
        self._later = later
        self._line = [session, *forks.origins(store, session, origin)]
        found = marks.select(store, f"session {_AMONG}", (json.dumps(self._line),))
        self._marks = [each for each in found if each[1] not in ignored]

    def in_read(self, read: Sequence[NewStep], *, opens: bool, is_fork: bool, from_top: bool) -> Copies:
        """Among steps that are not stored yet. They `open` the session, or come from a log that is read `from_top`."""
        if not read:
            return Copies([], [])
        # What a log gains at its end was newly said, even where the log gives all its steps one time.
        whole = self._copied(
            read, opens, is_fork, are_new=True, others=() if from_top else {step.id for step in read}
        )
        rest = [step for step in read if step.id not in whole]
        quoted = self._quoted(rest, lone_marks=True) if from_top else Copies([], [])
        return Copies([*whole, *quoted.whole], [*quoted.parts, *self._blanked_in(rest, from_top=from_top)])

    def in_stored(self) -> Copies:
        """Among the session's stored steps, which a device may have read before it heard of the erasure."""
        if not (self._marks or self._kin[1:] or self._of_kin):
            return Copies([], [])
        stored = stored_steps(self._store, self._session)
        sql = "SELECT s.id FROM json_each(?) j CROSS JOIN spared s ON s.id = j.value"
        spared = set(self._store.column(sql, (json.dumps([step.id for step in stored]),)))
        whole = self._copied(stored, opens=True, is_fork=False, are_new=False, others=spared)
        rest = [step for step in stored if step.id not in whole]
        quoted = self._quoted([step for step in rest if step.id not in spared], lone_marks=False)
        return Copies([*whole, *quoted.whole], [*quoted.parts, *self._blanked_in(rest, from_top=False)])

    def has_title(self, title: str) -> bool:
        """Whether a fork's title is that of a purged origin, perhaps with something added."""
        sought = Sought(mark.fingerprint for _, _, mark, _ in self._marks if not mark.at)
        return sought.has(title) or sought.has(title.rpartition(" (")[0]) or bool(sought.spans_in(title))

    def _copied(
        self, read: Sequence[NewStep], opens: bool, is_fork: bool, *, are_new: bool, others: Collection[str]
    ) -> dict[str, None]:
        """The steps that have both the time and the text of a purged one, or with which a fork repeats its origin.

        The `others` are known not to be a purged step of this same session.
        """
        prints: dict[tuple[str, int], list[Fingerprint]] = defaultdict(list)
        is_fork = is_fork or len(self._line) > 1
        own_forks = self._store.column(
            "SELECT session FROM marked_origins WHERE origin = ?", (self._session,)
        )
        times = json.dumps(list({step.at for step in read} - {0}))
        for session, target, mark, purged_at in marks.select(self._store, f"at {_AMONG}", (times,)):
            if target in self._ignored or session in own_forks:
                continue
            if session == self._session:
                prints["own", mark.at] += [mark.fingerprint] if purged_at or are_new else []
            elif is_fork:
                prints["kin", mark.at].append(mark.fingerprint)
            elif are_new and mark.at % 1000:  # a time in whole seconds shows no kinship
                prints["stranger", mark.at].append(mark.fingerprint)
        sought, none = {key: Sought(each) for key, each in prints.items()}, Sought(())
        has = Sought.has_redacted if are_new else Sought.has
        copied = [
            step.id
            for step in (read if sought else ())
            if has(sought.get(("kin", step.at), none), text_of(step))
            or (step.id not in others and has(sought.get(("own", step.at), none), text_of(step)))
            or (sought.get(("stranger", step.at), none).has(step.text) and fingerprints.is_telling(step.text))
        ]
        return dict.fromkeys(copied + (self._opening_copy(read) if opens else []))

    def _opening_copy(self, read: Sequence[NewStep]) -> list[str]:
        sought = Sought(
            mark.fingerprint for session, target, mark, _ in self._marks if session == target and mark.at
        )
        run = []
        for step in read if sought else ():
            if sought.has(text_of(step)):
                run.append(step)
            elif step.role != "recall" and fingerprints.of(text_of(step)):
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
    def _kin(self) -> list[str]:
        return forks.with_forks(self._store, [*self._line, *self._holders])

    def _blanked(self, store: Store, session: str) -> list[tuple[int, str]]:
        """A session's redacted texts, each with its step's time."""
        sql = """SELECT id, at, text, paths, failure FROM steps WHERE number BETWEEN ?1 AND ?2
                 AND (instr(text, ?3) OR instr(paths, ?3) OR instr(failure, ?3))
                 AND EXISTS (SELECT 1 FROM records WHERE target = steps.id AND +kind = 'redaction')"""
        rows = store.rows(sql, (*steps.span(sessions.number_of(store, session) or 0), BLANK))
        return [
            (at, text)
            for step, at, *texts in rows
            for text in texts
            if BLANK in (text or "") and step not in self._ignored
        ]

    @cached_property
    def _of_kin(self) -> list[tuple[int, str]]:
        kin = [(self._store, session) for session in self._kin]
        if self._line[1:] and not sessions.number_of(self._store, self._line[-1]):
            return self._of_any_session()
        if self._later:
            kin += [(self._later, session) for session in forks.with_forks(self._later, self._line)]
        return [
            each
            for store, session in kin
            if session != self._session
            for each in self._blanked(store, session)
        ]

    def _of_any_session(self) -> list[tuple[int, str]]:
        """For a fork whose first origin is not stored: all other sessions' redacted texts."""
        sql = """SELECT DISTINCT t.id, t.at, text, paths, failure FROM records CROSS JOIN steps t ON t.id = target
                 WHERE kind = 'redaction' AND session != ?"""
        return [
            (at, text)
            for store in filter(None, (self._store, self._later))
            for step, at, *texts in store.rows(sql, (sessions.number_of(store, self._session) or 0,))
            for text in texts
            if BLANK in (text or "") and step not in self._ignored
        ]

    @cached_property
    def _twins_of_kin(self) -> dict[int, Twins]:
        return _by_time(self._of_kin)

    @cached_property
    def _for_rereading(self) -> tuple[dict[int, Twins], Gaps]:
        own = self._blanked(self._store, self._session)
        return _by_time(own), Gaps(text for _, text in own + self._of_kin)

    def _blanked_in(self, read: Sequence[NewStep], *, from_top: bool) -> list[Found]:
        """Where steps repeat a redacted one of the same time or, in a log read from the top, its secret's context."""
        own, gaps = self._for_rereading if from_top else ({}, Gaps(()))
        at_once, found = Counter(step.at for step in read), []
        for step in read if own or self._of_kin else ():
            twins = [self._twins_of_kin.get(step.at), own.get(step.at) if at_once[step.at] == 1 else None]
            for field in STEP_TEXTS:
                text = getattr(step, field) or ""
                spans = {span for each in (gaps, *twins) if each for span in each.spans_in(text)}
                if left := sorted((start, end) for start, end in spans if text[start:end].strip(BLANK)):
                    found.append(Found(step.id, [field], len(text), left))
        return found


def _by_time(blanked: Iterable[tuple[int, str]]) -> dict[int, Twins]:
    texts = defaultdict(list)
    for at, text in blanked:
        texts[at].append(text)
    return {at: Twins(each) for at, each in texts.items()}


def text_of(step: NewStep) -> str:
    return step.text or step.paths or ""


def stored_steps(store: Store, session: str) -> list[NewStep]:
    sql = f"SELECT {', '.join(NewStep._fields)} FROM steps WHERE number BETWEEN ? AND ? ORDER BY number"
    return store.select(NewStep, sql, steps.span(sessions.number_of(store, session) or 0))


def redacted_beyond(store: Store, other: Store) -> dict[int, list[NewStep]]:
    """The redacted steps that the `other` store lacks, by their session's number."""
    sql = f"""SELECT session, {", ".join(NewStep._fields)} FROM steps
              WHERE id IN (SELECT target FROM records WHERE kind = 'redaction') ORDER BY number"""
    found = defaultdict(list)
    for session, *fields in store.rows(sql):
        if not other.value("SELECT 1 FROM steps WHERE id = ?", fields[:1]):
            found[session].append(NewStep(*fields))
    return found
