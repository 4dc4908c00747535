"""Pieces of work: the sessions that share a branch or a pull request, with their recaps."""

from collections.abc import Sequence
from typing import NamedTuple

from backstory.archive.recaps import recap, work
from backstory.archive.recaps.recap import Recap
from backstory.model import DAY, TRUNKS, Session
from backstory.store.archive import corrections, made
from backstory.store.database import Store
from backstory.store.listings import project_work

_LATELY = 14 * DAY


class Piece(NamedTuple):
    branch: str | None  # None for work on a trunk
    recaps: Sequence[Recap]  # the latest first; one that is marked as wrong is whole, and has its correction
    others: int = 0  # how many more sessions began on its branch
    goes_on: bool = False  # a later session began on its branch, or took up its last pull request

    @property
    def pull_requests(self) -> list[str]:
        return list(dict.fromkeys(url for each in reversed(self.recaps) for url in each.pull_requests))

    @property
    def is_open(self) -> bool:
        """Whether its last session ended on a failure or left something, and the user has not said otherwise."""
        last = self.recaps[0]
        return bool(last.failure or last.left) and not (last.correction or self.goes_on)


def among(store: Store, project: str, sessions: Sequence[Session]) -> list[Piece]:
    """The pieces that these sessions of a project make up. Both are in order, the latest first.

    A session on a trunk joins a branch by a pull request. Pull requests never join two branches, since one
    session can tend many.
    """
    recaps = [recap_of(store, session) for session in sessions]
    branches = {url: each.branch for each in recaps if _own_branch(each) for url in each.pull_requests}
    grouped: dict[tuple[str | None, str | int], list[Recap]] = {}
    for each in recaps:
        by_url = (branches[url] for url in reversed(each.pull_requests) if url in branches)
        branch = _own_branch(each) or next(by_url, None)
        key = branch or next(reversed(each.pull_requests), each.session.number)
        grouped.setdefault((branch, key), []).append(each)
    return [_piece(store, project, branch, its, recaps) for (branch, _), its in grouped.items()]


def lately_open(pieces: Sequence[Piece]) -> list[Piece]:
    """The open ones that ended within two weeks of the first. What was left before then is seldom still to do."""
    ends = [piece.recaps[0].session.last_at for piece in pieces]
    return [piece for piece, at in zip(pieces, ends, strict=True) if piece.is_open and ends[0] - at < _LATELY]


def recap_of(store: Store, session: Session) -> Recap:
    return recap.derived(store, session)._replace(correction=corrections.of(store, session))


def sessions_on(store: Store, project: str, branch: str, *, limit: int, offset: int) -> list[Session]:
    """The sessions that began on a branch, made it or published it, latest first."""
    naming = made.naming_branch(store, branch, project)
    makers = [step.session for step in naming if branch in work.branches_in(step.text)]
    return project_work.on_branch(store, project, branch, makers, limit=limit, offset=offset)


def _own_branch(found: Recap) -> str | None:
    return None if found.branch in TRUNKS else found.branch


def _piece(store: Store, project: str, branch: str | None, own: list[Recap], at_hand: list[Recap]) -> Piece:
    later = at_hand[: at_hand.index(own[0])]
    is_taken_up = any(url in each.pull_requests for url in own[0].pull_requests[-1:] for each in later)
    if not branch:
        return Piece(None, own, goes_on=is_taken_up)
    others = project_work.elsewhere(store, project, branch, [each.session.number for each in own])
    return Piece(branch, own, others.sessions, is_taken_up or others.last_at > own[0].session.last_at)
