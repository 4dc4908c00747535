"""The warm start of a session bound to a topic: the topic's spec, related entries and latest work."""

from collections.abc import Sequence
from typing import NamedTuple

from backstory.model import Step
from backstory.recall import render
from backstory.recall.ask import Ask
from backstory.recall.render import Line
from backstory.store.archive import steps
from backstory.store.database import Store
from backstory.store.memory import topics
from backstory.store.memory.topics import Topic
from backstory.text import times
from backstory.text.clean import one_line
from backstory.text.rarity import rarity
from backstory.text.terms import terms

_MOST_ENTRIES = 3
_SHARE_OF_BEST = 0.6
_MOST_TERMS = 32
_LEAST_RARITY = 0.25
_MOST_ACTIONS = 6
_MOST_SESSIONS = 10
_SPEC_SHARE = 0.4
_WORK_SHARE = 0.2


class WarmStart(NamedTuple):
    topic: Topic
    entries: Sequence[Line] = ()
    work: Sequence[Line] = ()  # latest first


def gather(ask: Ask, topic: Topic) -> WarmStart:
    """Collects a topic's related entries and latest actions. A review topic gets none, to see the work afresh."""
    if topic.review:
        return WarmStart(topic)
    wanted = sorted(dict.fromkeys(terms(f"{topic.name}\n{topic.spec}")), key=rarity, reverse=True)
    wanted = [term for term in wanted[:_MOST_TERMS] if rarity(term) >= _LEAST_RARITY]
    found = topics.entries_for(ask.store, topic, wanted, ask.agent, _MOST_ENTRIES)
    entries = render.entry_lines(
        ask, [entry for entry, score in found if score >= _SHARE_OF_BEST * found[0][1]], 140
    )
    return WarmStart(
        topic, entries, [_action_line(each) for each in worklog(ask.store, topic, _MOST_ACTIONS)]
    )


def worklog(store: Store, topic: Topic, limit: int) -> list[Step]:
    """The latest actions of the topic's sessions, latest first."""
    actions = [
        action
        for session in topics.sessions_of(store, topic, _MOST_SESSIONS)
        for action in steps.latest_actions(store, session.number, limit)
    ]
    return sorted(actions, key=lambda action: (action.at, action.position), reverse=True)[:limit]


def _action_line(action: Step) -> Line:
    # The end of a path says the most.
    what = action.text or " ".join("/".join(path.replace("\\", "/").split("/")[-3:]) for path in action.paths)
    failed = "" if action.failure is None else " (failed)"
    return Line(f"- {times.ago(action.at)}, {one_line(f'{action.tool}: {what}', 90)}{failed}")


def lines(start: WarmStart, room: int) -> list[Line]:
    """A warm start as lines within `room` tokens. Each part keeps a share, and the spec takes what is left."""
    topic = start.topic
    title = Line(f"# {'Review topic' if topic.review else 'Topic'} {topic.id}: {one_line(topic.name, 60)}")
    room -= title.cost
    if topic.review or room < 0:
        return [title] if room >= 0 else []
    for_spec = render.cost(_spec(topic, int(room * _SPEC_SHARE)))
    for_work = render.cost(_titled("End of its worklog", start.work, int(room * _WORK_SHARE)))
    entries = _titled("Entries for this topic", start.entries, room - for_spec - for_work)
    work = _titled("End of its worklog", start.work, room - for_spec - render.cost(entries))
    return [
        title,
        *_spec(topic, room - render.cost(entries) - render.cost(work)),
        *entries,
        *work[:1],
        *work[:0:-1],
    ]


def _titled(title: str, lines: Sequence[Line], room: int) -> list[Line]:
    kept = render.fitting([Line(f"# {title}"), *lines], room)
    return kept if len(kept) > 1 else []


def _spec(topic: Topic, room: int) -> list[Line]:
    line, chars = Line(f"> {one_line(topic.spec, len(topic.spec))}"), len(topic.spec)
    while line.cost > room and chars > 1:
        chars = min(chars - 1, chars * max(room, 0) // line.cost)
        line = Line(f"> {one_line(topic.spec, max(chars, 1))} (all of it: `backstory topic show {topic.id}`)")
    return [line] if topic.spec and line.cost <= room else []
