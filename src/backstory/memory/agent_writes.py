"""What an agent may write over MCP. What it may not becomes a suggestion, and it is told so.

An agent can be misled by a page or file that it reads. So a rule is saved or taken away only with the user's
words behind it.
"""

import re
from typing import NamedTuple

from backstory.errors import InvalidInputError
from backstory.memory import duplicates, quotations
from backstory.memory import entries as writing
from backstory.memory.entries import Draft
from backstory.memory.noticing import notice, short_hash
from backstory.memory.suggestions import decide, propose
from backstory.model import EVERYWHERE, RULE_KINDS, Entry, Scope, Step
from backstory.store import ids
from backstory.store.archive import steps
from backstory.store.database import Store, new_id
from backstory.store.memory import entries, suggestions
from backstory.store.memory.suggestions import Suggestion
from backstory.store.records.entries import decided_by_user
from backstory.text import times
from backstory.text.invisible import visible
from backstory.text.quoting.locating import letters
from backstory.text.secrets.redact import redact
from backstory.text.terms import CJK

MAX_WAITING = 200


class WriteResult(NamedTuple):
    """Either the entry that was saved or forgotten, or the suggestion made instead."""

    message: str
    entry: Entry | None = None
    suggestion: Suggestion | None = None


def remember(
    store: Store, draft: Draft, here: Scope, quotation: str = "", *, force: bool = False
) -> WriteResult:
    """`draft.author` is the agent. Only the user pins, and `force` never brings back what was forgotten."""
    text = writing.clean_text(visible(draft.text))
    old = _current(store, draft.supersedes) if draft.supersedes else None
    kind = draft.kind or (old.kind if old else "fact")
    scope = draft.scope or (old.scope if old else here)
    draft = draft._replace(text=text, kind=kind, scope=scope, pinned=None, imported_from=None, at=None)
    same = next(iter(entries.with_text(store, text, scope)), None)
    if (
        forgotten := (same.id if same.forgotten else None)
        if same
        else entries.forgotten_with(store, text, scope)
    ):
        raise InvalidInputError(
            f"That is the text of {forgotten}, which was forgotten. Only the user can restore it."
        )
    if same and (not old or (old == same and kind == same.kind)):
        entry = writing.amend(
            store, same.id, add_cues=draft.cues, add_triggers=draft.triggers, author=draft.author
        )
        return WriteResult(f"Already saved as {entry.id}.", entry)
    said, lack = None, ""
    if old and old.is_the_users:
        lack = f"the user wrote or pinned {old.id}, so only they can replace it"
    elif old and scope != old.scope and "project" in decided_by_user(store, old.id):
        lack = f"the user chose where {old.id} holds, so only they can move it"
    elif (rule := old if old and _is_rule(old.kind, old.scope) else None) or _is_rule(kind, scope):
        turns = quotations.recent_turns(store, here.project)
        cited = [turn for turn in turns if turn.id in draft.sources]
        said, lack = quotations.backing(
            turns, quotation, text, everywhere=scope == EVERYWHERE, replaces=rule, sources=cited
        )
    if lack:
        cues = tuple(writing.clean_cues(draft.cues))
        request = Suggestion(
            "", "", scope, "supersede" if old else "remember", kind, text, draft.author, 0, cues
        )
        return _suggest(
            store,
            request._replace(entry=old.id if old else None, triggers=draft.triggers),
            f"Not saved: {lack}.",
        )
    if said:
        draft = draft._replace(sources=list(dict.fromkeys([said.id, *draft.sources])))
    with store.writing():
        saved = writing.remember(store, draft, here, force=force)
        if said:
            _settle(store, said, quotation)
    return WriteResult(_told(saved, old), saved.entry)


def _told(saved: writing.Saved, old: Entry | None) -> str:
    if not old:
        return f"Saved {saved.entry.id}."
    if not saved.is_new:
        return f"Already saved as {saved.entry.id}, which takes the place of {old.id}. That one is forgotten."
    return f"Saved {saved.entry.id}, which supersedes {old.id}. {duplicates.cues_left(old, saved.entry)}".rstrip()


def forget(store: Store, prefix: str, author: str, here: Scope, quotation: str = "") -> WriteResult:
    entry = ids.entry(store, prefix)
    if entry.forgotten:
        return WriteResult(f"{entry.id} was already forgotten.", entry)
    entry, lack = _current(store, entry.id), ""
    if entry.is_the_users:
        lack = f"the user wrote or pinned {entry.id}, so only they can forget it"
    elif _is_rule(entry.kind, entry.scope):
        lack = quotations.withdrawal(quotations.recent_turns(store, here.project), quotation, entry).lack
    if lack:
        request = Suggestion("", "", entry.scope, "forget", entry.kind, "", author, 0, entry=entry.id)
        return _suggest(store, request, f"Not forgotten: {lack}.")
    entry = writing.forget(store, entry.id, author)
    return WriteResult(
        f"Forgot {entry.id}. The user can undo this with `backstory restore {entry.id}`.", entry
    )


def _current(store: Store, prefix: str) -> Entry:
    entry = ids.entry(store, prefix)
    if entry.superseded_by:
        raise InvalidInputError(f"{entry.id} was already superseded by {entry.superseded_by}. Name that one.")
    if entry.forgotten:
        raise InvalidInputError(f"{entry.id} was forgotten. Only the user can restore it.")
    return entry


def _is_rule(kind: str, scope: Scope) -> bool:
    """Whether an entry is briefed as standing, whatever its age."""
    return kind in RULE_KINDS or scope == EVERYWHERE


def _bare(text: str) -> str:
    """The text's words between spaces, so that case and punctuation make no new suggestion."""
    words = re.findall(rf"[{CJK}]|[^\W_{CJK}]+", re.sub("['’]", "", text.casefold()))
    return f" {' '.join(words)} "


def _settle(store: Store, said: Step, quotation: str) -> None:
    """The user need not be asked about a sentence that has just become an entry."""
    notice(store)
    quoted = letters(redact(quotation))
    for noticed in suggestions.noticed_in(store, steps.number_of(said.session, said.position)):
        if noticed.status == "waiting" and (
            letters(noticed.text) in quoted or quoted in letters(noticed.quotation or "")
        ):
            decide(store, noticed, "accepted")


def _suggest(store: Store, request: Suggestion, refusal: str) -> WriteResult:
    gist = short_hash(f"{request.reason}/{request.entry}/{_bare(request.text)}")
    with store.writing():
        if not (made := suggestions.with_gist(store, gist, request.scope)):
            if suggestions.count_waiting(store, request.scope.project) >= MAX_WAITING:
                raise InvalidInputError(
                    f"{refusal} Nor was it suggested: {MAX_WAITING} suggestions already wait."
                )
            made = request._replace(id=new_id("sug"), gist=gist, at=times.now())
            propose(store, made)
    if made.status != "waiting":
        return WriteResult(
            f"{refusal} The user has already decided on this ({made.id}); leave it.", None, made
        )
    return WriteResult(
        f"{refusal} It waits as suggestion {made.id}. Tell the user that they can accept it with "
        f"`backstory suggestions accept {made.id}`; do not run that yourself.",
        None,
        made,
    )
