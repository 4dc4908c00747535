"""The folders in which projects were seen, and what their remotes say about which belong together."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from backstory.projects.identity import is_inside, name_of

Folder = tuple[str, str]  # a device and a path


class Checkout(NamedTuple):
    """A project's folder on one device, as it was last seen."""

    project: str
    device: str
    path: str
    remote: str | None
    root_commit: str | None
    remotes: tuple[str | None, ...]  # all that it had in this project, the first one first
    clocks: tuple[int, ...]  # when it was seen anew, the first time first
    went_to: str | None  # the project that it left for, which is its own if the folder was only moved

    @property
    def folder(self) -> Folder:
        return self.device, self.path

    @property
    def has_parted(self) -> bool:
        return self.went_to not in (None, self.project)

    @property
    def former_remotes(self) -> set[str]:
        return {each for each in self.remotes if each and each != self.remote}


def present(known: Iterable[Checkout]) -> list[Checkout]:
    """The checkouts that have not left their projects."""
    return [each for each in known if not each.went_to]


def claims(known: Sequence[Checkout]) -> dict[str, list[str]]:
    """The projects that each remote identifies.

    A remote that one of a project's checkouts gave up may be a starter's, so it no longer leads to that project.
    """
    given_up = {(each.project, remote) for each in present(known) for remote in each.former_remotes}
    found: dict[str, dict[str, None]] = defaultdict(dict)
    for each in present(known):
        if each.remote and (each.project, each.remote) not in given_up:
            found[each.remote][each.project] = None
    return {remote: list(projects) for remote, projects in found.items()}


def duplicates(known: Sequence[Checkout]) -> Iterator[list[str]]:
    """Groups of projects that devices made apart for one repository."""
    yield from (projects for projects in claims(known).values() if len(projects) > 1)
    # Repositories made from one template share a first commit, so it counts only where nothing tells them apart.
    parted = {each.folder for each in known if each.has_parted}
    alike = defaultdict(list)
    for each in present(known):
        if each.root_commit:
            alike[each.root_commit, name_of(each.path).lower()].append(each)
    for group in alike.values():
        projects = list(dict.fromkeys(each.project for each in group))
        one_a_device = len({each.device for each in group}) == len(
            {(each.device, each.project) for each in group}
        )
        remotes = {each.remote for each in group} - {None}
        is_settled = not any(each.former_remotes or each.folder in parted for each in group)
        if len(projects) > 1 and one_a_device and len(remotes) <= 1 and is_settled:
            yield projects


def relatives(known: Sequence[Checkout]) -> list[list[str]]:
    """Groups of projects that may be one, since they have a first commit or an earlier remote in common."""
    sharing = defaultdict(set)
    for each in known:
        for mark in filter(None, (each.root_commit, *each.remotes)):
            sharing[mark].add(each.project)
    groups = {frozenset(projects) for projects in sharing.values() if len(projects) > 1}
    return sorted(sorted(group) for group in groups if not any(group < other for other in groups))


def parted_at(of_project: Sequence[Checkout]) -> int | None:
    """The clock at which a project's checkouts that once shared a remote last went different ways, if they did."""
    clocks = [
        max(one.clocks[-1], other.clocks[-1])
        for one in present(of_project)
        if one.former_remotes
        for other in present(of_project)
        if other != one
        and one.former_remotes & set(other.remotes)
        and not (one.remote and one.remote == other.remote)
    ]
    return max(clocks, default=None)


def sides(of_project: Sequence[Checkout]) -> list[list[Checkout]]:
    """A project's checkouts, grouped into the projects that they would be by themselves. The oldest comes first."""
    checkouts = sorted(present(of_project), key=lambda each: each.clocks[0])
    repositories = [each for each in checkouts if each.remote or each.root_commit]
    groups: dict[object, list[Checkout]] = defaultdict(list)
    for each in checkouts:
        lead = each if each in repositories else holder(repositories, each.device, each.path) or each
        groups[lead.remote or lead.folder].append(each)
    return list(groups.values())


def holder(checkouts: Iterable[Checkout], device: str, directory: str) -> Checkout | None:
    """The innermost checkout that a directory lies in."""
    around = (each for each in checkouts if each.device == device and is_inside(directory, each.path))
    return max(around, key=lambda each: len(each.path), default=None)
