"""The replies of the tools that only read. Each is limited in size, and says how to get the rest."""

from collections.abc import Iterable, Iterator, Sequence

from backstory.agents import named
from backstory.app import search as searching
from backstory.app.views import descriptions
from backstory.app.views import recaps as recap_views
from backstory.archive import labels
from backstory.archive.recaps import recap
from backstory.archive.search.context import context
from backstory.archive.search.finding import SearchRequest
from backstory.archive.search.matching import Rank
from backstory.errors import NotFoundError
from backstory.model import Entry, Item, Recall, Session, Step
from backstory.recall import render
from backstory.recall.account import account
from backstory.recall.action import fixes
from backstory.recall.ask import Ask
from backstory.recall.render import Line
from backstory.store import ids, projects
from backstory.store.archive import sessions, steps
from backstory.store.database import Store
from backstory.text import times
from backstory.text.clean import counted, one_line

PAGE_CHARS = 8000

_TURN_CHARS = 2000
_MOST_ROWS = 60
_MOST_SESSIONS = 20


def search(
    ask: Ask,
    *,
    query: str,
    all_projects: bool,
    agent: str,
    since: str,
    until: str,
    file: str,
    rank: Rank,
    limit: int,
    offset: int,
) -> list[Line]:
    project = None if all_projects else ask.here.project
    request = SearchRequest(
        query,
        project,
        None,
        _agent(agent),
        *times.period(since, until),
        file or None,
        rank,
        limit,
        offset,
        ask.session,
    )
    result = searching.search(ask.store, None, request)
    found = result.found
    lines = [Line(f"# {notice}") for notice in searching.notices(searching.result_json(result))]
    lines += fixes.lines(result.fix) if result.fix else []
    lines += [
        render.entry_line(
            each.entry._replace(text=each.excerpt.text),
            PAGE_CHARS,
            descriptions.scope(ask.store, each.entry.scope),
        )
        for each in found.entries
    ]
    for each in found.sessions:
        lines.append(_session_line(ask.store, each.session))
        if branch := searching.named_branch(each.session, found.terms):
            lines.append(Line(one_line(f"- branch: {branch}", 300)))
        for hit in each.excerpts:
            label = labels.of_step(hit.step.role, hit.step.form, hit.step.tool if hit.step.form else None)
            asked = f" (to: {question})" if (question := result.questions.get(hit.step.id)) else ""
            later = f", later ({times.day(hit.step.at)})" if hit.is_later else ""
            lines.append(Line(f"> {hit.step.id} {label}{later}: {one_line(hit.text, PAGE_CHARS)}{asked}"))
    if not (result.fix or found.entries or found.sessions):
        where = f"project {result.project.name}" if result.project else "all projects"
        wider = "fewer or other words, or fewer filters" + (", or all_projects=true" if project else "")
        return lines + _nothing(
            f"Nothing in {counted(found.searched, 'session')} of {where}. Try {wider}.", offset
        )
    return [
        *lines,
        *([Line("# To read more of a session: get(id, grep).")] if found.sessions else []),
        *_more(found.more, offset + limit),
    ]


def get(ask: Ask, *, id: str, grep: str, offset: int) -> list[Line]:
    store = ask.store
    match ids.anything(store, id):
        case Entry() as entry:
            return _entry(store, entry, offset, ask.cwd)
        case Session() as session:
            facts = _facts(descriptions.session(store, session), session.id)
            if not grep.strip() and not offset:
                facts += _facts(recap_views.facts(recap.of(store, session), 200))
            return facts + (
                _best_turns(store, session, grep) if grep.strip() else _turns(store, session, offset)
            )
        case Step() as step:
            heading = (
                f"- {descriptions.turn_heading(step)}, in session {sessions.numbered(store, step.session).id}"
            )
            question = steps.question_of(store, step)
            asked = [Line(f"> (to: {one_line(question, 1000)})")] if question else []
            return [Line(heading, Item(step.id)), *asked, *_text(_step_text(step), offset)]
        case Recall() as recall:
            found = account(store, recall)
            # Ids alone: the text of an item that has been forgotten since must not come back this way.
            items = [Line("- " + " ".join(descriptions.handed(each)[:3])) for each in found.items]
            return _facts(descriptions.recall(store, found)) + items


def timeline(
    ask: Ask, *, session: str, all_projects: bool, agent: str, since: str, until: str, offset: int
) -> list[Line]:
    store, (first, last) = ask.store, times.period(since, until)
    if session:
        found = ids.session(store, session)
        actions = steps.of_session(
            store, found.number, ("action",), period=(first, last), limit=_MOST_ROWS + 1, offset=offset
        )
        rows = [
            [Line(f"> {times.minute(each.at)} {each.tool}: {one_line(_step_text(each), 600)}")]
            for each in actions
        ]
        return [
            _session_line(store, found),
            *(_paged(rows, offset, _MOST_ROWS) or _nothing("No actions.", offset)),
        ]
    project = None if all_projects else ask.here.project
    listed = sessions.listed(
        store, project, agent=_agent(agent), since=first, until=last, limit=_MOST_SESSIONS + 1, offset=offset
    )
    rows = [[_session_line(store, each), *_outcome(store, each)] for each in listed]
    return _paged(rows, offset, _MOST_SESSIONS) or _nothing(
        f"No sessions. Try a wider time{', or all_projects=true' * bool(project)}.", offset
    )


def _agent(name: str) -> str | None:
    return named(name).name if name else None


def _entry(store: Store, entry: Entry, offset: int, cwd: str | None) -> list[Line]:
    """An entry's lines, or those of its replacement if it is outdated. Raises if it was forgotten."""
    current = ids.entry(store, entry.superseded_by) if entry.superseded_by else entry
    if current.forgotten:
        raise NotFoundError(f"{entry.id} was forgotten. Do not rely on it.")
    replaced = [Line(f"# {entry.id} is outdated. This replaces it.")] if current != entry else []
    return [
        *replaced,
        *_facts(descriptions.entry(store, current, cwd), current.id),
        *_text(current.text, offset),
    ]


def _turns(store: Store, session: Session, offset: int) -> list[Line]:
    rows = []
    for turn in steps.of_session(store, session.number, limit=_MOST_ROWS + 1, offset=offset):
        cut = " (cut; get this id for the whole)" if len(turn.text) > _TURN_CHARS else ""
        rows.append([Line(f"# {descriptions.turn_heading(turn)}{cut}"), *_quoted(turn.text[:_TURN_CHARS])])
    return _paged(rows, offset, _MOST_ROWS)


def _best_turns(store: Store, session: Session, grep: str) -> list[Line]:
    found = context(store, session, grep)
    lines = [Line(f"# Note: {one_line(marker, 200)}") for marker in found.markers[:5]]
    if found.partial or not found.turns:
        lines.append(
            Line("# The session lacks some of these words." if found.turns else "# No turn has these words.")
        )
    for each in found.turns:
        marks = " (match)" * each.hit + " (cut)" * each.cut
        lines += [
            Line(f"# {descriptions.turn_heading(each.step)}{marks}", Item(each.step.id)),
            *_quoted(each.text),
        ]
    return lines


def _session_line(store: Store, session: Session) -> Line:
    project = f", project {projects.get(store, session.project).name}" if session.project else ""
    about = f"{session.agent}, {times.minute(session.last_at)}{project}, {counted(session.turns, 'turn')}"
    return Line(one_line(f"- session {session.id} ({about}) {session.title}", 500), Item(session.id))


def _outcome(store: Store, session: Session) -> list[Line]:
    outcome = recap.outcome(store, session)
    return [Line(f"> {outcome.turn} outcome: {outcome.line(160)}")] if outcome else []


def _step_text(step: Step) -> str:
    failure = "" if step.failure is None else f"(failed) {step.failure}"
    return "\n".join(filter(None, [*step.paths, step.text, failure]))


def _facts(facts: descriptions.Facts, item: str | None = None) -> list[Line]:
    lines = [Line(one_line(f"- {name}: {value}", 1000)) for name, value in facts.items() if value]
    return [lines[0]._replace(item=Item(item)), *lines[1:]] if item else lines


def _quoted(text: str) -> Iterator[Line]:
    return (Line(f"> {line}") for line in text.splitlines())


def _text(text: str, offset: int) -> list[Line]:
    end = offset + PAGE_CHARS
    return [*_quoted(text[offset:end]), *_more(len(text) > end, end)]


def _paged(rows: Sequence[Sequence[Line]], offset: int, most: int) -> list[Line]:
    """The lines of as many whole rows as fit in one reply, then the offset of the rest."""
    lines: list[Line] = []
    chars = 0
    for index, row in enumerate(rows):
        chars += sum(len(line.text) for line in row)
        if index == most or (index and chars > PAGE_CHARS):
            return [*lines, *_more(True, offset + index)]
        lines += row
    return lines


def _nothing(advice: str, offset: int) -> list[Line]:
    return [Line(f"# There is no more from offset={offset} on." if offset else f"# {advice}")]


def _more(more: bool, offset: int) -> Iterable[Line]:
    return [Line(f"# There is more: call again with offset={offset}.")] if more else []
