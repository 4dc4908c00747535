import itertools
import stat
import threading

import psutil
import pytest
from support import rich_store
from support.claude_log import ClaudeLog
from support.hub import HubProcess
from support.user import IS_WINDOWS

from backstory.app import backup
from backstory.memory.entries import Draft, remember
from backstory.model import EVERYWHERE
from backstory.store import database


def texts(user):
    return {each["text"] for each in user.json("entries", "--global")["entries"]}


def test_a_backup_restores_whole_on_a_new_machine(user, rich, tmp_path):
    (user.data / "config.toml").write_bytes(b"\xef\xbb\xbfdepth = 'deep'\r\n")
    assert user.json("backup", tmp_path / "a b" / "备份")["sessions"] == 3
    folder = tmp_path / "a b" / "备份"
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert IS_WINDOWS or {stat.S_IMODE(path.stat().st_mode) for path in (folder, *before)} == {0o700, 0o600}

    user.env["BACKSTORY_HOME"] = str(tmp_path / "new")
    assert "Add --yes" in user.run("backup", folder, "--restore").stderr
    assert not (tmp_path / "new").exists()
    user.run("backup", folder, "--restore", "--yes")
    rich_store.assert_whole(user, rich)
    assert (tmp_path / "new" / "config.toml").read_bytes() == (user.data / "config.toml").read_bytes()
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_backup_during_writes_is_of_one_moment(user, tmp_path):
    home, acknowledged, stop = str(user.data), [], threading.Event()
    user.remember("The first")

    def write_pairs():
        with database.open_store(home, durable=False) as store:
            for number in itertools.takewhile(lambda _: not stop.is_set(), itertools.count()):
                with store.writing():
                    for side in ("left", "right"):
                        remember(store, Draft(f"Pair {number}, {side}"), EVERYWHERE, keep_similar=True)
                acknowledged.append(number)

    writer = threading.Thread(target=write_pairs)
    writer.start()
    try:
        counts = set()
        while len(counts) < 8:
            assert writer.is_alive()
            least = 1 + 2 * len(acknowledged)
            count = backup.take(home, str(tmp_path / "backup")).entries
            assert count >= least
            assert count % 2 == 1
            counts.add(count)
    finally:
        stop.set()
        writer.join()


def test_restoring_keeps_the_replaced_store_and_every_later_purge(user, tmp_path):
    log = ClaudeLog(user, "s1").talk("Plain work", "Done")
    secret = user.remember("The okapi contract")
    user.run("sync")
    user.run("backup", tmp_path / "backup")
    user.remember("Saved after the backup")
    (log.path.parent / "memory").mkdir()
    (log.path.parent / "memory" / "note.md").write_text("The okapi renews in May")
    log.talk("Later work", "Done too")
    user.run("sync")
    for entry in {secret, *(each["id"] for each in user.json("search", "okapi")["entries"])}:
        user.run("purge", entry, "--yes")

    replaced = user.json("backup", tmp_path / "backup", "--restore", "--yes")["replaced"]
    user.run("sync")
    assert texts(user) == set()
    assert b"okapi" not in user.stored_bytes()
    assert len(user.json("show", "s1")["turns"]) == 4
    user.run("backup", replaced, "--restore", "--yes")
    assert texts(user) == {"Saved after the backup"}


def test_a_restored_device_catches_up_with_its_hub_and_keeps_its_private_project(tmp_path):
    hub = HubProcess(tmp_path / "hub").start()
    try:
        laptop = hub.device(tmp_path / "laptop")
        laptop.remember("Before the backup", "--everywhere")
        laptop.run("sync")
        laptop.run("backup", tmp_path / "backup")
        private = laptop.repository("private")
        laptop.run("hub", "exclude", private)
        ClaudeLog(laptop, "s1", private).talk("The okapi contract", "Noted")
        laptop.remember("Saved later on", "--everywhere")
        laptop.run("sync")
        laptop.run("backup", tmp_path / "backup", "--restore", "--yes")
        laptop.run("sync")
        assert texts(laptop) == {"Before the backup", "Saved later on"}
        assert laptop.json("show", "s1")
        assert b"okapi" not in hub.user.stored_bytes()
    finally:
        hub.kill()


def test_a_store_that_cannot_be_opened_is_not_left_open(user):
    user.data.mkdir()
    (user.data / "backstory.db").write_bytes(b"not a database" * 1000)
    with pytest.raises(database.CorruptStoreError) as refusal:  # which keeps the connection alive
        database.open_store(str(user.data))
    (user.data / "backstory.db").rename(user.data / "aside.db")
    assert IS_WINDOWS or not [each for each in psutil.Process().open_files() if "aside" in each.path], refusal


def test_a_store_that_is_no_database_is_explained_and_replaced(user, rich, tmp_path):
    user.run("backup", tmp_path / "backup")
    (user.data / "backstory.db").write_bytes(garbage := b"not a database" * 1000)
    assert "backstory doctor" in user.fails("entries")
    assert "--restore --yes" in user.run("doctor", check=False).stdout
    assert "too damaged" in user.fails("doctor", "--rebuild")
    assert "corrupt" in user.fails("backup", tmp_path / "backup"), "and the good backup stays"
    user.run("backup", tmp_path / "backup", "--restore", "--yes")
    assert garbage in user.stored_bytes()
    rich_store.assert_whole(user, rich)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.unlink(), "holds no backup"),
        (lambda path: path.write_bytes(b""), "is damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:100_000]), "is damaged"),
    ],
)
def test_a_bad_backup_is_refused(user, tmp_path, spoil, cause):
    user.remember("Still here")
    user.run("backup", tmp_path / "backup")
    spoil(tmp_path / "backup" / "backstory.db")
    assert cause in user.fails("backup", tmp_path / "backup", "--restore", "--yes")
    assert texts(user) == {"Still here"}


def test_it_does_not_write_over_a_store(user, tmp_path):
    assert "nothing to back up" in user.fails("backup", tmp_path / "backup")
    user.remember("Still here")
    assert "own folder" in user.fails("backup", user.data)
    user.remember("Another home's", env={"BACKSTORY_HOME": str(tmp_path / "other")})
    assert "not a backup" in user.fails("backup", tmp_path / "other")
