"""The scratch HOME that a history is replayed in, with its logs and its repository."""

import itertools
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

import msgspec

from benchmarks.history.labels import LOGGED_PROJECT
from benchmarks.history.timeline import Hook, Line


class Scratch:
    def __init__(self, home: Path) -> None:
        self.home, self.project = home, home / "project"
        self._waiting: dict[str, list[Line]] = {}
        self._branch, self._branches = "main", {"main"}
        self.project.mkdir()
        self._git("init", "--initial-branch=main", "--template=")
        self._git(
            "-c",
            "user.name=dev",
            "-c",
            "user.email=dev@example.com",
            "commit",
            "--allow-empty",
            "-m",
            "Start",
        )
        self._commit = self._git("rev-parse", "HEAD")

    def add(self, line: Line) -> None:
        """Keeps a line for the next `write_logs`."""
        self._waiting.setdefault(line.log, []).append(line)

    def write_logs(self) -> bool:
        """Appends the waiting lines to their logs, and returns whether there were any."""
        waiting, self._waiting = self._waiting, {}
        for log, lines in waiting.items():
            path = self.home / log
            if not path.resolve().is_relative_to(self.home):
                raise ValueError(f"The log {log} lies outside HOME.")
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("ab") as file:
                file.write(self._moved(b"".join(line.data for line in lines)))
            os.utime(path, ns=(lines[-1].at * 1_000_000,) * 2)
        return bool(waiting)

    def check_out(self, branch: str | None) -> None:
        """Writes git's own files, since a process for each change of branch would cost more than the hook."""
        if not branch or branch == self._branch:
            return
        git, self._branch = self.project / ".git", branch
        if branch == "HEAD":  # how Claude Code logs a detached head
            (git / "HEAD").write_text(f"{self._commit}\n")
            return
        self._branches.add(branch)
        refs = (f"{self._commit} refs/heads/{name}\n" for name in sorted(self._branches))
        (git / "packed-refs").write_text("".join(refs), "utf-8")
        (git / "HEAD").write_text(f"ref: refs/heads/{branch}\n", "utf-8")

    def payload(self, hook: Hook) -> bytes:
        return self._moved(msgspec.json.encode(hook.payload | {"transcript_path": f"{self.home}/{hook.log}"}))

    def moved(self, text: str) -> str:
        """The text with the scratch repository in place of the logged one."""
        return text.replace(LOGGED_PROJECT, self.project.as_posix())

    def _moved(self, data: bytes) -> bytes:
        return data.replace(LOGGED_PROJECT.encode(), self.project.as_posix().encode())

    def _git(self, *arguments: str) -> str:
        done = subprocess.run(
            ["git", *arguments], cwd=self.project, check=True, capture_output=True, text=True
        )
        return done.stdout.strip()


@contextmanager
def scratch_home() -> Iterator[Scratch]:
    """A new HOME, which is also this process's until the block ends. No other setting is left in the environment."""
    # The path gets into prompts and excerpts, where a long or random one would change what is matched.
    for number in itertools.count():
        home = Path(tempfile.gettempdir(), f"h{number}").resolve()
        with suppress(FileExistsError):
            home.mkdir(mode=0o700)
            break
    path = os.pathsep.join([os.path.dirname(shutil.which("git") or ""), os.defpath])
    try:
        with patch.dict(os.environ, {"HOME": str(home), "PATH": path}, clear=True):
            yield Scratch(home)
    finally:
        shutil.rmtree(home)
