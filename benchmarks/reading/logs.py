"""Running the readers over the logs of real histories."""

import argparse
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path

from backstory.agents import AGENTS
from backstory.agents.kit.events import Event
from benchmarks.history import labels
from benchmarks.history.labels import History

DATA = Path(__file__).absolute().parents[3] / "shared" / "history"


def parser(description: str | None) -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(description=description)
    made.add_argument("--data", type=Path, default=DATA, help="the folder of the histories")
    return made


def histories(data: Path) -> list[History]:
    if not (folders := labels.folders(data)):
        raise SystemExit(f"{data} holds no histories. They are not part of the repository; see --data.")
    return [History(folder) for folder in folders.values()]


def events(history: History) -> Iterator[Event]:
    with tempfile.TemporaryDirectory() as home, tarfile.open(history.folder / "logs.tar.xz") as archive:
        archive.extractall(home, filter="data")
        for agent in AGENTS:
            for source in agent.layout.logs({"HOME": home}):
                yield from agent.read_log(source.path, None)
