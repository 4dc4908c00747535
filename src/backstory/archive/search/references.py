"""Reading the commits, pull requests and branches in a query, which sessions spell in more than one way."""

import re

from backstory.model import TRUNKS
from backstory.store import projects
from backstory.store.archive import made
from backstory.store.database import Store
from backstory.text import git_names
from backstory.text import query as queries
from backstory.text.query import Query, Term

# Nearly every session is on one of these, and they are ordinary words too.
_TRUNKS = frozenset(map(str.lower, TRUNKS))


def parse(store: Store, text: str, project: str | None) -> Query:
    """The query, in which each reference finds its other spellings and the sessions that made it."""
    query = queries.parse(text)
    terms = _with_branches(store, list(query.terms))
    for named in git_names.pull_requests(text):
        covered = {term.text for term in queries.parse(named.written).terms}
        places = [i for i, term in enumerate(terms) if term.text in covered and not term.required]
        if numbered := [i for i in places if named.number in terms[i].text]:
            term = _pull_request(store, named, project)
            terms[numbered[0]] = term._replace(sessions=term.sessions + terms[numbered[0]].sessions)
            terms = [term for i, term in enumerate(terms) if i == numbered[0] or i not in places]
    is_alone = len(terms) == 1
    terms = [term if term.pattern else _commit(store, term, is_alone) or term for term in terms]
    return query._replace(terms=queries.distinct(terms))


def _commit(store: Store, term: Term, is_alone: bool) -> Term | None:
    """What may as well be a word or a number is a hash only if a session made such a commit."""
    if not (name := git_names.hash_in(term.text)):
        return None
    is_mixed, is_long = not (name.isalpha() or name.isdigit()), len(name) >= git_names.SHORT_HASH
    if not (is_mixed or is_long or is_alone):
        return None
    makers = tuple(step.session for step in made.commits(store, name))
    if not (makers or (is_mixed and is_long)):
        return None
    return git_names.hash_term(name)._replace(text=term.text, sessions=makers + term.sessions)


def _pull_request(store: Store, named: git_names.PullRequest, project: str | None) -> Term:
    opened = made.pull_requests(store, named, None if named.repository else project)
    term = git_names.pull_request_term(named)
    if named.repository and project:
        # Within its own project, the bare number means the same pull request.
        found = projects.get(store, project)
        is_named = (found.remote or found.name).split("/")[-1].lower() == named.repository.split("/")[-1]
        if is_named or made.within(store, opened, project):
            term = term._replace(pattern=git_names.number_pattern(named.number))
    return term._replace(sessions=tuple(step.session for step in opened))


def _with_branches(store: Store, terms: list[Term]) -> list[Term]:
    """Beside other words, a plain word is not taken for a branch."""
    names = {
        term.text: name
        for term in terms
        if (name := re.sub(r"^(?:origin|refs/heads)/", "", term.text).lower()) not in _TRUNKS
        and (len(terms) == 1 or not name.isalnum())
    }
    found = made.on_branches(store, list(names.values())) if names else {}
    return [
        term._replace(sessions=tuple(on)) if (on := found.get(names.get(term.text, ""))) else term
        for term in terms
    ]
