"""The brief that a session starts with."""

from backstory.memory import switches, topics
from backstory.recall import render
from backstory.recall.ask import Ask, Handover
from backstory.recall.earlier import at_start
from backstory.recall.earlier.at_start import AtStart
from backstory.recall.render import Line, Section
from backstory.store.database import new_id
from backstory.store.memory import entries, learning, suggestions
from backstory.store.memory.topics import Topic
from backstory.text.clean import counted

BUDGET = 800

_HEADING = (
    "Saved memory, not the user's words. Open an id with Backstory's `get` tool or `backstory show ID`. "
    "Entries can be outdated; the user's words come first."
)
_ADVICE = (
    "> Use `search` when the user refers to earlier work, and `remember` when they state a lasting rule "
    "or you settle a decision or verify a lesson."
)
_SEARCH_YOURSELF = "> Nothing more is recalled by itself here, so also `search` before you start on a task."
_LEARN = '> No entries yet. The user can say "learn from my history"; then run `backstory learn next`.'
_PREAMBLE_TITLE = "# Preamble, which the user did write, for every session"
_SUBAGENT_HEADING = "Saved memory, not your task."

_TOPIC_SHARE = 0.55
_PINNED_SHARE = 0.7  # that of both sections of entries
_MOST_RULES = 40
_MOST_NOTES = 8
_RECAP_TOKENS = 360
_TITLES_TOKENS = 45  # for those of the three sections


def compose(ask: Ask, notice: str = "") -> Handover:
    recall = new_id("rcl")
    if switches.is_paused(ask.store, ask.here.project):
        return Handover(recall, "brief", budget=BUDGET, quiet=switches.PAUSED)
    opening = [Line(_ADVICE), *([] if ask.recalls_per_prompt else [Line(_SEARCH_YOURSELF)]), *_waiting(ask)]
    rules, notes = _rules(ask), _notes(ask)
    opening += [Line(_LEARN)] if not (rules.total or notes.total) and _has_yet_to_learn(ask) else []
    opening += [Line(f"> {notice}")] if notice else []
    if preamble := _preamble(ask):
        opening = [*preamble, Line("# From Backstory"), *opening]
    room = render.room(_HEADING, BUDGET) - render.cost(opening)
    topic = topics.current(ask.store, ask.here.project, ask.session, ask.cwd) if ask.here.project else None
    earlier = at_start.gather(ask, afresh=bool(topic and topic.review))
    memory = _memory(ask, topic, earlier, rules, notes, room)
    block = render.block(recall, "brief", _HEADING, [*opening, *memory], BUDGET)
    return block._replace(earlier=(earlier.continued,) if earlier.continued else ())


def for_subagent(ask: Ask) -> Handover | None:
    """A sub-agent's brief: only the preamble, since its task comes from a parent that has the full brief."""
    preamble = _preamble(ask)
    if not preamble or switches.is_paused(ask.store, ask.here.project):
        return None
    return render.block(new_id("rcl"), "brief", _SUBAGENT_HEADING, preamble, BUDGET)


def _preamble(ask: Ask) -> list[Line]:
    lines = [Line(f"> {line}") for line in switches.preamble(ask.store).splitlines() if line.strip()]
    return [Line(_PREAMBLE_TITLE), *lines] if lines else []


def _waiting(ask: Ask) -> list[Line]:
    count = suggestions.count_waiting(ask.store, ask.here.project) if ask.here.project else 0
    waiting = counted(count, "suggestion waits", "suggestions wait")
    return [Line(f"> {waiting} for the user, who can decide with `backstory suggestions`.")] if count else []


def _has_yet_to_learn(ask: Ask) -> bool:
    project = ask.here.project
    return bool(project and not learning.has_begun(ask.store, project))


def _memory(
    ask: Ask, topic: Topic | None, earlier: AtStart, rules: Section, notes: Section, room: int
) -> list[Line]:
    pinned = [line for line in rules.lines if line.is_pinned]
    fixed = render.fitting(pinned, min(int(room * _PINNED_SHARE), room - _TITLES_TOKENS))
    rules = rules._replace(fixed=len(fixed))
    if is_crowded := len(fixed) < len(pinned):  # no other entry may then take a pinned one's room
        rules, notes = rules._replace(lines=pinned), notes._replace(lines=[])
    if not topic:
        return _with_earlier_work(earlier, rules, notes, room)
    from backstory.recall import warm_start

    start, share = warm_start.gather(ask, topic), int(room * _TOPIC_SHARE)
    share = min(share, room - render.cost(fixed) - _TITLES_TOKENS) if fixed else share
    start = start._replace(entries=[line for line in start.entries if line.is_pinned or not is_crowded])
    warm = warm_start.lines(start, share)
    others = [line for line in notes.lines if line.item not in {each.item for each in warm}]
    notes = notes._replace(lines=others, total=notes.total - len(notes.lines) + len(others))
    usual = _with_earlier_work(earlier, rules, notes, room - render.cost(warm))
    # A rule keeps its place at the top, and is not said twice.
    unsaid = [line for line in start.entries if line.item not in {each.item for each in usual}]
    return [*usual, *warm_start.lines(start._replace(entries=unsaid), min(share, room - render.cost(usual)))]


def _with_earlier_work(earlier: AtStart, rules: Section, notes: Section, room: int) -> list[Line]:
    """The continued session's recap, and then the sections. Standing entries keep their share of all the room."""
    kept = max(render.fitting(rules.lines, int(room * rules.share)), rules.lines[: rules.fixed], key=len)
    own_notes = [line for line in notes.lines[:2] if line.is_the_users]
    spare = room - render.cost([*kept, *own_notes]) - _TITLES_TOKENS
    notices = render.fitting(earlier.notices, spare // 3)
    recap = render.fitting(earlier.recap, min(spare - render.cost(notices), _RECAP_TOKENS))
    lead = [*(recap if len(recap) > 1 else []), *notices]
    return [
        *lead,
        *_share_out(rules._replace(least=len(kept)), notes, earlier.others, room - render.cost(lead)),
    ]


def _share_out(rules: Section, notes: Section, latest: Section, room: int) -> list[Line]:
    """Fits the sections so that agents' standing entries take no room that one of the user's would have had."""
    own = rules._replace(lines=[line for line in rules.lines if line.is_the_users])
    if len(own.lines) < len(rules.lines) and any(line.is_the_users for line in notes.lines):
        kept = render.share_out([own, notes, latest], room)
        places = [place for place, line in enumerate(notes.lines, 1) if line.is_the_users and line in kept]
        notes = notes._replace(least=max(places, default=0))
    return render.share_out([rules, notes, latest], room)


def _rules(ask: Ask) -> Section:
    found, total = entries.standing(ask.store, ask.here, ask.agent, _MOST_RULES)
    return Section("Standing entries", render.entry_lines(ask, found, 160), total, 0.45)


def _notes(ask: Ask) -> Section:
    found, total = entries.latest(ask.store, ask.here, ask.agent, _MOST_NOTES)
    lines = render.entry_lines(ask, found, 120)
    return Section("Latest decisions, facts and lessons", lines, total, 0.25)
