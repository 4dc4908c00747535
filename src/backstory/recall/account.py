"""A recall as the user sees it: its ledger row, joined with what the archive has learned since."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from backstory.archive.ingest.cleaning import step_id
from backstory.errors import BackstoryError
from backstory.model import Entry, Item, Recall, Session, Step
from backstory.projects import identity
from backstory.recall import reasons
from backstory.recall.ledger import prompt_hash
from backstory.recall.reasons import Occasion
from backstory.store import ids
from backstory.store.archive import dialogue, sessions, steps
from backstory.store.database import Store
from backstory.text.clean import one_line

# An agent may shorten an id. With fewer digits than this, it could mean another.
_NAMING_CHARS = len("ent_") + 6
_SESSION_NAMING_CHARS = 13
_PROMPTS_COMPARED = 25  # on each side of a recall's time
_SAME_MOMENT = 5000


class Handed(NamedTuple):
    item: Item
    subject: Entry | Session | Step | None  # None once it is purged
    used: bool  # a later reply or tool call named its id; false does not mean that it was of no use
    role: str  # as in `reasons.Reason`
    why: str

    @property
    def status(self) -> str:
        return (
            self.subject.status if isinstance(self.subject, Entry) else "active" if self.subject else "gone"
        )

    @property
    def text(self) -> str:
        if isinstance(self.subject, Session):
            return self.subject.title
        paths = self.subject.paths if isinstance(self.subject, Step) else ()
        return one_line(self.subject.text or ", ".join(paths), 200) if self.subject else ""


class Account(NamedTuple):
    recall: Recall
    session: Session | None  # once it is archived
    prompt: Step | None
    items: list[Handed]
    call: Step | None = None  # the tool call that brought it

    @property
    def is_read(self) -> bool:
        """Whether its session's log has been read past its time, so that what is missing will not come."""
        return bool(self.session and self.session.last_at > self.recall.at)


def account(store: Store, recall: Recall) -> Account:
    return accounts(store, [recall])[0]


def accounts(store: Store, recalls: Sequence[Recall]) -> list[Account]:
    """An account of each recall. Each session is read once, however many of the recalls went to it."""
    by_session: defaultdict[Session | None, list[Recall]] = defaultdict(list)
    for recall in recalls:
        by_session[sessions.get(store, recall.agent, recall.session) if recall.session else None].append(
            recall
        )
    subjects = {
        item: subject_of(store, item) for item in {item.id for each in recalls for item in each.items}
    }
    found = {}
    for session, its in by_session.items():
        told = _told(store, session, its) if session else ((None, set()) for _ in its)
        for recall, (prompt, used) in zip(its, told, strict=True):
            call = steps.get(store, recall.action) if recall.action else None
            items = _handed(recall, subjects, _occasion(prompt or call, session), used)
            found[recall.id] = Account(recall, session, prompt, items, call)
    return [found[recall.id] for recall in recalls]


def of_preview(store: Store, recall: Recall, occasion: Occasion) -> Account:
    """The account of a recall that is only tried, and so is in no session."""
    subjects = {item.id: subject_of(store, item.id) for item in recall.items}
    return Account(recall, None, None, _handed(recall, subjects, occasion, ()))


def _handed(
    recall: Recall, subjects: Mapping[str, reasons.Subject], occasion: Occasion, used: Collection[str]
) -> list[Handed]:
    found = [subjects[item.id] for item in recall.items]
    told = zip(recall.items, found, reasons.of_items(recall, found, occasion), strict=True)
    return [Handed(item, subject, item.id in used, *reason) for item, subject, reason in told]


def _occasion(step: Step | None, session: Session | None) -> Occasion:
    if not step:
        return Occasion()
    paths = [identity.seen_from(session.cwd if session else None, path) for path in step.paths]
    return Occasion(step.text, paths, step.failure or "")


def subject_of(store: Store, item: str) -> Entry | Session | Step | None:
    try:
        found = ids.anything(store, item)
    except BackstoryError:
        return None
    return found if isinstance(found, Entry | Session | Step) and found.id == item else None


def _told(
    store: Store, session: Session, recalls: Sequence[Recall]
) -> Iterator[tuple[Step | None, set[str]]]:
    """For each recall: its prompt, and the ids of its items that the session named after it arrived."""
    arrivals = [
        dialogue.position_of(store, session.number, step_id("arr", session.agent, r.id)) for r in recalls
    ]
    items = {item.id for recall in recalls for item in recall.items}
    named = _last_named(store, session, min(each or 0 for each in arrivals), items) if items else {}
    prompts = dialogue.prompt_times(store, session.number) if any(r.prompt_hash for r in recalls) else []
    for recall, arrival in zip(recalls, arrivals, strict=True):
        used = {
            item
            for item, (position, at) in named.items()
            if (position > arrival if arrival else at >= recall.at)
        }
        yield _prompt(store, recall, session, arrival, prompts), used


def _last_named(store: Store, session: Session, since: int, items: set[str]) -> dict[str, tuple[int, int]]:
    """The position and time of the last reply or action that names each item."""
    rows = dialogue.agents_words(store, session.number, since)
    text = "\n".join(row[2] for row in rows)
    ends = list(accumulate(len(row[2]) + 1 for row in rows))
    found = {}
    for item in items:
        start = item[: _NAMING_CHARS if item.startswith(("ent_", "trn_")) else _SESSION_NAMING_CHARS]
        at = len(text)
        while (at := text.rfind(start, 0, at)) >= 0:
            rest = re.split(r"[^0-9a-zA-Z-]", text[at + len(start) : at + len(item) + 1])[0]
            if item.startswith((start + rest).rstrip("-")):
                found[item] = rows[bisect_right(ends, at)][:2]
                break
    return found


def _prompt(
    store: Store, recall: Recall, session: Session, arrival: int | None, prompts: Sequence[tuple[int, int]]
) -> Step | None:
    if recall.kind != "prompt" or not recall.prompt_hash:
        return None
    index = bisect_left(prompts, (recall.at, 0))
    near = prompts[max(index - _PROMPTS_COMPARED, 0) : index + _PROMPTS_COMPARED]
    near = sorted(near, key=lambda each: abs(each[0] - recall.at))
    for _, position in near:
        turn = dialogue.step_at(store, session.number, position)
        if prompt_hash(store, turn.text) == recall.prompt_hash:
            return turn
    # Another device's key is unknown here, and some agents log a prompt otherwise than they pass it on.
    if arrival:
        return steps.last_prompt(store, session.number, arrival)
    # A quiet recall leaves no trace in the log, so only its time can tell.
    if recall.device != store.device and near and abs(near[0][0] - recall.at) <= _SAME_MOMENT:
        return dialogue.step_at(store, session.number, near[0][1])
    return None
