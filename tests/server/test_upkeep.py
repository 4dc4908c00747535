"""Restoring a hub from a backup, and moving it to PostgreSQL."""

import re
import shutil
import subprocess

import httpx2
from support import postgres as server
from support.hub import ids, state_of, write_log
from support.user import wait_until

from backstory.web.access import form_token


def back_up(hubs, folder):
    """As the manual says. Returns what restores it, without the hub's index, while the hub is stopped."""
    data, database = hubs[0].user.data, hubs[0].user.env.get("BACKSTORY_DATABASE_URL")
    if database:
        subprocess.run([server.programs() / "pg_dump", "--clean", "-f", folder, database], check=True)
    else:
        hubs[0].user.run("hub", "backup", folder)

    def restore():
        for each in set(hubs):
            shutil.rmtree(each.user.data)
        if database:
            subprocess.run([server.programs() / "psql", "-qf", folder, database], check=True)
        else:
            (data / "hub").mkdir(parents=True)
            shutil.copy(folder, data / "hub" / "log.db")

    return restore


def test_a_restored_hub_is_noticed_and_filled_up_again(hubs, tmp_path):
    laptop, desktop = hubs[0].device(tmp_path / "laptop"), hubs[1].device(tmp_path / "desktop")
    relay = hubs[1].device(tmp_path / "container", "--relay")
    early, purged = (laptop.remember(text, "--everywhere") for text in ("Early", "About qzentry71"))
    laptop.run("sync")
    restore = back_up(hubs, tmp_path / "backup")
    late = desktop.remember("From a device that never comes back", "--everywhere")
    desktop.run("sync")
    laptop.run("purge", purged, "--yes")
    write_log(relay, relay.home, "relayed", ["Hello", "Hi"])
    relay.run("sync")
    for each in set(hubs):
        each.kill()
    restore()
    for each in set(hubs):
        each.start()

    # The log grows past where the laptop had read to, so its length gives nothing away.
    newcomer = hubs[1].device(tmp_path / "newcomer")
    write_log(newcomer, newcomer.home, "new", [f"turn {number}" for number in range(20)])
    newcomer.run("sync")
    assert "as after a restore" in laptop.run("sync").stderr
    relay.run("sync")
    newcomer.run("sync")
    assert not laptop.json("sync")["hub"]["restored"]
    assert sorted(ids(newcomer, "entries", "--global")) == sorted([early, late])
    assert sorted(ids(newcomer, "sessions", "--global")) == ["new", "relayed"]
    assert state_of(newcomer) == state_of(laptop)
    assert b"qzentry71" not in newcomer.stored_bytes() + hubs[0].user.stored_bytes()


def test_moving_from_sqlite_to_postgres(start_hub, postgres, tmp_path):
    hub, database = start_hub(), postgres.new_database()
    laptop, desktop = hub.device(tmp_path / "laptop"), hub.device(tmp_path / "desktop")
    write_log(laptop, laptop.home, "long", [f"turn {number} 数据 \\ \t" for number in range(450)])
    laptop.run("sync")
    assert "Stop the hub" in hub.user.fails("hub", "move", "--database", database)
    hub.kill()
    assert "Copied 452 changes" in hub.user.run("hub", "move", "--database", database).stderr
    assert "already holds a hub" in hub.user.fails("hub", "move", "--database", database)
    shutil.rmtree(hub.user.data)
    hub.user.env["BACKSTORY_DATABASE_URL"] = database
    hub.start()

    laptop.remember("After the move", "--everywhere")
    assert laptop.json("sync")["hub"] == {"sent": 1, "received": 0, "restored": False, "error": None}
    desktop.run("sync")
    assert state_of(desktop) == state_of(laptop)


def test_a_hub_outlives_its_connections(start_hub, postgres, tmp_path):
    hub = start_hub(database=(database := postgres.new_database()))
    laptop = hub.device(tmp_path / "laptop")
    laptop.remember("Saved before the database restarts", "--everywhere")
    sql = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database()"
    ending = [server.programs() / "psql", "-c", f"{sql} AND pid != pg_backend_pid()", database]
    subprocess.run(ending, check=True)
    wait_until(lambda: laptop.run("sync", check=False).returncode == 0)
    assert laptop.json("status")["hub"]["waiting"] == 0


def test_a_database_that_cannot_be_used_is_explained(postgres, user):
    missing = postgres.url("missing").replace("@", ":hunter2hunter2@")
    message = user.fails("hub", "serve", "--port", 0, "--database", missing)
    assert 'database "missing" does not exist' in message
    assert "hunter2" not in message
    assert "postgresql://" in user.fails("hub", "token", "laptop", "--database", "sqlite:///hub.db")


def test_commands_use_the_database_that_the_hub_has_moved_to(start_hub, postgres, tmp_path):
    hub = start_hub()
    laptop = hub.device(tmp_path / "laptop")
    hub.kill()
    hub.user.run("hub", "move", "--database", postgres.new_database())
    hub.user.run("hub", "revoke", "laptop")
    assert "pg_dump" in hub.user.fails("hub", "backup", tmp_path / "stale.db")
    for stale in hub.user.data.glob("hub/log.db*"):
        stale.unlink()
    hub.start()
    assert "revoked" in laptop.fails("sync")
    assert not list(hub.user.data.glob("hub/log.db*"))


def test_the_link_command_works_as_a_hub_on_postgres_prints_it(start_hub, postgres):
    hub = start_hub(arguments=["--database", postgres.new_database()])
    link = hub.user.run("hub", "link", hub.url).stdout.strip()
    assert httpx2.get(link, trust_env=False).status_code == 303
    assert (hub.user.data / "hub" / "database-url").stat().st_mode & 0o077 == 0


def test_devices_rebuild_an_empty_hub_with_what_was_written_on_the_old_one(start_hub, tmp_path):
    old = start_hub("old")
    laptop, desktop = old.device(tmp_path / "laptop"), old.device(tmp_path / "desktop")
    relay = old.device(tmp_path / "container", "--relay")
    entry = laptop.remember("Forgotten on the hub's pages", "--everywhere")
    write_log(relay, relay.home, "relayed", ["Hello", "Hi"])
    laptop.run("sync")
    with httpx2.Client(base_url=old.url, trust_env=False) as client:
        client.get(old.user.run("hub", "link", old.url).stdout.strip())
        form = {"csrf": form_token(client.cookies["backstory-hub"])}
        action = re.search(rf'action="(/entries/{entry}/\w*forg\w*)"', client.get(f"/entries/{entry}").text)[
            1
        ]
        assert client.post(action, data=form, headers={"Origin": old.url}).status_code == 303
    for each in (relay, desktop, laptop):
        each.run("sync")

    new = start_hub("new")
    for each in (laptop, desktop):
        each.run("hub", "join", new.url, stdin=new.token(each.home.name))
        each.run("sync")
    newcomer = new.device(tmp_path / "newcomer")
    newcomer.run("sync")
    assert (ids(newcomer, "entries", "--global"), ids(newcomer, "sessions", "--global")) == ([], ["relayed"])
    assert state_of(newcomer) == state_of(laptop) == state_of(desktop)


def test_a_purge_does_not_wait_for_a_backup_of_postgres(start_hub, postgres, tmp_path):
    import psycopg

    hub = start_hub(database=(database := postgres.new_database()))
    laptop, desktop = hub.device(tmp_path / "laptop"), hub.device(tmp_path / "desktop")
    entry = laptop.remember("About qzentry72", "--everywhere")
    laptop.run("sync")
    with psycopg.connect(database) as backup:
        backup.execute("LOCK hub_changes IN ACCESS SHARE MODE")  # as pg_dump does
        assert "such as a backup" in laptop.run("purge", entry, "--yes", check=False).stderr
        desktop.remember("Meanwhile", "--everywhere")
        desktop.run("sync")
        assert hub.send(
            "relay", hub.token("relay"), {"device": "dev_000000000001", "sessions": []}
        ).is_success
    laptop.run("sync")
    assert not postgres.files_with("qzentry72")


def test_commits_ask_the_drive_to_flush(hub, store):
    with hub.database.reading() as connection:
        assert connection.rows("PRAGMA fullfsync") == store.rows("PRAGMA fullfsync") == [(1,)]
