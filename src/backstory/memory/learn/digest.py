"""Digests: what is new in some sessions of one project, newest session first, within a number of tokens."""

from collections.abc import Iterator
from typing import NamedTuple

from backstory.agents import exclusions
from backstory.memory.learn import excerpts, known
from backstory.memory.learn.excerpts import Exchange
from backstory.memory.learn.instructions import INSTRUCTIONS
from backstory.model import Session
from backstory.settings import SMALLEST_DIGEST, Settings
from backstory.store import projects
from backstory.store.database import Store, new_id
from backstory.store.memory import learning
from backstory.store.memory.learning import Wanted
from backstory.store.records.learning import Bookmark
from backstory.text import times, tokens
from backstory.text.clean import one_line

# Sizes are in tokens, and include the instructions. The usual one fits what agents show of a command's output.
USUAL_SIZE, SMALLEST_SIZE = 7000, SMALLEST_DIGEST

_KNOWN_SHARE = 0.1
_HEADINGS = 60
# A session's end often undoes its start. So with less than this share of the room left, it waits for the next digest.
_ROOM_TO_SPLIT = 0.35
_STEPS_AT_ONCE = 5000


class Contents(NamedTuple):
    """What a digest covers, which is all that the checks of a reply need."""

    id: str
    project: str
    turns: list[str]  # those that it shows
    bookmarks: list[Bookmark]


class Digest(NamedTuple):
    contents: Contents
    text: str  # the instructions, what is known, and the sessions
    tokens: int
    sessions_left: int


def due(store: Store, settings: Settings, wanted: Wanted) -> list[Session]:
    """The sessions to learn from, without those that were stored before their agent or folder was excluded."""
    found = learning.due(store, wanted)
    places = {(session.agent, session.cwd) for session in found}
    excluded = {place for place in places if exclusions.reason(settings, *place)}
    return [session for session in found if (session.agent, session.cwd) not in excluded]


def digests(
    store: Store, settings: Settings, wanted: Wanted, size: int, budget: int | None = None
) -> Iterator[Digest]:
    """Digests of `size` tokens at most, and `budget` in all. Each is made from the store as it is by then."""
    queue, read_to = due(store, settings, wanted), dict[int, int]()
    while queue and (allowed := min(size, size if budget is None else budget)) >= SMALLEST_SIZE:
        project = queue[0].project or ""
        items = known.of_project(store, project)
        for_known = min(int(allowed * _KNOWN_SHARE), 50 * len(items))
        room = allowed - tokens.count(INSTRUCTIONS) - _HEADINGS - for_known
        parts = list(_fill(store, wanted, queue, read_to, room))
        if not parts:
            continue
        history = "\n".join(line for session, taken in parts for line in _lines(session, taken))
        shown = known.lines(items, history, for_known, exclusions.agents(settings))
        name = one_line(projects.get(store, project).name, 40)
        head = [INSTRUCTIONS, f"# Digest of {name}", *(["## Known", *shown] if shown else [])]
        text = "\n".join([*head, history, "# End of the digest. Now reply with the JSON object."])
        turns = [line.turn for _, taken in parts for each in taken for line in each.lines if line.turn]
        marks = [Bookmark(f"{s.agent}/{s.id}", taken[-1].last.id, taken[-1].last.at) for s, taken in parts]
        digest = Digest(Contents(new_id("dig"), project, turns, marks), text, tokens.count(text), len(queue))
        budget = None if budget is None else budget - digest.tokens
        yield digest


def _fill(
    store: Store, wanted: Wanted, queue: list[Session], read_to: dict[int, int], room: int
) -> Iterator[tuple[Session, list[Exchange]]]:
    """The exchanges that fit, of the first session's project. A session leaves the queue once all of it is taken."""
    is_empty, least_to_split = True, room * _ROOM_TO_SPLIT
    for session in [each for each in queue if each.project == queue[0].project]:
        steps = learning.unread_steps(
            store, session.number, wanted, read_to.get(session.number), _STEPS_AT_ONCE
        )
        room -= tokens.count(_heading(session)) + 1
        taken, is_whole = [], len(steps) < _STEPS_AT_ONCE
        exchanges = list(excerpts.exchanges(steps, learning.prompt_count(store, session.number)))
        if not is_empty and room < min(least_to_split, sum(map(_cost, exchanges))):
            return
        for whole in exchanges:
            exchange = _within(whole, room) if is_empty else whole
            if (room := room - _cost(exchange)) < 0 and not is_empty:
                is_whole = False
                break
            taken.append(exchange)
            is_empty = False
        if taken:
            read_to[session.number] = taken[-1].last.position if room < 0 else steps[-1].position
            yield session, taken
        if not is_whole:
            return
        queue.remove(session)


def _within(exchange: Exchange, room: int) -> Exchange:
    """Cuts the lines of an exchange that is larger than a whole digest."""
    while _cost(exchange) > room:
        lines = [line._replace(text=line.text[: len(line.text) * 3 // 4]) for line in exchange.lines]
        exchange = exchange._replace(lines=lines)
    return exchange


def _cost(exchange: Exchange) -> int:
    return sum(tokens.count(line.text) + 1 for line in exchange.lines)


def _heading(session: Session) -> str:
    return f"## Session of {times.minute(session.last_at)}, with {session.agent}"


def _lines(session: Session, taken: list[Exchange]) -> list[str]:
    return [_heading(session), *(line.text for exchange in taken for line in exchange.lines)]
