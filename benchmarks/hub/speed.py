"""Measure a hub on SQLite and PostgreSQL: python -m benchmarks.hub.speed [--only pull|crowd] [--megabytes 600]

It starts its own hubs and its own PostgreSQL server on loopback, with the tests' helpers.
"""

import argparse
import json
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))

from support.hub import HubProcess
from support.hub_proxy import Proxy
from support.postgres import Postgres

from backstory.store.database import open_store
from benchmarks.hub import crowd
from benchmarks.kit.runs import BACKSTORY, Run, arguments, describe, home_of, logs_in, median, run, table

_DATABASES = {"SQLite": 1, "PostgreSQL": 2}  # and how many hub processes serve each


@contextmanager
def _serving(database: str) -> Iterator[tuple[Path, list[HubProcess]]]:
    with ExitStack() as stack:
        folder, url = Path(stack.enter_context(tempfile.TemporaryDirectory())), None
        if database == "PostgreSQL":
            server = Postgres()
            stack.callback(server.close)
            url = server.new_database()
        hubs = [HubProcess(folder / f"hub-{number}", url) for number in range(_DATABASES[database])]
        for hub in hubs:
            stack.callback(hub.kill)
            hub.start()
        _wait_until_idle(hubs)
        yield folder, hubs


def _wait_until_idle(hubs: list[HubProcess]) -> None:
    """Each hub process indexes what it was sent."""
    processes = [psutil.Process(hub.process.pid) for hub in hubs]
    while any(each.cpu_percent(interval=2.2) > 2 for each in processes):
        time.sleep(0.1)


def _cpu(hubs: list[HubProcess]) -> float:
    return sum(sum(psutil.Process(hub.process.pid).cpu_times()[:2]) for hub in hubs)


def _stored(data: Path) -> tuple[int, int]:
    with open_store(str(data)) as store:
        return store.rows("SELECT count(*), sum(length(text)) FROM steps")[0]


def _pull(database: str, home: Path, rounds: int) -> list[str]:
    with _serving(database) as (folder, hubs):
        source = hubs[0].device(folder / "source")
        run(
            [BACKSTORY, "search", "first"],
            source.env | {"HOME": str(home), "BACKSTORY_HOME": str(source.data)},
        )
        push = run([BACKSTORY, "sync", "--json"], source.env)
        _wait_until_idle(hubs)
        reads: list[Run] = []
        pulls: list[Run] = []
        for number in range(rounds):
            alone = folder / "alone"
            reads.append(
                run([BACKSTORY, "sync"], source.env | {"HOME": str(home), "BACKSTORY_HOME": str(alone)})
            )
            device = hubs[-1].device(folder / f"new-{number}")
            pulls.append(run([BACKSTORY, "sync"], device.env))
            if _stored(device.data) != _stored(alone):
                raise SystemExit("The new device does not have what reading the logs gives.")
            shutil.rmtree(alone)
        with Proxy([hub.url for hub in hubs]) as proxy:
            device.run("hub", "join", proxy.url, stdin=device.token)
            proxy.bodies.clear()
            run([BACKSTORY, "sync"], device.env)
    read, pull = median(reads), median(pulls)
    return [
        database,
        f"{json.loads(push.output)['hub']['sent']:,}",
        f"{read.seconds:.1f} s ({read.cpu:.1f} s)",
        f"{push.seconds:.1f} s ({push.cpu:.1f} s)",
        f"{pull.seconds:.1f} s ({pull.cpu:.1f} s)",
        f"{pull.seconds / read.seconds:.2f}×",
        str(len(proxy.bodies)),
    ]


def _crowd(database: str, devices: int, syncs: int) -> list[str]:
    with _serving(database) as (folder, hubs):
        places = [(hubs[n % len(hubs)].url, hubs[0].token(f"device{n}")) for n in range(devices)]
        before = _cpu(hubs)
        result = crowd.measure(places, syncs)
        _wait_until_idle(hubs)
        cpu = _cpu(hubs) - before
        witness = hubs[-1].device(folder / "real")
        witness.run("sync")
        if _stored(witness.data)[0] != devices * syncs * crowd.TURNS:
            raise SystemExit("A real device did not get every turn.")
    times = sorted(result.times)
    return [
        f"{database}, {len(hubs)} process{'es' * (len(hubs) > 1)}",
        f"{len(times) / result.seconds:.0f}",
        f"{result.sent / result.seconds:,.0f}",
        f"{result.received / result.seconds:,.0f}",
        *(f"{times[int(len(times) * share)] * 1000:,.0f} ms" for share in (0.5, 0.95)),
        f"{cpu / len(times) * 1000:.1f} ms",
        str(result.lost),
        str(result.repeated),
    ]


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--only", choices=["pull", "crowd"])
    parser.add_argument("--rounds", type=int, default=3, help="of reading and pulling (default 3)")
    parser.add_argument("--devices", type=int, default=50)
    parser.add_argument("--syncs", type=int, default=20, help="of each device (default 20)")
    given = arguments(__doc__, parser)
    if given.only != "crowd":
        describe(logs_in(home := home_of(given)))
        header = "Hub, Changes, Reading the logs (CPU), First push (CPU), First pull (CPU), Pull / reading"
        rows = [_pull(database, home, given.rounds) for database in _DATABASES]
        table([*header.split(", "), "Requests with nothing new"], rows)
    if given.only != "pull":
        header = "Hub, Syncs/s, Changes in/s, Changes out/s, Median sync, p95, Hub CPU a sync, Lost, Repeated"
        table(header.split(", "), [_crowd(database, given.devices, given.syncs) for database in _DATABASES])


if __name__ == "__main__":
    main()
