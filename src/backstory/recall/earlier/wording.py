"""Writing an earlier session as lines of a recall. Each quotation is dated and attributed, and has its turn's id."""

from collections.abc import Iterator

from backstory.archive.recaps import recap
from backstory.archive.recaps.quotation import Quotation
from backstory.model import DAY, Item, Session
from backstory.recall.ask import Ask, EarlierSession
from backstory.recall.earlier import passage
from backstory.recall.earlier.continuing import was_just_active
from backstory.recall.render import Line
from backstory.store.archive import sessions, steps
from backstory.text import times
from backstory.text.clean import one_line

_GOAL_CHARS, _OUTCOME_CHARS, _DETAIL_CHARS, _PASSAGE_CHARS = 120, 200, 140, 220
# Beside a passage that matches, the recap only has to say what the session was.
_SHORT_GOAL_CHARS, _SHORT_OUTCOME_CHARS = 100, 140
_FILES, _COMMITS, _DECISIONS = 4, 2, 2


def for_prompt(ask: Ask, chosen: EarlierSession) -> list[Line]:
    """A title, the recap's core, and the passage that matches best. The most needed lines come first."""
    told = recap.of(ask.store, chosen.session)
    if told.correction:
        return [_title(ask, "Earlier session", chosen, told.branch), *corrected(told)]
    quoted = {each.turn for each in (told.goal, told.outcome) if each} | ask.held
    found = passage.best(ask.store, chosen.session.number, chosen.shared, _PASSAGE_CHARS, quoted)
    matching = []
    if found:
        is_users = steps.starting_with(ask.store, found.turn, 1)[0].role == "user"
        matching = [
            _quoting("The user said" if is_users else "The agent said", found, _PASSAGE_CHARS, chosen)
        ]
    elif told.ended_on:
        matching = [_quoting("Later request", told.ended_on, _GOAL_CHARS, chosen)]
    goal_chars, outcome_chars = (
        (_SHORT_GOAL_CHARS, _SHORT_OUTCOME_CHARS) if found else (_GOAL_CHARS, _OUTCOME_CHARS)
    )
    goal = [_quoting("Goal", told.goal, goal_chars, chosen)] if told.goal else []
    outcome = [_quoting("Outcome", told.outcome, outcome_chars, chosen)] if told.outcome else []
    body = [line for line in (*goal, *matching, *outcome) if line.item and line.item.id not in ask.held]
    return [_title(ask, "Earlier session", chosen, told.branch), *body] if body else []


def for_brief(ask: Ask, chosen: EarlierSession) -> list[Line]:
    """A title and the whole recap. The most needed lines come first."""
    told = recap.of(ask.store, chosen.session)
    body = [*corrected(told), *_recap_lines(told, chosen)]
    return [_title(ask, "This probably continues session", chosen, told.branch), *body] if body else []


def corrected(told: recap.Recap) -> list[Line]:
    """The line that stands in for a recap which the user marked as wrong."""
    if not told.correction:
        return []
    if not told.correction.text:  # only a handoff, which is asked for, tells of such a session
        return [Line("- The user marked this session's recap as wrong, so do not rely on how it ended.")]
    return [Line(f'- Recap, {recap.CORRECTED} ({times.day(told.correction.at)}): "{told.correction.text}"')]


def one_liner(ask: Ask, session: Session, state: str = "") -> Line:
    """Names a session. Its title is left out where no past turn may be handed over."""
    branch = f", on {one_line(session.branch, 40)}" if session.branch else ""
    title = f": {one_line(session.title, 70)}" if ask.settings.prompt_turns and session.title else ""
    when = state or times.ago(session.last_at)
    return Line(
        f"- {sessions.short_id(ask.store, session)} ({session.agent}, {when}{branch}){title}",
        Item(session.id),
    )


def _title(ask: Ask, opening: str, chosen: EarlierSession, branch: str | None) -> Line:
    session = chosen.session
    facts = [session.agent, times.day(session.last_at)]
    facts += [times.ago(session.last_at)] if times.now() - session.last_at < DAY else []
    facts += ["may still be at work"] if was_just_active(session) else []
    facts += [f"on {one_line(branch, 50)}"] if branch else []
    return Line(f"# {opening} {sessions.short_id(ask.store, session)} ({', '.join(facts)})", chosen.item)


def _recap_lines(told: recap.Recap, chosen: EarlierSession) -> Iterator[Line]:
    for label, quotation, chars in (
        ("Goal", told.goal, _GOAL_CHARS),
        ("Later request", told.ended_on, _GOAL_CHARS),
        ("Outcome", told.outcome, _OUTCOME_CHARS),
        ("After that", told.since, _GOAL_CHARS),
        ("Left to do", told.left, _DETAIL_CHARS),
        ("Still failing", told.failure, _DETAIL_CHARS),
        ("Main work", told.main_work, _DETAIL_CHARS),
        *(("The user decided", each, _DETAIL_CHARS) for each in told.decisions[-_DECISIONS:]),
    ):
        if quotation:
            yield _quoting(label, quotation, chars, chosen)
    made = {
        "Files": told.files[: _FILES if sum(map(len, told.files[:_FILES])) < 150 else 2],
        "Commits": [one_line(each, 50) for each in told.commits[-_COMMITS:]],
        "Pull requests": told.pull_requests[-1:],
    }
    yield from (Line(f"- {label}: {one_line(', '.join(its), 160)}") for label, its in made.items() if its)


def _quoting(label: str, quotation: Quotation, chars: int, chosen: EarlierSession) -> Line:
    is_same_day = times.day(quotation.at) == times.day(chosen.session.last_at)
    source = quotation.turn if is_same_day else f"{quotation.turn}, {times.day(quotation.at)}"
    return Line(f'- {label} ({source}): "{quotation.line(chars)}"', Item(quotation.turn, chosen.score))
