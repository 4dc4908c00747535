"""The earlier work that goes with a prompt or a tool call: the turns that it refers back to, or a related session."""

from collections.abc import Sequence
from typing import NamedTuple

from backstory.memory import topics
from backstory.model import ToolCall
from backstory.recall import render
from backstory.recall.ask import Ask, EarlierSession
from backstory.recall.earlier import evidence, moments, past_turns, scoring
from backstory.recall.render import Line

_REVIEWING = "a review topic"


class Earlier(NamedTuple):
    turns: Sequence[Line] = ()  # that a prompt refers back to
    recap: Sequence[Line] = ()  # of a related session: its title, and then the most needed lines first
    sessions: tuple[EarlierSession, ...] = ()
    turns_stopped_by: str | None = None  # why none comes of the turns that a prompt refers back to

    def within(self, room: int) -> list[Line]:
        """The lines that fit into so many tokens. A title does not come alone."""
        turns = render.fitting(self.turns, room)
        recap = render.fitting(self.recap, room - render.cost(turns))
        return turns + (recap if len(recap) > 1 else [])


def at_prompt(ask: Ask, prompt: str, *, explain: bool = False) -> Earlier:
    if not (project := ask.here.project) or not ask.settings.prompt_turns:
        return Earlier()
    subject = past_turns.subject(prompt)
    # Those that are held are left out of the best few, so that asking again does not bring the next best.
    found = past_turns.lines(ask, subject)
    turns = [line for line in found if not (line.item and line.item.id in ask.held)]
    is_asked_for = bool(subject) or past_turns.asks_to_go_on(ask, prompt)
    earlier = _at(ask, project, moments.at_prompt(ask, prompt), turns, explain, is_asked_for)
    if found and not earlier.turns:
        return earlier._replace(turns_stopped_by=_REVIEWING if turns else "already handed over")
    return earlier


def at_call(ask: Ask, call: ToolCall, meaning: object) -> list[Sequence[Line]]:
    """A related session's lines, as one group, where the files or numbers of the turn so far show one."""
    if not (project := ask.here.project) or not ask.settings.prompt_turns or not ask.recalls_per_prompt:
        return []
    moment = None if ask.is_subagent else moments.at_call(ask, call)
    return [found] if moment and (found := _at(ask, project, moment, [], explain=False).recap) else []


def _at(
    ask: Ask,
    project: str,
    moment: moments.Moment,
    turns: Sequence[Line],
    explain: bool,
    is_asked_for: bool = False,
) -> Earlier:
    if len(ask.recapped) >= scoring.MOST_IN_A_CONTEXT and not turns:
        return Earlier()
    found = evidence.gather(ask, project, moment)
    sessions = tuple(scoring.ranked(ask, found, is_asked_for=is_asked_for, explain=explain))
    chosen = next((each for each in sessions if not each.stopped_by), None)
    if (turns or chosen) and _is_reviewing(ask, project):
        return Earlier(sessions=tuple(each._replace(stopped_by=_REVIEWING) for each in sessions))
    if not chosen:
        return Earlier(turns, sessions=sessions)
    from backstory.recall.earlier import wording

    quoted = ask.holding(line.item for line in turns if line.item)
    return Earlier(turns, wording.for_prompt(quoted, chosen), sessions)


def _is_reviewing(ask: Ask, project: str) -> bool:
    """Whether the session is bound to a review topic, and so is to see the work afresh."""
    topic = topics.current(ask.store, project, ask.session, ask.cwd)
    return bool(topic and topic.review)
