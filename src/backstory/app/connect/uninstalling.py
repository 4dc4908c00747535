"""The steps that take Backstory off a machine, once its agents are disconnected."""

import os
import shlex
import shutil
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from importlib.metadata import distribution
from pathlib import Path
from typing import NamedTuple

from backstory.agents import AGENTS
from backstory.app.background import jobs, worker_control
from backstory.app.connect import file_changes, launcher, plugins
from backstory.errors import BackstoryError
from backstory.model import Env
from backstory.settings import backstory_home, user_home
from backstory.system import IS_WINDOWS, programs
from backstory.text.embedding import MODELS

# scripts/install.py leaves this file in the environment that it makes.
_MADE_BY_SCRIPT = "backstory-installer"
_SYNC_SECONDS = 60


class Step(NamedTuple):
    """Something to remove. Without `run` it is left to the user, and `text` says what to do."""

    text: str
    run: Callable[[], object] | None = None


def steps(env: Env, *, memory: bool) -> list[Step]:
    """In order. The program goes last, so that a step that fails can be tried again."""
    home = Path(backstory_home(env))
    found = [*_plugins(env), Step("Stop the worker", partial(_stop, str(home)))]
    if (script := Path(launcher.launcher(env).path)).exists():
        found.append(Step(f"Delete the launcher {script}", partial(_delete, script.parent, [script.name])))
    for model in MODELS.values():
        if (folder := home / model.folder).is_dir():
            names = [".cache", *(file.path for file in model.files), os.path.dirname(model.network.path)]
            found.append(Step(f"Delete the embedding model in {folder}", partial(_delete, folder, names)))
    if memory and home.exists():
        found.append(_memory(home, env))
    return [*found, _program(env)]


def _plugins(env: Env) -> Iterator[Step]:
    for agent in AGENTS:
        for name in plugins.installed(agent, env):
            for command in plugins.removal(agent, name):
                yield _command(f"Take the plugin out of {agent.title}", command, env)


def _command(purpose: str, words: Sequence[str], env: Env) -> Step:
    program = words[0] if os.path.isabs(words[0]) else programs.find(words[0], env)
    run = partial(file_changes.run, [program, *words[1:]], env) if program else None
    return Step(f"{purpose}: {' '.join(words) if IS_WINDOWS else shlex.join(words)}", run)


def _stop(home: str) -> None:
    worker_control.stop(home)
    deadline = time.monotonic() + _SYNC_SECONDS
    jobs.take_request(home, "sync")
    while not jobs.is_idle(home):
        if time.monotonic() > deadline:
            raise BackstoryError("A sync is still running. Close your agents, and try again.")
        time.sleep(0.1)


def _delete(folder: Path, names: Sequence[str]) -> None:
    """Deletes Backstory's own files in a folder, and the folder if that leaves it empty."""
    for path in (folder / name for name in names if name):
        if path.name == ".cache" and path.is_dir():
            shutil.rmtree(path)
        elif not path.is_dir():
            path.unlink(missing_ok=True)
        elif not any(path.iterdir()):
            path.rmdir()
    with suppress(OSError):
        folder.rmdir()


def _memory(home: Path, env: Env) -> Step:
    text = f"Delete your memory, with its backups and settings: {home}"
    if home == Path(user_home(env), ".backstory") and not home.is_symlink():
        return Step(text, partial(shutil.rmtree, home))
    return Step(f"{text} (you chose this folder, so it may hold other things)")


def _program(env: Env) -> Step:
    """Removes the program in the way in which it was installed."""
    prefix, package, purpose = Path(sys.prefix), distribution("backstory"), "Remove the program"
    if not Path(__file__).is_relative_to(str(package.locate_file(""))):
        return Step(f"{purpose}, which runs from the checkout {Path(__file__).parents[4]}")
    if (prefix / _MADE_BY_SCRIPT).exists():
        step = Step(f"{purpose}: the folder {prefix}", partial(_delete_environment, prefix, env))
    elif (prefix / "uv-receipt.toml").exists():
        step = _command(purpose, ["uv", "tool", "uninstall", "backstory"], env)
    elif (prefix / "pipx_metadata.json").exists():
        step = _command(purpose, ["pipx", "uninstall", "backstory"], env)
    elif (package.read_text("INSTALLER") or "").strip() == "uv":
        step = _command(purpose, ["uv", "pip", "uninstall", "--python", sys.executable, "backstory"], env)
    else:
        step = _command(purpose, [sys.executable, "-P", "-m", "pip", "uninstall", "--yes", "backstory"], env)
    return Step(step.text) if IS_WINDOWS else step  # where a running program cannot be deleted


def _delete_environment(prefix: Path, env: Env) -> None:
    link = Path(user_home(env), ".local", "bin", "backstory")
    if link.is_symlink() and link.resolve().is_relative_to(prefix.resolve()):
        link.unlink()
    shutil.rmtree(prefix)
