"""For a command that has failed: what fixed the same error before, and the entries about it."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from backstory.model import Item, ToolCall
from backstory.recall import render
from backstory.recall.ask import Ask
from backstory.recall.render import Line

if TYPE_CHECKING:
    from backstory.archive.fixes.fix import Fix
    from backstory.store.archive.failures import Failure

_FIX_TOKENS = 320
_MOST_ENTRIES = 2
_ADVICE_CHARS = 6000


def groups(ask: Ask, call: ToolCall, meaning: object) -> Iterator[Sequence[Line]]:
    if not (call.failed and call.command):
        return
    # Calls that have not failed do not pay for these imports.
    from backstory.archive.fixes import candidates, commands
    from backstory.archive.ingest.failures import failure_line

    line = failure_line(call.error)
    if not commands.culprit(call.command, line):  # it only looked around
        return
    yield from ([each] for each in _entries(ask, line))
    project = ask.here.project
    if ask.settings.prompt_turns and project and (met := candidates.like(ask.store, project, line)):
        from backstory.archive.fixes import finding

        found = finding.for_failure(ask.store, met, line, call.command, partial(_is_in_context, ask))
        if found and not _is_advised(found, call.error):
            yield lines(found)


def lines(fix: "Fix") -> list[Line]:
    """A fix in a few lines, each with the id of its step."""
    from backstory.archive.fixes import telling
    from backstory.text import times
    from backstory.text.clean import one_line

    for chars in (240, 160, 100, 60, 30):
        failed, *others = telling.parts(fix, chars)
        first = (
            f"- {failed.step} (past fix: {fix.session.agent}, {times.day(fix.failed.step.at)}) "
            f'{failed.quoted} failed with "{one_line(fix.error, chars)}"'
        )
        made = [Line(first, Item(failed.step))]
        made += [Line(f"> {each.step} {each.verb}: {each.quoted}", Item(each.step)) for each in others]
        if render.cost(made) <= _FIX_TOKENS:
            break
    return made


def _is_in_context(ask: Ask, failure: "Failure") -> bool:
    """Whether the agent can still see this failure: it is its session's, or its origin's, since the last compaction."""
    from backstory.agents.kit.events import COMPACTED
    from backstory.store.archive import failures, moves, sessions

    own = sessions.get(ask.store, ask.agent or "", ask.session or "")
    if not own:
        return False
    compacted = failures.last_marked(ask.store, own.number, COMPACTED)
    if failure.session == own.number:
        return failure.position > compacted
    return not compacted and moves.whole_id(sessions.numbered(ask.store, failure.session).id) in (
        own.id,
        own.forked_from,
    )


def _is_advised(fix: "Fix", output: str) -> bool:
    """Whether the output itself says to do what the fix did, and the fix adds nothing to that."""
    said = " ".join(output[-_ADVICE_CHARS:].split())
    if fix.edits or fix.explanation or fix.correction:
        return False
    return all(len(cure.bare) > 2 and " ".join(cure.bare[:3]) in said for cure in fix.cures) and not any(
        cure.bare[:3] == fix.failed.command.bare[:3] for cure in fix.cures
    )


def _entries(ask: Ask, line: str) -> list[Line]:
    """The entries that quote the error, or that match it as they would a prompt and have half its telling words."""
    from backstory.archive.fixes.errors import signature
    from backstory.recall.match.scoring import match

    error = signature(line)
    if not (subject := error.telling or (error.words and error.names)) or not ask.settings.depth.handed:
        return []
    found = []
    unfloored = ask.settings._replace(prompt_min_score=0)
    for each in match(ask.store, line, ask.here, ask.agent, unfloored, ask.held):
        own = signature(" ".join([each.entry.text, *each.entry.cues]))
        has = own.words | own.names
        is_quoted = len(error.words) > 1 and error.words | subject <= has
        is_match = each.score >= ask.settings.prompt_min_score and 2 * len(subject & has) >= len(subject)
        if (
            not each.stopped_by
            and each.entry.scope.project in (None, ask.here.project)
            and (is_quoted or is_match)
        ):
            (made,) = render.entry_lines(ask, [each.entry], ask.settings.depth.entry_chars)
            found.append(made._replace(item=Item(each.entry.id, round(each.score, 3), each.marks)))
    return found[:_MOST_ENTRIES]
