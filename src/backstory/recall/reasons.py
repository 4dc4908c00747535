"""Why a recall handed each of its items over. The ledger keeps no text, so this is worked out from the archive."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from backstory.memory import feedback
from backstory.model import RULE_KINDS, Entry, Item, Recall, Session, Step, ToolCall, Triggers
from backstory.recall.action import subjects, triggers

_WORDS_SHOWN = 6

Subject = Entry | Session | Step | None


class Occasion(NamedTuple):
    """The prompt or tool call that brought a recall, as far as it is known."""

    text: str = ""  # a prompt or a command
    paths: Sequence[str] = ()  # within the repository
    failure: str = ""


class Reason(NamedTuple):
    # A part is of the recap or fix before it.
    role: Literal["entry", "recap", "session", "fix", "step", "part"]
    why: str = ""


def of_items(recall: Recall, found: Sequence[Subject], occasion: Occasion) -> Iterator[Reason]:
    """A reason for each item of a recall. `found` is what each of them names."""
    told = None  # the session of the recap or fix whose parts may follow
    for item, subject in zip(recall.items, found, strict=True):
        if not isinstance(subject, Step):
            told = subject.number if isinstance(subject, Session) and item.is_recap else None
            yield (
                _of_session(recall, item)
                if isinstance(subject, Session)
                else _of_entry(recall, item, subject, occasion)
            )
        elif subject.session == told:
            yield Reason("part")
        elif recall.kind == "action" and subject.failure is not None:
            told = subject.session
            yield Reason("fix", "The same error was met and got past before")
        else:
            yield Reason("step", "The prompt refers back to it" if recall.kind == "prompt" else "")


def _of_session(recall: Recall, item: Item) -> Reason:
    if not item.is_recap:
        return Reason("session", "Latest sessions" if recall.kind == "brief" else "")
    evidence = {"prompt": "the prompt", "action": "what this turn has touched"}.get(recall.kind)
    return Reason(
        "recap", "Probably the same piece of work" + (f", judging by {evidence}" if evidence else "")
    )


def _of_entry(recall: Recall, item: Item, entry: Entry | None, occasion: Occasion) -> Reason:
    if not entry or recall.kind not in ("brief", "prompt", "action", "hold"):
        return Reason("entry")
    if recall.kind == "brief":
        is_standing = entry.kind in RULE_KINDS or entry.scope.kind == "everywhere"
        return Reason("entry", "Standing entries" if is_standing or entry.pinned else "Latest entries")
    if item.score is None and recall.kind != "prompt":
        pattern = _matching_pattern(entry.triggers, occasion)
        return Reason(
            "entry", f"Its trigger “{pattern}” matched" if pattern else "One of its triggers matched"
        )
    other = "the prompt" if recall.kind == "prompt" else "the call"
    words = feedback.marked_words(
        entry, item.marks, " ".join([occasion.failure, *occasion.paths, occasion.text])
    )
    shared = ", ".join(words[:_WORDS_SHOWN])
    return Reason("entry", f"Shares with {other}: {shared}" if words else f"It matched {other}")


def _matching_pattern(given: Triggers, occasion: Occasion) -> str | None:
    about = subjects.of_call(ToolCall("", occasion.text), None)._replace(paths=list(occasion.paths))
    single = [
        *(Triggers((each,)) for each in given.on_command),
        *(Triggers((), (each,)) for each in given.on_path),
    ]
    return next((each.patterns[0] for each in single if triggers.matches(each, about)), None)
