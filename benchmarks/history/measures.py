"""Judging a replay against the labels: needs met, precision and noise.

A session is handed once a reply has the id of one of its steps, and 16 letters or digits of that step in a row. It
is right if the two sessions are related or needed in either direction, and a pair counts once. A brief counts with
the prompt after it. Of an entry, only each session's first need counts, and one handed at a tool call is right if
it is for any prompt of the session.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from benchmarks.history.labels import History, Prompt, session_of
from benchmarks.history.replies import Reply


class Wanted(NamedTuple):
    """A need, which any one of its items meets."""

    prompt: Prompt
    items: Collection[str]  # sessions, or an entry's key
    kind: str
    why: str
    handed_at: Prompt | None  # the first prompt of the session whose turn brought one of the items

    @property
    def is_met(self) -> bool:
        return self.handed_at is not None and self.handed_at.number <= self.prompt.number


class Handed(NamedTuple):
    """A session or an entry in one reply."""

    reply: Reply
    item: str
    score: float | None
    is_right: bool


class Share(NamedTuple):
    count: int
    total: int

    def __str__(self) -> str:
        return f"{self.count / self.total:.1%} ({self.count}/{self.total})" if self.total else "none"


class Judged(NamedTuple):
    """One measure on one history."""

    history: History
    replies: Sequence[Reply]
    wanted: list[Wanted]
    handed: list[Handed]
    precision: Share
    prompts: Collection[Prompt]  # all that could have been noisy

    @property
    def met(self) -> Share:
        return share(each.is_met for each in self.wanted)

    @property
    def noise(self) -> Share:
        noisy = {each.reply.hook.prompt.id for each in self.handed if not each.is_right}
        return Share(len(noisy), len(self.prompts))


def share(values: Iterable[bool]) -> Share:
    listed = list(values)
    return Share(sum(listed), len(listed))


def pooled(shares: Sequence[Share]) -> Share:
    return Share(sum(each.count for each in shares), sum(each.total for each in shares))


def earlier_work(history: History, replies: Sequence[Reply]) -> Judged:
    """For precision, a session counts once for each session that it is handed to."""
    handed = [
        Handed(reply, other, score, history.are_related(reply.hook.prompt.session, other))
        for reply in replies
        for other, score in reply.sessions.items()
    ]
    wanted = []
    for need in history.needs:
        prompt, sessions = history.prompts[need.prompt], list(dict.fromkeys(map(session_of, need.sources)))
        wanted.append(Wanted(prompt, sessions, need.kind, need.why, _first(handed, prompt, sessions)))
    pairs = {(each.reply.hook.prompt.session, each.item): each.is_right for each in handed}
    return Judged(history, replies, wanted, handed, share(pairs.values()), history.prompts.values())


def entries(history: History, replies: Sequence[Reply]) -> Judged:
    """For precision, an entry counts each time that it is handed over."""
    welcome: dict[str, set[str]] = defaultdict(set)  # by prompt, and by session
    first_needs: dict[tuple[str, str], Prompt] = {}
    for prompt in sorted(history.later_prompts, key=lambda each: each.at):
        for name in (prompt.id, prompt.session):
            welcome[name].update(prompt.relevant or (), prompt.acceptable)
        for key in prompt.relevant or ():
            first_needs.setdefault((prompt.session, key), prompt)
    handed = []
    for reply in replies:
        right = welcome[reply.hook.prompt.session if reply.hook.is_tool_call else reply.hook.prompt.id]
        handed += [Handed(reply, key, score, key in right) for key, score in reply.entries.items()]
    wanted = [
        Wanted(prompt, [key], history.notes[key].kind, history.notes[key].text, _first(handed, prompt, [key]))
        for (_, key), prompt in first_needs.items()
    ]
    precision = share(each.is_right for each in handed)
    return Judged(history, replies, wanted, handed, precision, history.later_prompts)


def _first(handed: Sequence[Handed], needing: Prompt, items: Collection[str]) -> Prompt | None:
    prompts = (each.reply.hook.prompt for each in handed if each.item in items)
    return next((each for each in prompts if each.session_id == needing.session_id), None)


JUDGES = {"earlier": earlier_work, "entries": entries}
