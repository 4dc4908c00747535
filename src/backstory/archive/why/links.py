"""Linking a commit, a pull request or an uncommitted change to sessions, and saying how sure each link is."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from backstory.agents.kit.commits import opens_pull_request
from backstory.archive.recaps import work
from backstory.model import DAY, Session, Step
from backstory.projects import commits
from backstory.projects.commits import Commit
from backstory.store.archive import made, outline, sessions
from backstory.store.archive.outline import Deed
from backstory.store.database import Store
from backstory.system.paths import real
from backstory.text import git_names, times

Certainty = Literal["certain", "likely", "possible"]

_ORDER = ("certain", "likely", "possible")
_MINUTE = 60_000
# Between a logged command and the time in its commit lie hooks, and the wait for the user's approval.
_SAME_TIME = 10 * _MINUTE
_EDIT_TO_COMMIT, _COMMIT_TO_SQUASH = 7 * DAY, 90 * DAY
_TELLING_WORDS = 4
_SPLIT_STEPS = 6  # commits this close divide one piece of work between them
_OPENING_STEPS = 10  # a link may be logged some steps before or after the command that opened it
_MOST_FILES, _MOST_SUBJECTS, _MOST_CANDIDATES = 20, 50, 10
_MERGED = r"(?m)\A.*\(#(\d+)\)$|\AMerge pull request #(\d+)|^See merge request \S*!(\d+)"
_FORMER_HASH = r"(?m)^(?:\(cherry picked from )?commit ([0-9a-f]{40,64})\b"
# How forges and `git merge --squash` list the subjects of what they squashed.
_SQUASHED = r"(?m)^(?:\* |Date: .*\n\n {4})(\S.*)"


class Link(NamedTuple):
    session: Session
    step: Step  # the commit, the pull request or the last edit
    certainty: Certainty
    reason: str
    edits: tuple[int, ...]  # the positions of the session's edits that went into the change


class Linker:
    """Finds links within one project. Without `top`, the top of a checkout, git is not asked."""

    def __init__(self, store: Store, project: str, top: str | None) -> None:
        self._store, self._project, self._top = store, project, top
        self._checkouts = [*outline.checkouts(store, project), *filter(None, [top])]

    def of_commit(self, commit: Commit) -> list[Link]:
        """The surest first. A session that only committed or rebased comes with the one that edited."""
        found = list(self._by_hash(commit.hash, commit, "certain", "it made this commit"))
        if self._top and commit.authored_at:
            for name in re.findall(_FORMER_HASH, commit.body)[:_MOST_SUBJECTS]:
                found += self._by_hash(name, commit, "likely", f"it made {name[:7]}, which this commit names")
            if not any(link.edits for link in found):
                found += self._by_subject(self._top, commit)
            if merged := re.search(_MERGED, f"{commit.subject}\n{commit.body}"):
                named = git_names.PullRequest(merged[merged.lastindex or 0])
                what = f"pull request #{named.number}, which this commit merged"
                linked = made.pull_requests(self._store, named, self._project)
                found += [self._to_pull_request(step, "likely", what, commit.files) for step in linked]
            if not any(link.edits for link in found):
                found += self._by_edits(self._top, commit)
        return _best(found)

    def of_pull_request(self, named: git_names.PullRequest) -> list[Link]:
        linked = made.pull_requests(self._store, named, None if named.repository else self._project)
        return _best([self._to_pull_request(step, "certain", step.text, ()) for step in linked])

    def of_uncommitted(self, top: str, path: str) -> list[Link]:
        """The sessions that edited a file in this very checkout since its last commit, latest first."""
        since, whole = commits.last_changed(top, path, "HEAD"), real(os.path.join(top, path))
        edits = [
            step
            for step in made.edits(self._store, path, self._project, since, times.now() + DAY)
            if any(real(os.path.join(self._cwd(step), each)) == whole for each in step.paths)
        ]
        if len({step.session for step in edits}) == 1:
            return self._editors(edits, "likely", "no other session edited the file since it was committed")
        return self._editors(edits, "possible", "it is one of several sessions that edited the file")

    def of_file(self, path: str) -> list[Link]:
        """The sessions that ever edited a file, for where git cannot say more."""
        return self._editors(self._edits(path, 0, times.now() + DAY), "possible", "it edited the file")

    def _to_pull_request(self, step: Step, certainty: Certainty, what: str, files: Sequence[str]) -> Link:
        """Claude Code also links a session to a pull request that it only reviewed or pushed to."""
        link = self._link(step, certainty, f"it opened {what}", files)
        near = made.actions_around(self._store, step, _OPENING_STEPS)
        has_opened = any(opens_pull_request(each.tool or "", each.text) for each in near)
        if has_opened or link.session.agent != "claude-code":
            return link
        return link._replace(certainty="possible", reason=f"it worked on {what}")

    def _by_hash(self, name: str, commit: Commit, certainty: Certainty, reason: str) -> Iterator[Link]:
        found = made.commits(self._store, name)
        here = made.within(self._store, found, self._project)
        for step in found:
            # A session that began elsewhere may have committed here, but seven digits alone may be chance.
            if step in here or _subject(step) == _spaced(commit.subject):
                yield self._link(step, certainty, reason, commit.files)

    def _by_subject(self, top: str, commit: Commit) -> Iterator[Link]:
        own = re.sub(r" \(#\d+\)$", "", commit.subject)
        subjects = dict.fromkeys(map(_spaced, [commit.subject, own, *re.findall(_SQUASHED, commit.body)]))
        for subject in list(subjects)[:_MOST_SUBJECTS]:
            found = [
                step
                for step in made.commits_saying(self._store, subject, self._project)
                if commit.authored_at - _COMMIT_TO_SQUASH <= step.at <= commit.committed_at + _SAME_TIME
                and (_subject(step) == subject if step.form else _gives(step.text, subject))
            ]
            found.sort(key=lambda step: (not step.form, abs(step.at - commit.authored_at)))
            recorded = {step.session for step in found if step.form}
            for step in found[:_MOST_CANDIDATES]:
                is_on_time = abs(step.at - commit.authored_at) <= _SAME_TIME
                if not step.form:
                    if is_on_time and step.session not in recorded:
                        reason = "it ran git commit with this subject at that time"
                        yield self._link(step, "likely", reason, commit.files)
                elif not commits.precedes(top, step.text.split()[0], commit):
                    yield from self._rewritten(step, commit, is_on_time)

    def _rewritten(self, step: Step, commit: Commit, is_on_time: bool) -> Iterator[Link]:
        """A subject alone is weak: the time or the files must agree, and a short one needs both."""
        name, subject = step.text.split()[0], _subject(step)
        how = "has the same subject" if commit.subject.startswith(subject) else "was squashed into this one"
        link = self._link(step, "likely", f"it made {name}, which {how}", commit.files)
        is_listed = subject != _spaced(commit.subject)
        signs = is_on_time + bool(link.edits) + (is_listed or len(subject.split()) >= _TELLING_WORDS)
        if signs:
            yield link if signs > 1 else link._replace(certainty="possible")

    def _by_edits(self, top: str, commit: Commit) -> list[Link]:
        edits, start = [], commit.authored_at - _EDIT_TO_COMMIT
        for path in commit.files[:_MOST_FILES]:
            if found := self._edits(path, start, commit.authored_at + 999):  # git counts in seconds
                since = commits.last_changed(top, path, f"{commit.hash}^")
                edits += [step for step in found if step.at >= since]
        what = commit.files[0] if len(commit.files) == 1 else "some of its files"
        return self._editors(edits, "possible", f"it edited {what} before this commit")

    def _edits(self, path: str, since: int, until: int) -> list[Step]:
        return [
            step
            for step in made.edits(self._store, path, self._project, since, until)
            if self._touches(Deed(step.position, None, "\n".join(step.paths), ""), self._cwd(step), [path])
        ]

    def _editors(self, edits: Sequence[Step], certainty: Certainty, reason: str) -> list[Link]:
        grouped: dict[int, list[Step]] = {}
        for step in sorted(edits, key=lambda step: (-step.at, -step.position)):
            grouped.setdefault(step.session, []).append(step)
        return [
            Link(
                sessions.numbered(self._store, number),
                own[0],
                certainty,
                reason,
                tuple(sorted({step.position for step in own})),
            )
            for number, own in grouped.items()
        ]

    def _link(self, step: Step, certainty: Certainty, reason: str, files: Sequence[str]) -> Link:
        """Its edits are the last ones of the files, back to the commit or pull request before them."""
        session = sessions.numbered(self._store, step.session)
        edits: list[int] = []
        reached = step.position
        for deed in reversed(outline.deeds_before(self._store, step.session, step.position)):
            if deed.form == step.form or (deed.form and not step.form):
                if edits or reached - deed.position > _SPLIT_STEPS:
                    break
                reached = deed.position
            elif outline.edits([deed]) and self._touches(deed, session.cwd, files):
                edits.append(deed.position)
        return Link(session, step, certainty, reason, tuple(reversed(edits)))

    def _touches(self, deed: Deed, cwd: str | None, files: Sequence[str]) -> bool:
        return not files or any(each in files for each in work.files([deed], cwd, self._checkouts))

    def _cwd(self, step: Step) -> str:
        return sessions.numbered(self._store, step.session).cwd or ""


def _best(found: Sequence[Link]) -> list[Link]:
    """Each session once, by its surest link. Among equals, one that edited the files comes first."""
    best: dict[int, Link] = {}
    for link in sorted(found, key=lambda link: (_ORDER.index(link.certainty), not link.edits)):
        surest = best.setdefault(link.session.number, link)
        best[link.session.number] = surest._replace(edits=surest.edits or link.edits)
    return list(best.values())


def _subject(step: Step) -> str:
    return _spaced(work.commits([Deed(step.position, "commit", None, step.text)])[0].partition(" ")[2])


def _gives(command: str, subject: str) -> bool:
    """Whether a command holds a subject whole: on a line of its own, or in quotes."""
    return bool(re.search(rf"""(?m)(?:^|["']){re.escape(subject)}(?:$|["'])""", command))


def _spaced(text: str) -> str:
    return " ".join(text.split())
