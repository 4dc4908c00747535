import shutil
from contextlib import closing

import apsw
import pytest
from support import rich_store
from support.claude_log import ClaudeLog
from support.user import REPOSITORY

from backstory.errors import StoreError
from backstory.store import database, kinds
from backstory.store.records import history

RELEASED = ["format-1", "format-2"]


@pytest.fixture
def add_migration(tmp_path, monkeypatch):
    """Makes this process a later version, until `monkeypatch` is undone."""

    def add(sql):
        folder = shutil.copytree(database._MIGRATIONS, tmp_path / "migrations", dirs_exist_ok=True)
        (folder / "9999_later.sql").write_text(sql)
        monkeypatch.setattr(database, "_MIGRATIONS", str(folder))

    return add


def files(user):
    return {path.name: path.read_bytes() for path in user.data.glob("backstory.db*") if path.stat().st_size}


@pytest.mark.parametrize("name", RELEASED)
def test_every_released_format_opens_whole(user, thaw, name):
    rich_store.assert_whole(user, thaw(REPOSITORY / "tests" / "stores" / name))
    ClaudeLog(user, "contract").talk("Summarise the okapi contract", "It ends in May.")
    user.run("sync")
    assert user.json("search", "okapi", "--global")["sessions"] == [], "a purge outlives an upgrade"
    assert user.json("show", user.remember("It can be written to"))


def test_a_frozen_store_has_every_kind_of_record(user, rich):
    with database.open_store(str(user.data)) as store:
        assert {record.kind for record in history.everything(store)} == set(kinds.KINDS)
    assert not any(word.encode() in user.stored_bytes() for word in rich_store.ERASED)


def test_a_migration_takes_a_backup_that_the_older_version_can_restore(user, rich, add_migration):
    add_migration("ALTER TABLE steps ADD COLUMN mood TEXT")
    with database.open_store(str(user.data)) as store:
        assert store.value("SELECT count(*) FROM steps WHERE mood IS NULL")
    assert "newer Backstory" in user.fails("entries")
    (backup,) = (user.data / "backups").glob("before-upgrade-*")
    (user.data / "backstory.db").rename(user.home / "newer.db")
    user.run("backup", backup, "--restore", "--yes")
    rich_store.assert_whole(user, rich)


def test_a_migration_that_fails_changes_nothing(user, rich, add_migration):
    add_migration("DELETE FROM steps; SELECT 1 FROM nowhere")
    with pytest.raises(StoreError, match="nowhere"):
        database.open_store(str(user.data))
    assert user.json("show", "billing")["turns"]


def test_a_newer_store_is_refused_untouched(user, rich, tmp_path):
    user.run("backup", tmp_path / "older")
    with closing(apsw.Connection(database.path(str(user.data)))) as later:
        later.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)
        later.execute("PRAGMA user_version = 9999")
    before = files(user)
    del before["backstory.db-shm"]  # only an index of the log, which each reader makes anew
    assert "backstory.db-wal" in before
    for command in (
        ["sync"],
        ["search", "invoices"],
        ["remember", "A note"],
        ["purge", "billing", "--yes"],
        ["backup", tmp_path / "newer"],
        ["backup", tmp_path / "older", "--restore", "--yes"],
        ["doctor", "--rebuild"],
    ):
        assert "newer Backstory" in user.fails(*command)
    assert user.hook("UserPromptSubmit", user.home, prompt="how are invoices numbered?") == ""
    assert "has changed nothing" in user.run("doctor", check=False).stdout
    assert before.items() <= files(user).items()


@pytest.mark.parametrize(("mode", "left"), [(0o755, 0o700), (0o1777, 0o1777)])
def test_a_folder_made_beforehand_is_closed_unless_it_is_shared(user, mode, left):
    user.data.mkdir()
    user.data.chmod(mode)
    with database.open_store(str(user.data)):
        assert user.data.stat().st_mode & 0o7777 == left
