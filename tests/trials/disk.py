"""A full disk and a read-only home. They mount, so they run in a mount namespace of their own."""

import os
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

from support.user import User
from trials.stores import PRIVATE, contents, entry_ids, has_private_session, write_history

from backstory.store import database

_RULE = "Never push to main"


def _prepared(folder: Path) -> tuple[User, str]:
    user = User(folder / "home")
    write_history(user, 4)
    user.run("sync")
    return user, user.remember(_RULE, "--kind", "boundary", "--everywhere")


def _mount(*arguments: object) -> None:
    subprocess.run(["mount", *map(str, arguments)], check=True)


def full_disk(folder: Path, levels: int, counts: Counter[str]) -> None:
    """With no room at all, and then with more at each level, until there is enough."""
    user, rule = _prepared(folder)
    start = shutil.copytree(user.data, folder / "start")
    write_history(user, 4, "new")
    user.run("sync")
    clean = {True: contents(user)}  # by whether the private session is there
    user.run("purge", "private", "--yes")
    clean[False] = contents(user)
    for level in range(levels):
        _mount("-t", "tmpfs", "-o", "size=16m", "tmpfs", user.data)
        shutil.copytree(start, user.data, dirs_exist_ok=True)
        room = round((level / (levels - 1)) ** 2 * (4 << 20))
        (user.data / "ballast").write_bytes(bytes(shutil.disk_usage(user.data).free - room))
        saved = {rule}
        for command in (
            ["search", "okapi", "--global"],
            ["remember", "Invoices are numbered per tenant", "--everywhere", "--json"],
            ["sync"],
            ["purge", "private", "--yes"],
            ["backup", user.data / "copy"],
            ["doctor", "--rebuild"],
        ):
            done = user.run(*command, check=False)
            refused = "Error:" in done.stderr
            assert not refused or re.search("disk .*full|No space left", done.stderr), done.stderr
            assert command[0] != "search" or "private" in done.stdout, done.stderr
            saved |= set(re.findall(r'"id": "(ent_\w+)"', done.stdout))
            counts[f"commands {'refused, naming the disk' if refused else 'done'}"] += 1
        handed = user.hook("SessionStart", user.home / "project-0", source="startup")
        counts[f"hooks {'answered' if _RULE in handed else 'silent'}"] += 1
        user.settle()
        (user.data / "ballast").unlink()
        assert entry_ids(user) >= saved
        user.run("sync")
        assert contents(user) == clean[has_private_session(user)]
        shutil.rmtree(user.data / "copy", ignore_errors=True)
        assert has_private_session(user) or PRIVATE not in user.stored_bytes()


def read_only(folder: Path, _: int, counts: Counter[str]) -> None:
    """Both a store that was closed, and one whose last commit is still only in its write-ahead log."""
    for name in ("closed", "logged"):
        user, rule = _prepared(folder / name)
        if name == "logged":
            with database.open_store(str(user.data)) as store:
                store.value("SELECT 1 FROM entries")
                rule = user.remember("Deploy on Tuesdays", "--everywhere")
                store.leave_checkpoint()
            assert os.path.getsize(user.data / "backstory.db-wal")
        write_history(user, 1, "new")
        before = user.stored_bytes()
        _mount("--bind", user.home, user.home)
        _mount("-o", "remount,ro,bind", user.home)
        for command, expected in (
            (["search", "okapi", "--global"], "private"),
            (["show", rule], rule),
            (["context", "private", "--grep", "okapi"], "contract"),
            (["sessions", "--global"], "private"),
            (["recall"], _RULE),
            (["export"], rule),
            (["status"], "laude"),
            (["purge", "private"], "Would purge"),
            (["backup", folder / f"{name}-backup", "--json"], '"sessions": 5'),
        ):
            assert expected in user.run(*command).stdout, command
            counts["reading commands answered"] += 1
        for command in (["remember", "A note"], ["sync"], ["purge", rule, "--yes"], ["doctor", "--rebuild"]):
            assert re.search("(?i)cannot be (written|opened)|read-only", user.fails(*command)), command
            counts["writing commands refused"] += 1
        for event in ("SessionStart", "UserPromptSubmit", "Stop"):
            user.hook(event, user.home, prompt="Should I push to main?")
            counts["hooks that exited 0"] += 1
        assert user.stored_bytes() == before
