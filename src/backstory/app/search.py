"""The search that the command line, MCP server and UI share, and its results as JSON."""

import os
import posixpath
import shlex
from typing import TYPE_CHECKING, NamedTuple

from backstory import log
from backstory.agents import AGENTS
from backstory.app.sync import reading
from backstory.app.sync.backlog import Progress, backlog, unseen
from backstory.app.views import json_forms
from backstory.app.views.json_forms import Json
from backstory.archive.search.finding import Findings, FoundSession, SearchRequest, find
from backstory.errors import BackstoryError, InvalidInputError
from backstory.model import Env, Project, Session, Step
from backstory.store import projects
from backstory.store.archive import failures, moves, sources, steps
from backstory.store.archive.search import Filters
from backstory.store.database import Store
from backstory.text import times
from backstory.text.clean import one_line
from backstory.text.query import is_question

if TYPE_CHECKING:
    from backstory.archive.fixes.fix import Fix
    from backstory.archive.search.context import Context
    from backstory.archive.worklog import Worklog

# A hook's sync of a few new lines is worth waiting for; a first sync of gigabytes is not.
_SYNC_WAIT_SECONDS = 1.0
_BRIEF_CHARS = 200


class SearchResult(NamedTuple):
    request: SearchRequest
    project: Project | None
    found: Findings
    project_names: dict[str, str]  # of the sessions found, by id
    index_partial: str | None  # why some logs may not have been searched
    questions: dict[str, str]  # of the excerpts that are answers, by the answer's id
    fix: "Fix | None"  # of an error that the query quotes


def search(
    store: Store, env: Env | None, request: SearchRequest, progress: Progress = unseen
) -> SearchResult:
    """Finds the entries and sessions for a request. Given an `env`, first reads what is new in the agents' logs."""
    if not request.query.strip() and not request.file:
        raise InvalidInputError("Give some words to search for, or a file.")
    behind = catch_up(store, env, progress) if env is not None else None
    project = projects.get(store, request.project) if request.project else None
    if request.cwd and not project:
        project = projects.of_given_directory(store, request.cwd)
    filters = Filters(project and project.id, request.agent, request.since, request.until)
    found = find(
        store,
        request.query,
        filters,
        file=request.file and _path(request.file, request.cwd),
        rank=request.rank,
        limit=request.limit,
        offset=request.offset,
        asked_at=_current_prompt(store, request.asker),
        shown=request.shown,
    )
    if found.entries:
        from backstory.memory import stale

        marked = stale.marked(store, [each.entry for each in found.entries], request.cwd)
        found = found._replace(
            entries=[each._replace(entry=entry) for each, entry in zip(found.entries, marked, strict=True)]
        )
    fix = None if request.offset or request.file else _fix(store, filters, request.query, found)
    ids = {each.session.project for each in (*found.sessions, fix) if each}
    names = {each: projects.get(store, each).name for each in ids if each}
    shown = [excerpt.step for each in found.sessions for excerpt in each.excerpts]
    questions = {step.id: one_line(asked, 240) for step in shown if (asked := steps.question_of(store, step))}
    return SearchResult(request, project, found, names, behind, questions, fix)


def _fix(store: Store, filters: Filters, query: str, found: Findings) -> "Fix | None":
    if len(query.split()) < 2 or (_is_brief_question(query) and not _quotes_an_error(store, query, found)):
        return None
    from backstory.archive.fixes import candidates

    if not (met := candidates.quoted_in(store, filters, query)):
        return None
    from backstory.archive.fixes import finding

    return finding.latest(store, met)


def _is_brief_question(query: str) -> bool:
    """Few such queries quote an error, and their many small words make a look through all failures slow."""
    return len(query) < _BRIEF_CHARS and is_question(query)


def _quotes_an_error(store: Store, query: str, found: Findings) -> bool:
    """Whether the query quotes a failure of one of the sessions that it found."""
    if not (
        lines := {line for each in found.sessions for line in failures.lines_in(store, each.session.number)}
    ):
        return False
    from backstory.archive.fixes.errors import is_quoted, signature

    return any(is_quoted(signature(line), signature(query)) for line in lines)


def catch_up(store: Store, env: Env, progress: Progress = unseen) -> str | None:
    """Reads what is new in the logs; returns why the archive may still be incomplete, or None."""
    if not store.writable:
        if new := backlog(store, env).logs:
            return f"The store cannot be written here, so what is new in {_logs(len(new))} was not read."
    else:
        try:
            if reading.sync(store, env, wait=_SYNC_WAIT_SECONDS, progress=progress).busy:
                return "A sync is still reading the logs."
        except (BackstoryError, OSError) as error:  # what is stored can still be searched
            return f"What is new in the logs was not read: {log.cause(error)}"
    failed = sum(each.failed and each.kind == "log" for each in sources.troubled(store))
    return f"{_logs(failed)} could not be read; `backstory status` says why." if failed else None


def _logs(count: int) -> str:
    return f"{count:,} log{'s' * (count != 1)}"


def _path(typed: str, cwd: str | None) -> str:
    """A typed path as a file filter. One below `cwd` stays relative, so that it matches in every worktree."""
    path = posixpath.normpath(typed.strip().replace("\\", "/"))
    if path.startswith(("..", "~")):
        return os.path.abspath(os.path.join(cwd or "", os.path.expanduser(path))).replace("\\", "/")
    return path


def _current_prompt(store: Store, asker: str | None) -> Step | None:
    """The latest prompt of the session that is searching, in whichever of its parts."""
    prompts = (steps.last_prompt(store, each) for each in (moves.with_parts(store, asker) if asker else ()))
    return max(filter(None, prompts), key=lambda prompt: prompt.at, default=None)


def resume_command(session: Session) -> str | None:
    """The shell command that resumes a session, or a sub-agent's parent; None if the agent has none."""
    agent = next((each for each in AGENTS if each.name == session.agent), None)
    target = session.parent if session.kind == "subagent" else moves.whole_id(session.id)
    words = agent.layout.resume(target) if agent and target and not target.startswith("-") else None
    if not words:
        return None
    return (f"cd {shlex.quote(session.cwd)} && " if session.cwd else "") + shlex.join(words)


def result_json(result: SearchResult) -> Json:
    found = result.found
    return {
        "query": result.request.query,
        "terms": found.terms,
        "project": result.project and {"id": result.project.id, "name": result.project.name},
        "fixes": [_fix_json(result.fix, result)] if result.fix else [],
        "entries": [
            json_forms.entry(each.entry)
            | {"excerpt": each.excerpt.text, "highlights": _spans(each.excerpt.spans)}
            for each in found.entries
        ],
        "sessions": [_session_json(each, result) for each in found.sessions],
        "partial": found.partial,
        "repairs": found.repairs,
        "searched_sessions": found.searched,
        "elsewhere": found.elsewhere,
        "index_partial": result.index_partial,
        "more": found.more,
    }


def _fix_json(fix: "Fix", result: SearchResult) -> Json:
    from backstory.archive.fixes import telling

    return {
        "error": fix.error,
        "session": fix.session.id,
        "agent": fix.session.agent,
        "project_name": result.project_names.get(fix.session.project or ""),
        "at": times.iso(fix.failed.step.at),
        "steps": [{"id": each.step, "what": each.verb, "text": each.text} for each in telling.parts(fix)],
    }


def _session_json(found: FoundSession, result: SearchResult) -> Json:
    return json_forms.session(found.session) | {
        "project_name": result.project_names.get(found.session.project or ""),
        "score": round(found.score, 4),
        "user_hits": found.user_hits,
        "assistant_hits": found.assistant_hits,
        "missing": list(found.missing),
        "on_branch": named_branch(found.session, result.found.terms),
        "excerpts": [
            json_forms.step(each.step)
            | {"text": each.text, "highlights": _spans(each.spans)}
            | {"question": result.questions.get(each.step.id), "later": each.is_later}
            for each in found.excerpts
        ],
        "resume": resume_command(found.session),
    }


def named_branch(session: Session, terms: list[str]) -> str | None:
    """The session's branch if the query names it, since no excerpt need show why the session was found."""
    ending = f"/{session.branch}".lower()
    return session.branch if any(f"/{term}".lower().endswith(ending) for term in terms) else None


def context_json(context: "Context") -> Json:
    return {
        "session": json_forms.session(context.session),
        "turns": [
            json_forms.step(each.step)
            | {"text": each.text, "highlights": _spans(each.spans)}
            | {"hit": each.hit, "cut": each.cut, "follows": each.follows}
            for each in context.turns
        ],
        "hits": context.hits,
        "partial": context.partial,
        "repairs": context.repairs,
        "markers": context.markers,
        "resume": resume_command(context.session),
        "more": context.more,
    }


def worklog_json(worklog: "Worklog") -> Json:
    return {
        "actions": [
            json_forms.step(action) | {"session": work.session.id, "agent": work.session.agent}
            for work in worklog.work
            for action in work.actions
        ],
        "more": worklog.more,
    }


def _spans(spans: tuple[tuple[int, int], ...]) -> list[list[int]]:
    return [list(span) for span in spans]


def notices(result: Json) -> list[str]:
    """Warnings about a search's JSON result: repaired spellings, partial matches and a partial index."""
    said = [f"Nothing has {typed!r}; searched for {used!r}." for typed, used in result["repairs"].items()]
    if result["partial"]:
        said.append("Nothing has all of the words. These are the closest partial matches.")
    if result["index_partial"]:
        said.append(f"The index is partial. {result['index_partial']}")
    return said
