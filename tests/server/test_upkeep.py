"""Restoring a hub from a backup, and moving it to PostgreSQL."""

import shutil
import subprocess

from support import postgres as server
from support.hub import ids, state_of, write_log
from support.user import wait_until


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
