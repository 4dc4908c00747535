"""Deciding which known project a place is. In doubt it is kept apart, for a merge is easier than a split."""

from collections.abc import Sequence
from typing import NamedTuple

from backstory.projects import checkouts, identity
from backstory.projects.checkouts import Checkout
from backstory.projects.git import Identity


class Sight(NamedTuple):
    """A place as this device sees it now."""

    device: str
    path: str
    identity: Identity
    same_clone: Sequence[str] = ()  # the paths at which this very clone was seen, perhaps this one too


class Verdict(NamedTuple):
    projects: list[str]  # with none the place is new; several are one and the same
    before: Checkout | None = None  # the same repository as it was last seen, here or before a move

    @property
    def parts(self) -> bool:
        """Whether the place leaves the project that it was in, and takes its own work along."""
        return bool(self.before and self.before.project not in self.projects)


def recognise(sight: Sight, known: Sequence[Checkout]) -> Verdict:
    """`known` holds, the latest first, all checkouts of each project that shares a path, remote or first commit."""
    seen = sight.identity
    found = [*checkouts.claims(known).get(seen.remote or "", [])]
    local = {each.path: each for each in reversed(known) if each.device == sight.device}
    earlier = checkouts.present(local[path] for path in (sight.path, *sight.same_clone) if path in local)
    before = next((each for each in earlier if each.path in sight.same_clone or _may_be(each, seen)), None)
    if before and not _goes_its_own_way(before, seen, known):
        found.append(before.project)
    # Earlier versions made a project of each worktree of a bare clone.
    found += [
        each.project
        for each in checkouts.present(local[path] for path in seen.worktrees if path in local)
        if each.remote == seen.remote and each.root_commit == seen.root_commit and not each.former_remotes
    ]
    if not found and not before:
        found = _copied(sight, known)
    return Verdict(list(dict.fromkeys(found)), before)


def _may_be(before: Checkout, seen: Identity) -> bool:
    """Whether a folder can still hold the repository that it held before."""
    both_rooted = bool(before.root_commit and seen.root_commit)
    same_root = both_rooted and before.root_commit == seen.root_commit
    if before.remote and seen.remote:
        return same_root or before.remote in (seen.remote, seen.written_remote)
    # Amending the first commit changes it, so without a remote to go by, the folder decides.
    return same_root or not both_rooted or not (before.remote or seen.remote)


def _goes_its_own_way(before: Checkout, seen: Identity, known: Sequence[Checkout]) -> bool:
    """Whether the remote has changed, while another checkout of the same origin has not changed to the same."""
    if before.remote in (seen.remote, seen.written_remote):
        return False
    now = {each.folder: each.remote for each in reversed(known)}
    for other in known:
        if other.project != before.project or other.folder == before.folder or other.went_to == other.project:
            continue
        theirs = now[other.folder]
        shared = set(other.remotes) & set(before.remotes)
        # Two copies without a remote have not parted just because one of them is the first to get one.
        by_copy = None in shared and theirs and other.root_commit and other.root_commit == before.root_commit
        if (shared - {None} or by_copy) and not (seen.remote and theirs == seen.remote):
            return True
    return False


def _copied(sight: Sight, known: Sequence[Checkout]) -> list[str]:
    """The project of a repository that came here from another disk or device, where no remote can tell."""
    seen, name = sight.identity, identity.name_of(sight.path).lower()
    stayed = {
        each.project
        for each in checkouts.present(known)
        if each.device == sight.device and each.path != sight.path and identity.repository_at(each.path)
    }
    # A template gives unrelated repositories one first commit, so the folder's name has to agree as well.
    return [
        each.project
        for each in checkouts.present(known)
        if seen.root_commit
        and (each.root_commit, identity.name_of(each.path).lower()) == (seen.root_commit, name)
        and each.project not in stayed
        and not (each.former_remotes or (each.remote and seen.remote))
    ][:1]
