"""Taking in a model's reply to a digest: what passes the checks becomes suggestions, and the digest counts as read."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from backstory.errors import InvalidInputError
from backstory.memory import entries as writing
from backstory.memory import triggers
from backstory.memory.learn import checks, known, merging, reply
from backstory.memory.learn.checks import Checked
from backstory.memory.learn.digest import Contents
from backstory.memory.learn.known import Known
from backstory.memory.noticing import notice, short_hash
from backstory.memory.suggestions import as_draft
from backstory.model import LEARNT, NO_TRIGGERS, Entry, Scope
from backstory.store import journal, projects
from backstory.store.database import Store, new_id
from backstory.store.memory import entries, learning, suggestions
from backstory.store.memory.suggestions import Suggestion
from backstory.store.records.learning import Proposal, Reading, Withdrawal
from backstory.store.records.triggers import of_targets
from backstory.text.clean import one_line
from backstory.text.quoting.locating import letters
from backstory.text.secrets.redact import redact


class Refusal(NamedTuple):
    text: str
    reason: str


@dataclass
class Run:
    """One go at learning, which can be taken back as a whole, and its counts so far."""

    reader: str
    accepts: bool = False
    id: str = field(default_factory=lambda: new_id("run"))
    sessions: set[str] = field(default_factory=set)
    proposed: list[Suggestion] = field(default_factory=list)
    repeated: int = 0  # merged with a suggestion, or already an entry
    saved: list[Entry] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)
    tokens: int = 0

    @property
    def accepted(self) -> int:
        return len(self.saved)


def take(store: Store, run: Run, digest: Contents, answer: str) -> None:
    """Checks the reply and stores the outcome, all or nothing. Raises ModelError if it is no reply at all."""
    items = reply.entries_in(answer)
    shown, passed = learning.turns(store, digest.turns), []
    for item in items:
        try:
            passed.append(checks.check(item, shown))
        except InvalidInputError as error:
            run.refusals.append(Refusal(_text_of(item), str(error)))
    notice(store)
    if suggestions.is_purged(store, digest.project):
        raise InvalidInputError("The digest's project was purged meanwhile.")
    project = projects.get(store, digest.project).id
    items = known.of_project(store, project)
    with store.writing():
        shown = learning.turns(store, digest.turns)
        # Oldest first, so that of two which contradict each other the later one stands.
        for each in sorted(passed, key=lambda each: each.at):
            try:
                if any(turn.id not in shown or shown[turn.id].text != turn.text for turn in each.sources):
                    raise InvalidInputError("a turn that it cites has changed or was erased meanwhile")
                _propose(store, run, project, each, items)
            except InvalidInputError as error:
                run.refusals.append(Refusal(each.text, str(error)))
        reading = Reading(project=project, run=run.id, name=redact(run.reader), bookmarks=digest.bookmarks)
        journal.append(store, new_id("dig"), reading)
    run.sessions.update(each.session for each in digest.bookmarks)


def _text_of(item: Any) -> str:
    return one_line(redact(str(item.get("text", "") if isinstance(item, dict) else item)[:1000]), 200)


def _propose(store: Store, run: Run, project: str, new: Checked, items: list[Known]) -> None:
    scope = Scope(project)
    if any(each.forgotten for each in entries.with_text(store, new.text, scope)):
        raise InvalidInputError("that is the text of an entry that was forgotten")
    same, old = merging.relation(new, items)
    twin = same.item if same and isinstance(same.item, Suggestion) else None
    if same and not twin:
        run.repeated += 1
        return
    gist = twin.gist if twin else short_hash(f"learnt/{letters(new.text)}")
    if suggestions.is_decided(store, gist, scope):
        raise InvalidInputError("the user has already decided on this")
    replaced = old.item if old else twin
    body = Proposal(
        project=project,
        run=run.id,
        gist=gist,
        kind=new.kind,
        text=new.text,
        cues=new.cues,
        quote=new.quotation,
        sources=[turn.id for turn in new.sources],
        entry=replaced.entry if isinstance(replaced, Suggestion) else replaced.id if replaced else None,
    )
    is_repeat = bool(twin and twin.reason == "learnt")
    if not (twin and is_repeat and set(body.sources) <= set(twin.turns)) or run.accepts:
        journal.append(store, target := new_id("sug"), body, new.at)
        # Only the triggers of the wording that is shown count, so a repeat that has none takes them over.
        given = new.triggers if any(new.triggers) or not twin else of_targets(store, [twin.id])
        triggers.change(store, target, NO_TRIGGERS, LEARNT, given)
    if old and isinstance(old.item, Suggestion):
        for outdated in learning.proposals_of(store, old.item.gist, project):
            journal.append(store, outdated, Withdrawal(project=project, run=run.id))
    if not (made := suggestions.with_gist(store, gist, scope)):
        return
    saved = (
        _accept(store, made._replace(text=new.text, kind=new.kind, triggers=new.triggers))
        if run.accepts
        else None
    )
    items[:] = [each for each in items if each not in (same, old)]
    items.append(known.of(saved, "saved", made.at) if saved else known.of(made, "waiting", made.at))
    run.saved += [saved] if saved else []
    run.repeated += is_repeat
    run.proposed += [] if is_repeat else [made]


def _accept(store: Store, suggestion: Suggestion) -> Entry | None:
    """Saves it as learnt. One that would replace the user's entry, or one of another scope, is left waiting."""
    old = entries.get(store, suggestion.entry or "")
    if old and (old.is_the_users or old.imported_from or old.scope != suggestion.scope):
        return None
    try:
        draft = as_draft(suggestion)._replace(author=LEARNT, triggers=suggestion.triggers)
        return writing.remember(store, draft, suggestion.scope).entry
    except InvalidInputError:
        return None  # it is too like another entry, so the user decides
