"""SIGKILL at a random moment between a command's opening the store and its end."""

import os
import random
import re
import shutil
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

from support.user import PROGRAM, User
from trials.stores import PRIVATE, contents, entry_ids, has_private_session, write_history

from backstory.store import database

_MIGRATION = """CREATE TABLE later AS SELECT * FROM steps; UPDATE steps SET text = '';
                CREATE INDEX later_by_id ON later (id);
                UPDATE steps SET text = (SELECT text FROM later WHERE later.id = steps.id)"""


def kills(folder: Path, each: int, counts: Counter[str]) -> None:
    user, rng = User(folder / "home"), random.Random(1)
    write_history(user, 8)
    user.run("sync")
    saved = {user.remember(text, "--everywhere") for text in ("Deploy on Tuesdays", "The queue is Redis")}
    user.run("backup", folder / "backup")
    shutil.copytree(user.data, folder / "start")
    write_history(user, 12, "new")
    ours = database._MIGRATIONS
    later = shutil.copytree(ours, folder / "migrations")
    (later / "9999_later.sql").write_text(_MIGRATION)
    upgraded = f"""from backstory import __main__; from backstory.store import database
database._MIGRATIONS = {str(later)!r}; __main__.main()"""
    commands = {
        "sync": ["sync"],
        "remember": ["remember", "Invoices are numbered per tenant", "--everywhere", "--json"],
        "purge": ["purge", "private", "--yes"],
        "migration": ["entries"],
        "restore": ["backup", str(folder / "backup"), "--restore", "--yes"],
        "rebuild": ["doctor", "--rebuild"],
    }

    def start_over() -> None:
        shutil.rmtree(user.data)
        shutil.copytree(folder / "start", user.data)

    user.run("sync")
    clean = {True: contents(user)}  # by whether the private session is there
    user.run(*commands["purge"])
    clean[False] = contents(user)

    for name, arguments in commands.items():
        program = [sys.executable, "-c", upgraded] if name == "migration" else [PROGRAM]
        database._MIGRATIONS = str(later) if name == "migration" else ours
        start_over()
        seconds, _, _ = _run(user, [*program, *arguments], None)
        while counts[f"{name}: killed"] < each:
            start_over()
            took, was_killed, output = _run(user, [*program, *arguments], rng.uniform(0, seconds))
            seconds = seconds if was_killed else took
            counts[f"{name}: killed"] += was_killed
            if name == "migration":
                with database.open_unchanged(str(user.data)) as store:
                    is_done = store.value("SELECT 1 FROM sqlite_schema WHERE name = 'later'")
                assert not is_done or list(user.data.glob("backups/before-upgrade-*/backstory.db"))
            else:
                is_done = not has_private_session(user) or len(entry_ids(user)) > len(saved) + 8
            if was_killed and name in ("remember", "purge", "migration"):
                counts[f"{name}: killed after its commit"] += bool(is_done)
            contents(user)
            assert entry_ids(user) >= saved | set(re.findall(r'"id": "(ent_\w+)"', output))
            subprocess.run([*program, "sync"], env=user.env, check=True, capture_output=True)
            is_there = has_private_session(user)
            assert contents(user) == clean[is_there], (
                f"the sync after a killed {name} differs from a clean one"
            )
            assert is_there or (name == "purge" and PRIVATE not in user.stored_bytes())
            assert not (is_there and output.startswith("Purged"))


def _run(user: User, command: list[str], delay: float | None) -> tuple[float, bool, str]:
    """For how long it had the store open, whether it was killed, and what it printed."""
    log = database.path(str(user.data)) + "-wal"
    with subprocess.Popen(
        command, env=user.env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        while not os.path.exists(log) and process.poll() is None:
            time.sleep(0.0002)
        opened = time.monotonic()
        while os.path.exists(log) and process.poll() is None:
            if delay is not None and time.monotonic() - opened >= delay:
                process.kill()
                break
            time.sleep(0.0002)
        seconds = time.monotonic() - opened
        output = process.communicate()[0].decode()
    return seconds, process.returncode < 0, output
