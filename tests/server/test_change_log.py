"""The log's order, and what replicas make of it."""

import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager

from support.hub import shared_state

from backstory.server import change_log
from backstory.server.log_database import opening
from backstory.store import journal, projects
from backstory.store.erasure import purges
from backstory.store.memory import entries
from backstory.store.records.projects import Sighting
from backstory.store.sync.changes import RecordChange


def record(name):
    return RecordChange(f"rec_{name}", "dev_000000000001", 1, 0, "later-kind", "target", {})


def test_no_reader_skips_a_change_that_commits_late(any_hub):
    written, commit = threading.Event(), threading.Event()

    class Slow:
        @contextmanager
        def writing(self):
            with any_hub.database.writing() as connection:
                yield connection
                written.set()
                assert commit.wait(60)

    reader = any_hub.replica("reader")
    reader.sync()
    # Connections of its own, as another hub process has.
    with (
        closing(opening.open_database(str(any_hub.home), any_hub.url)) as other,
        ThreadPoolExecutor() as pool,
    ):
        pool.submit(change_log.append, Slow(), [record("slow")], 0, 0)
        assert written.wait(60)
        quick = pool.submit(change_log.append, other, [record("quick")], 0, 0)
        wait([quick], timeout=0.3)  # its chance to overtake
        received = reader.sync().received
        commit.set()
    quick.result()
    assert received + reader.sync().received == 2
    assert reader.store.column("SELECT id FROM records ORDER BY id") == ["rec_quick", "rec_slow"]


def test_devices_that_sync_at_once_lose_nothing(any_hub):
    def work(replica):
        for number in range(8):
            replica.remember(f"{replica.home.name} note {number}")
            replica.sync()
        purges.purge(replica.store, replica.remember(f"{replica.home.name} regrets this"))
        replica.sync()
        change_log.wipe(any_hub.database)  # rewrites the log under the others' feet

    replicas = [any_hub.replica(f"device{number}") for number in range(6)]
    with ThreadPoolExecutor(len(replicas)) as pool:
        list(pool.map(work, replicas))
    any_hub.settle()
    assert [len(shared_state(each.store)["entries"]) for each in replicas] == [48] * 6


def test_two_offline_corrections_have_one_winner_and_both_stay(hub):
    laptop, desktop = hub.replica("laptop"), hub.replica("desktop")
    first = laptop.remember("Use port 80")
    hub.settle()
    earlier = laptop.remember("Use port 81", supersedes=first)
    later = desktop.remember("Use port 82", supersedes=first)
    hub.settle()
    for each in (laptop, desktop):
        assert each.store.column("SELECT id FROM entries WHERE active") == [later]
        assert {version.id for version in entries.versions(each.store, later)} == {first, earlier, later}


def test_clones_without_a_remote_are_one_project(hub, user):
    laptop, desktop = hub.replica("laptop"), hub.replica("desktop")
    origin, namesake, clone = user.repository("shop"), user.repository("other/shop"), user.home / "shop"
    user.git(user.home, "clone", origin, clone)
    user.git(clone, "remote", "remove", "origin")
    here = laptop.project(str(origin))
    there, apart = desktop.project(str(clone)), desktop.project(str(namesake))
    hub.settle()
    for each in (laptop, desktop):
        roots = dict(each.store.rows("SELECT id, root FROM projects"))
        assert roots[here] == roots[there] != roots[apart]


def test_an_index_that_outlives_a_restore_fills_the_log_up(hub):
    laptop, newcomer = hub.replica("laptop"), hub.replica("newcomer")
    index, saved = hub.index(), hub.backup()
    entry = laptop.remember("Written after the backup")
    laptop.sync()
    index.follow()
    hub.restore(saved)
    hub.index().follow()
    newcomer.sync()
    assert entries.get(newcomer.store, entry).text == "Written after the backup"


def test_a_new_clone_is_not_merged_into_a_purged_project(hub):
    laptop, desktop = hub.replica("laptop"), hub.replica("desktop")
    first, merged, fresh = (f"prj_{number:012}" for number in (2, 3, 1))

    def check_out(replica, project):
        journal.append(replica.store, project, Sighting(f"/{project}", "example.com/acme/shop"))

    check_out(laptop, first)
    hub.settle()
    check_out(desktop, merged)
    projects.merge(desktop.store, merged, first)
    purges.purge(laptop.store, first)
    check_out(laptop, fresh)
    hub.settle()
    assert shared_state(laptop.store) == shared_state(desktop.store)
    assert laptop.store.column("SELECT project FROM checkouts") == [fresh]
