"""Searching the histories for the commits, pull requests and branches that their logs show."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from backstory.app.search import catch_up, search
from backstory.archive.search.finding import SearchRequest
from backstory.store.database import open_for_reading
from benchmarks.history import labels
from benchmarks.history.__main__ import DATA
from benchmarks.history.labels import History
from benchmarks.history.measures import share
from benchmarks.history.scratch import scratch_home
from benchmarks.history.timeline import Line, timeline
from benchmarks.kit.runs import table

# These read the logs' bytes, so that what Backstory's readers miss counts as a miss.
_BANNER = re.compile(rb'(?:"|\\n)\[[\w./-]+(?: HEAD| \(root-commit\))? ([0-9a-f]{7,40})\] ')
_OPENED = re.compile(rb'(?:"|\\n)(https://github\.com/[\w.-]+/[\w.-]+/pull/\d+)(?:"|\\n)')
_BRANCH = re.compile(rb'"(?:gitBranch|branch)": ?"(?!(?:main|master|HEAD)")([\w./-]+)"')


def _queries(line: Line) -> Iterator[tuple[str, str]]:
    for name in map(bytes.decode, _BANNER.findall(line.data)):
        yield "Commit, 7 digits", name[:7]
        yield "Commit, 5 digits", name[:5]
        yield "Commit, 40 digits", name.ljust(40, "0")  # the logs have only the start
    for url in map(bytes.decode, _OPENED.findall(line.data)):
        yield "Pull request, URL", url
        yield "Pull request, #number", "#" + url.rpartition("/")[2]
    for name in _BRANCH.findall(line.data):
        yield "Branch", name.decode()


def _ranks(history: History) -> Iterator[tuple[str, int | None]]:
    """For each query, its kind and the rank of the first session whose log shows it."""
    logs: dict[tuple[str, str], set[str]] = defaultdict(set)
    with scratch_home() as scratch:
        for line in timeline(history):
            if isinstance(line, Line):
                scratch.add(line)
                for query in _queries(line):
                    logs[query].add(line.log)
        scratch.write_logs()
        with open_for_reading(str(scratch.home / ".backstory"), create=True) as store:
            catch_up(store, {"HOME": str(scratch.home)})
            for (kind, query), its in logs.items():
                found = search(store, None, SearchRequest(query, cwd=str(scratch.project))).found.sessions
                right = (n for n, each in enumerate(found, 1) if any(each.session.id in log for log in its))
                yield kind, next(right, None)


def main(histories: Sequence[History]) -> None:
    ranks: dict[str, list[int | None]] = defaultdict(list)
    for history in histories:
        for kind, rank in _ranks(history):
            ranks[kind].append(rank)
    rows = [
        [kind, str(share(map(bool, some))), str(share(rank == 1 for rank in some))]
        for kind, some in sorted(ranks.items())
    ]
    table(["Query", "Found", "First"], rows)


if __name__ == "__main__":
    if folders := labels.folders(DATA):
        main([History(folder) for folder in folders.values()])
    else:
        print(f"Skipped: {DATA} holds no histories. They are not part of the repository.")
