"""Measure how the CPU time of erasing, copying and listing grows when a store is ten times as large.

python -m benchmarks.store.growth [--size 2000]

Each job runs in this process on two stores: one long session of SIZE steps, and SIZE / 4 sessions of four steps
with as many entries. Then it runs at ten times that size. A linear job takes about ten times as long.
"""

import argparse
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from backstory.app import backup
from backstory.archive import markdown, worklog
from backstory.archive.ingest import batch
from backstory.archive.ingest.pending import Pending
from backstory.memory import transfer
from backstory.memory.entries import Draft, remember
from backstory.model import Scope
from backstory.replication import exchange, protocol
from backstory.replication.protocol import ExchangeReply, ExchangeRequest
from backstory.server import service, tokens
from backstory.server.log_database import Database, opening
from backstory.store import projects
from backstory.store.archive import sessions
from backstory.store.archive.steps import NewStep
from backstory.store.database import Store, open_store
from backstory.store.erasure import purges, redactions
from backstory.store.sync.changes import Change

_TICKET = re.compile(r"TICKET-\d+")
_PART = 1000  # the steps that are read at once


def _steps(session: str, count: int, every: int) -> list[NewStep]:
    """With `every` 1 a reader finds all of them, and with 2 it misses every other."""
    return [
        NewStep(
            f"trn_{session}x{number}",
            1_700_000_000_000 + number * 1001,
            ("user", "assistant", "action")[number % 3],
            None,
            None,
            f"In part {number} of the glaze table {session} see TICKET-{number} for kiln {number} and its needs",
        )
        for number in range(0, count, every)
    ]


def _read(store: Store, project: str, shape: tuple[int, int], every: int, prefix: str = "s") -> None:
    parts = []
    for number in range(shape[0]):
        steps = _steps(f"{prefix}{number}", shape[1], every)
        facts: dict[str, str | int] = {"project": project} | (
            {} if prefix == "s" else {"forked_from": f"s{number}"}
        )
        for start in range(0, len(steps), _PART):
            part = {step.id: step for step in steps[start : start + _PART]}
            after = steps[start - 1].id if start else None
            parts.append(Pending("codex", f"{prefix}{number}", 0, facts, part, rereading=True, after=after))
    at_once = max(1, 10 * _PART // shape[1])
    for start in range(0, len(parts), at_once):
        batch.save(store, parts[start : start + at_once])


def _syncer(hub: Database, store: Store, name: str) -> Callable[[], object]:
    token = tokens.issue(hub, name, read_only=False)

    def ask(request: ExchangeRequest[Change]) -> ExchangeReply[Change]:
        reply = service.exchange(hub, tokens.check(hub, token), request)
        return protocol.with_changes(reply, protocol.decode_changes(reply.changes))  # type: ignore[no-any-return]

    return lambda: exchange.run(store, ask)


def measure(folder: Path, shape: tuple[int, int]) -> dict[str, float]:
    """The seconds that each job takes with so many sessions of so many steps."""
    seconds: dict[str, float] = {}

    @contextmanager
    def job(name: str) -> Iterator[None]:
        start = time.process_time()
        yield
        seconds[name] = time.process_time() - start

    hub = opening.open_database(str(folder / "hub"), None)
    with (
        open_store(str(folder / "a"), durable=False) as store,
        open_store(str(folder / "b"), durable=False) as other,
    ):
        send, take = _syncer(hub, store, "a"), _syncer(hub, other, "b")
        project = projects.of_directory(store, "/studio").id
        with store.writing():
            for number in range(shape[0]):
                remember(store, Draft(f"Note {number} on the kiln", imported_from="codex"), Scope(project))
        with job("read"):
            _read(store, project, shape, 2)
        with job("re-read, finding as many turns again"):
            _read(store, project, shape, 1)
        with job("send to a hub"):
            send()
        with job("take in from a hub"):
            take()
        with job("worklog --failed"):
            worklog.of_project(store, None, limit=20, failed=True)
        with job("export"):
            list(transfer.export(store, None))
            list(markdown.document(store, sessions.numbered(store, 1)))
        with job("redact every step"):
            redactions.redact(
                store, list(redactions.find(store, lambda text: (m.span() for m in _TICKET.finditer(text))))
            )
            purges.settle(store)
        with job("wipe"):
            purges.wipe(store)
        send()
        with job("take in the redactions"):
            take()
        with job("read a fork of what was redacted"):
            _read(store, project, shape, 1, "f")
    with job("rebuild"):
        backup.rebuild(str(folder / "a"))
    with open_store(str(folder / "b"), durable=False) as other, job("purge the project"):
        purges.purge(other, project)
    hub.close()
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--size", type=int, default=2000)
    size = parser.parse_args().size
    columns = []
    for shape in ((1, size), (1, 10 * size), (size // 4, 4), (10 * size // 4, 4)):
        with tempfile.TemporaryDirectory() as folder:
            columns.append(measure(Path(folder), shape))
    print(
        "| Job | One session | Ten times as long | Many sessions | Ten times as many |",
        "|---" * 5 + "|",
        sep="\n",
    )
    for name in columns[0]:
        print(f"| {name} | {' | '.join(f'{column[name]:.2f}' for column in columns)} |")


if __name__ == "__main__":
    main()
