"""What was done: the commands that sessions ran and the files they touched."""

from typing import NamedTuple

from backstory.model import Session, Step
from backstory.store.archive import sessions, steps
from backstory.store.database import Store

_FIRST_SESSIONS = 50


class Work(NamedTuple):
    session: Session
    actions: list[Step]  # in the order in which they were done


class Worklog(NamedTuple):
    work: list[Work]  # the latest session first
    more: bool  # there are earlier actions


def of_session(
    store: Store, session: Session, *, limit: int, since: int | None = None, failed: bool = False
) -> Worklog:
    """The session's latest actions; with `failed`, only those that failed."""
    actions = steps.latest_actions(store, session.number, limit + 1, since=since, failed=failed)
    return Worklog([Work(session, actions[:limit][::-1])], len(actions) > limit)


def of_project(
    store: Store,
    project: str | None,
    *,
    limit: int,
    agent: str | None = None,
    since: int | None = None,
    failed: bool = False,
) -> Worklog:
    """The latest actions of the latest sessions, in one project or in all."""
    work: list[Work] = []
    offset = 0
    # A page costs as much as all the sessions that it skips, so each is several times as long as those before it.
    while page := sessions.listed(
        store,
        project,
        every_kind=True,
        agent=agent,
        since=since,
        limit=_FIRST_SESSIONS + 8 * offset,
        offset=offset,
    ):
        for session in page:
            actions = steps.latest_actions(store, session.number, limit + 1, since=since, failed=failed)
            if actions[:limit]:
                work.append(Work(session, actions[:limit][::-1]))
            if (limit := limit - len(actions)) < 0:
                return Worklog(work, more=True)
        offset += len(page)
    return Worklog(work, more=False)
