"""Finding the steps that made a commit, opened a pull request or edited a file, through the word index."""

import json
import re
from collections.abc import Sequence

from backstory.model import Step
from backstory.store.archive import search, steps
from backstory.store.archive.search_index import TAG_BITS, kind_of
from backstory.store.database import Store
from backstory.store.families import FAMILY
from backstory.text import git_names
from backstory.text import query as queries
from backstory.text.query import Term

_IN_PROJECT = f"session IN (SELECT number FROM sessions WHERE project IN {FAMILY})"
_COMMITS = "label = 'form:commit'"


def commits(store: Store, name: str) -> list[Step]:
    """The commits, in any project, whose hash begins with this one or is its beginning."""
    found = _actions(store, git_names.hash_term(name), _COMMITS, None)
    return [step for step in found if step.text.startswith(name) or name.startswith(step.text.split()[0])]


def commits_saying(store: Store, subject: str, project: str) -> list[Step]:
    """The commits, and the commands that commit, which may have this subject."""
    where = f"{_COMMITS} OR (paths IS NULL AND failure IS NULL AND text GLOB '*git *commit*')"
    terms = queries.parse(
        '"' + re.sub('["“”]', " ", subject[:200].rpartition(" ")[0] or subject[:200]) + '"'
    ).terms
    return _actions(store, terms[0], where, project) if terms else []


def pull_requests(store: Store, named: git_names.PullRequest, project: str | None) -> list[Step]:
    term = git_names.pull_request_term(named)
    found = _actions(store, term, "label = 'form:pull_request'", project)
    return [step for step in found if re.search(term.pattern or "", step.text, re.IGNORECASE)]


def actions_around(store: Store, step: Step, distance: int) -> list[Step]:
    first = steps.number_of(step.session, max(0, step.position - distance))
    last = steps.number_of(step.session, step.position + distance)
    return steps.select(store, "WHERE number BETWEEN ? AND ? AND role = 'action'", (first, last))


def naming_branch(store: Store, branch: str, project: str) -> list[Step]:
    """The git commands that passed and have the words of a branch's name."""
    terms = queries.parse('"' + re.sub('["“”]', " ", branch[:200]) + '"').terms
    where = "paths IS NULL AND failure IS NULL AND NOT rewound AND instr(text, 'git ')"
    return _actions(store, terms[0], where, project) if terms else []


def edits(store: Store, path: str, project: str, since: int, until: int) -> list[Step]:
    """The edits in a period that may be of this file: they name one like it."""
    if not any(map(str.isalnum, path.rpartition("/")[2])):
        return []
    where = (
        f"paths IS NOT NULL AND failure IS NULL AND at BETWEEN {since:d} AND {until:d} AND ({steps.IS_EDIT})"
    )
    return _actions(store, queries.file_term(path), where, project)


def _actions(store: Store, term: Term, where: str, project: str | None) -> list[Step]:
    numbers = {each >> TAG_BITS for each in search.postings(store, term) if kind_of(each) == "action"}
    return steps.select(
        store,
        f"""WHERE number IN (SELECT value FROM json_each(:numbers)) AND ({where})
              AND {_IN_PROJECT if project else 1} ORDER BY at, number""",
        {"numbers": json.dumps([*numbers]), "project": project},
    )


def within(store: Store, found: Sequence[Step], project: str) -> list[Step]:
    """Those of the steps that belong to a project."""
    sql = f"SELECT number FROM sessions WHERE project IN {FAMILY}"
    numbers = set(store.column(sql, {"project": project})) if found else set()
    return [step for step in found if step.session in numbers]


def on_branches(store: Store, names: Sequence[str]) -> dict[str, list[int]]:
    """The sessions that began on each of these branches, whose names are in lower case."""
    sql = """SELECT lower(branch), json_group_array(number) FROM sessions
             WHERE branch COLLATE NOCASE IN (SELECT value FROM json_each(?)) GROUP BY 1"""
    return {name: json.loads(numbers) for name, numbers in store.rows(sql, (json.dumps(names),))}
