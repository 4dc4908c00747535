"""Topics: named pieces of work in a project, each with a short spec."""

import os
from typing import Any

from backstory.errors import InvalidInputError, NotFoundError
from backstory.store.database import Store, new_id
from backstory.store.memory import topics
from backstory.store.memory.topics import Bound, Topic
from backstory.text.clean import one_line

MAX_NAME_CHARS = 80
MAX_SPEC_CHARS = 4000
MAX_BOUND_CHARS = 250

_SHOWN = 5
_BRANCH = "ref: refs/heads/"


def create(store: Store, project: str, name: str, spec: str = "", *, review: bool = False) -> Topic:
    name = one_line(_cleaned(name, "name", MAX_NAME_CHARS), 2 * MAX_NAME_CHARS)
    if not name or name.lower().startswith("top_"):
        raise InvalidInputError("A topic needs a name, and one that does not begin like an id.")
    spec, topic = _cleaned(spec, "spec", MAX_SPEC_CHARS), new_id("top")
    with store.writing():
        if same := [each for each in _named(store, project, name) if not each.closed]:
            raise InvalidInputError(f"The topic {same[0].name!r} is already open here, as {same[0].id}.")
        _change(store, topic, project=project, name=name, spec=spec, review=review, closed=False)
        return find(store, project, topic)


def find(store: Store, project: str, name: str) -> Topic:
    """The topic of this name in the project, an open one before a closed one, or of this id anywhere."""
    name = name.strip()
    if name.lower().startswith("top_"):
        found = topics.starting_with(store, name.lower(), _SHOWN)
    else:
        named = _named(store, project, name)
        found = [each for each in named if not each.closed] or named[:1]
    if not found:
        raise NotFoundError(f"There is no topic {name!r} here. `backstory topic list --all` shows them.")
    if len(found) > 1:
        raise InvalidInputError(f"{name!r} could be {', '.join(each.id for each in found)}. Give the id.")
    return found[0]


def _named(store: Store, project: str, name: str) -> list[Topic]:
    everything = topics.listed(store, project, closed_too=True)
    return [each for each in everything if each.name.casefold().split() == name.casefold().split()]


def set_spec(store: Store, topic: Topic, spec: str) -> Topic:
    spec = _cleaned(spec, "spec", MAX_SPEC_CHARS)
    if spec != topic.spec:
        _change(store, topic.id, spec=spec)
    return topic._replace(spec=spec)


def close(store: Store, topic: Topic) -> Topic:
    if not topic.closed:
        _change(store, topic.id, closed=True)
    return topic._replace(closed=True)


def use(store: Store, topic: Topic, bound: Bound) -> Topic:
    """Binds a session or a branch. A closed topic opens again."""
    with store.writing():
        if topic.closed:
            if same := [each for each in _named(store, topic.project, topic.name) if not each.closed]:
                raise InvalidInputError(f"{topic.id} cannot open again while {same[0].id} has its name.")
            _change(store, topic.id, closed=False)
        _bind(store, topic.project, bound, topic.id)
    return topic._replace(closed=False)


def leave(store: Store, project: str, bound: Bound) -> None:
    """Unbinds a session or a branch. A session then has no topic, whatever its branch has."""
    _bind(store, project, bound, None)


def _bind(store: Store, project: str, bound: Bound, topic: str | None) -> None:
    if not 0 < len(bound.name) <= MAX_BOUND_CHARS or not bound.name.isprintable() or " " in bound.name:
        raise InvalidInputError(f"{bound.name[:MAX_BOUND_CHARS]!r} cannot name a {bound.kind}.")
    if _cleaned(bound.name, bound.kind, MAX_BOUND_CHARS) != bound.name:
        raise InvalidInputError(
            f"That {bound.kind}'s name holds what looks like a secret, so it is not stored."
        )
    if topics.binding(store, project, bound) != (topic or ""):
        _change(store, new_id("bnd"), project=project, binds=bound.kind, name=bound.name, topic=topic)


def _change(store: Store, target: str, **fields: Any) -> None:
    from backstory.store import journal  # hooks import this module, and only read
    from backstory.store.records.topics import TopicChange

    journal.append(store, target, TopicChange(**fields))


def current(store: Store, project: str, session: str | None, directory: str | None) -> Topic | None:
    """The open topic of a session or, if the session was never bound, of the directory's branch."""
    if not topics.any_bound(store, project):
        return None
    bound = topics.binding(store, project, Bound("session", session)) if session else None
    if bound is None and directory and (branch := branch_at(directory)):
        bound = topics.binding(store, project, Bound("branch", branch))
    topic = topics.get(store, bound) if bound else None
    return topic if topic and not topic.closed else None


def branch_at(directory: str) -> str | None:
    """The branch that is checked out. Starts no process, since a hook asks."""
    folder = os.path.realpath(directory)
    while not os.path.exists(git := os.path.join(folder, ".git")):
        if folder == (folder := os.path.dirname(folder)):
            return None
    try:
        if os.path.isfile(git):  # a worktree or a submodule
            git = os.path.join(folder, _first_line(git).removeprefix("gitdir:").strip())
        head = _first_line(os.path.join(git, "HEAD"))
    except OSError:
        return None
    # A repository in the reftable format has a placeholder here.
    return head.removeprefix(_BRANCH) if head.startswith(_BRANCH) and head != _BRANCH + ".invalid" else None


def _first_line(path: str) -> str:
    with open(path, encoding="utf-8", errors="replace") as file:
        return file.readline(4096).strip()


def _cleaned(text: str, what: str, most: int) -> str:
    from backstory.memory.entries import clean_text  # hooks import this module, and never redact

    if len(text) > most:
        raise InvalidInputError(f"A topic's {what} holds at most {most:,} characters.")
    return clean_text(text) if text.strip("\ufeff \t\r\n") else ""
