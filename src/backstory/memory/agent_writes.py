"""What an agent may write over MCP. What it may not becomes a suggestion, and it is told so.

An agent can be misled by a page or file that it reads. So a rule is saved or taken away only with the user's
words behind it.
"""

import re
from typing import NamedTuple

from backstory.errors import InvalidInputError
from backstory.memory import entries as writing
from backstory.memory.entries import Draft
from backstory.memory.noticing import notice, short_hash
from backstory.memory.suggestions import decide, propose
from backstory.model import DAY, USER, Entry, Scope
from backstory.store import ids
from backstory.store.database import Store, new_id
from backstory.store.memory import entries, suggestions
from backstory.store.memory.suggestions import Prompt, Suggestion
from backstory.text import times
from backstory.text.phrasing.rules import reverses, statements
from backstory.text.phrasing.typed import sentences, without_pastes
from backstory.text.secrets.redact import redact
from backstory.text.subjects import subject_terms
from backstory.text.terms import CJK, typed_length

MAX_QUOTATION_CHARS = 2000
MAX_WAITING = 200

_SHORTEST_QUOTATION = 8
_RECENT = DAY
_RECENT_PROMPTS = 200
_SEARCHED_CHARS = 100_000
_RULES = ("preference", "boundary")


class Outcome(NamedTuple):
    """Either the entry that was saved or forgotten, or the suggestion made instead."""

    message: str
    entry: Entry | None = None
    suggestion: Suggestion | None = None


def remember(store: Store, draft: Draft, here: Scope, quotation: str = "", *, force: bool = False) -> Outcome:
    """`draft.author` is the agent. Only the user pins, and `force` never brings back what was forgotten."""
    text = writing.clean_text(draft.text)
    old = _current(store, draft.supersedes) if draft.supersedes else None
    kind = draft.kind or (old.kind if old else "fact")
    scope = draft.scope or (old.scope if old else here)
    draft = draft._replace(text=text, kind=kind, scope=scope, pinned=None, imported_from=None, at=None)
    same = next(iter(entries.with_text(store, text, scope)), None)
    if same and same.forgotten:
        raise InvalidInputError(
            f"That is the text of {same.id}, which was forgotten. Only the user can restore it."
        )
    if same and (not old or (old == same and kind == same.kind)):
        entry = writing.amend(store, same.id, add_cues=draft.cues, author=draft.author)
        return Outcome(f"Already saved as {entry.id}.", entry)
    said, lack = None, ""
    if old and _is_the_users(old):
        lack = f"the user wrote or pinned {old.id}, so only they can replace it"
    elif kind in _RULES or (old and old.kind in _RULES):
        said, lack = _backing(store, here, quotation, text)
        if said and any(reverses(text, each) for each in _quoted_sentences(said, quotation)):
            lack = "the user's sentence seems to say the opposite"
    if lack:
        cues = tuple(writing.clean_cues(draft.cues))
        request = Suggestion(
            "", "", scope, "supersede" if old else "remember", kind, text, draft.author, 0, cues
        )
        return _suggest(store, request._replace(entry=old.id if old else None), f"Not saved: {lack}.")
    if said:
        draft = draft._replace(sources=list(dict.fromkeys([said.id, *draft.sources])))
    with store.writing():
        entry = writing.remember(store, draft, here, force=force).entry
        if said:
            _settle(store, said, quotation)
    return Outcome(f"Saved {entry.id}" + (f", which supersedes {old.id}." if old else "."), entry)


def forget(store: Store, prefix: str, author: str, here: Scope, quotation: str = "") -> Outcome:
    entry = ids.entry(store, prefix)
    if entry.forgotten:
        return Outcome(f"{entry.id} was already forgotten.", entry)
    entry, lack = _current(store, entry.id), ""
    if _is_the_users(entry):
        lack = f"the user wrote or pinned {entry.id}, so only they can forget it"
    elif entry.kind in _RULES:
        said, lack = _backing(store, here, quotation, f"{entry.id} {entry.text}")
        if said and (said.at < entry.at or said.id in entry.sources):
            lack = "the user said that before the entry was saved"
    if lack:
        request = Suggestion("", "", entry.scope, "forget", entry.kind, "", author, 0, entry=entry.id)
        return _suggest(store, request, f"Not forgotten: {lack}.")
    entry = writing.forget(store, entry.id, author)
    return Outcome(f"Forgot {entry.id}. The user can undo this with `backstory restore {entry.id}`.", entry)


def _current(store: Store, prefix: str) -> Entry:
    entry = ids.entry(store, prefix)
    if entry.superseded_by:
        raise InvalidInputError(f"{entry.id} was already superseded by {entry.superseded_by}. Name that one.")
    if entry.forgotten:
        raise InvalidInputError(f"{entry.id} was forgotten. Only the user can restore it.")
    return entry


def _is_the_users(entry: Entry) -> bool:
    return entry.author == USER or entry.pinned


def _backing(store: Store, here: Scope, quotation: str, text: str) -> tuple[Prompt | None, str]:
    """The turn in which the user said this, or else what is lacking."""
    if len(quotation) > MAX_QUOTATION_CHARS:
        raise InvalidInputError(
            f"A quotation has at most {MAX_QUOTATION_CHARS:,} characters. One sentence will do."
        )
    quotation = redact(quotation)  # as the turn was
    if typed_length(wanted := _bare(quotation).strip()) < _SHORTEST_QUOTATION:
        return None, "a preference or boundary needs a quotation of the user's own words, a sentence or so"
    for prompt in suggestions.recent_prompts(store, here.project, times.now() - _RECENT, _RECENT_PROMPTS):
        if f" {wanted} " in _bare(without_pastes(prompt.text[:_SEARCHED_CHARS])):
            return (
                (prompt, "")
                if _is_about(quotation, text)
                else (None, "the quotation is about something else")
            )
    return None, "the quotation is not, word for word, in what the user typed here in the last day"


def _quoted_sentences(said: Prompt, quotation: str) -> list[str]:
    """In full, since a quotation can leave out the "never"."""
    quoted = _bare(redact(quotation))
    typed = sentences(said.text[:_SEARCHED_CHARS])
    return [each for each in typed if quoted in _bare(each) or _bare(each) in quoted] or [quotation]


def _bare(text: str) -> str:
    """Words between spaces, since an agent that quotes often changes case and punctuation."""
    words = re.findall(rf"[{CJK}]|[^\W_{CJK}]+", re.sub("['’]", "", text.casefold()))
    return f" {' '.join(words)} "


def _is_about(quotation: str, text: str) -> bool:
    if set(subject_terms(quotation)) & set(subject_terms(text)):
        return True
    # A translation shares no word with its source, which must then at least state a rule.
    is_translated = bool(re.search(f"[{CJK}]", quotation)) != bool(re.search(f"[{CJK}]", text))
    return is_translated and bool(statements(quotation))


def _settle(store: Store, said: Prompt, quotation: str) -> None:
    """The user need not be asked about a sentence that has just become an entry."""
    notice(store)
    quoted = _bare(redact(quotation))
    for noticed in suggestions.noticed_in(store, said.step):
        if noticed.status == "waiting" and (
            _bare(noticed.text) in quoted or quoted in _bare(noticed.quotation or "")
        ):
            decide(store, noticed, "accepted")


def _suggest(store: Store, request: Suggestion, refusal: str) -> Outcome:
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
        return Outcome(f"{refusal} The user has already decided on this ({made.id}); leave it.", None, made)
    return Outcome(
        f"{refusal} It waits as suggestion {made.id}. Tell the user that they can accept it with "
        f"`backstory suggestions accept {made.id}`; do not run that yourself.",
        None,
        made,
    )
