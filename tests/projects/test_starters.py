"""Repositories that were made from one starter."""

import shutil

import pytest

from backstory.app import upgrade
from backstory.memory.entries import Draft, remember
from backstory.model import Scope
from backstory.projects import git
from backstory.store import journal, projects
from backstory.store.archive import sessions
from backstory.store.database import new_id, open_store
from backstory.store.memory import entries, switches
from backstory.store.projects import known, splitting
from backstory.store.records.projects import Sighting, Switch
from backstory.store.sync import kept_off
from backstory.store.upkeep import redoing

STARTER, ACME, GLOBEX = (f"example.com/{name}/site" for name in ("starter", "acme", "globex"))


@pytest.fixture
def clone(user):
    starter = user.repository("starter")

    def clone(name, remote=STARTER):
        user.git(user.home, "clone", starter, name)
        return point(user, user.home / name, remote)

    return clone


def point(user, folder, remote):
    user.git(
        folder, "remote", *(("set-url", "origin", f"https://{remote}") if remote else ("remove", "origin"))
    )
    return folder


def work(replica, folder):
    """A session and an entry in a folder, both named after it."""
    project = replica.project(str(folder))
    replica.say(folder.name, {folder.name: "Hello"}, project=project, cwd=str(folder / "src"))
    projects.note_entry(replica.store, replica.remember(folder.name, project), str(folder))


def held(store, project):
    """The names of a project's sessions and entries."""
    root = projects.get(store, project).id
    listed = sessions.listed(store, root, limit=9)
    return sorted(each.id for each in listed), sorted(each.text for each in entries.every_entry(store, root))


def seen_from(replica, folder):
    return held(replica.store, replica.project(str(folder)))


@pytest.mark.parametrize("remotes", [(ACME, GLOBEX), (ACME, None), (None, None), (ACME, STARTER)])
@pytest.mark.parametrize("devices", [1, 2])
def test_clones_part_with_their_own_work(hub, user, clone, remotes, devices):
    replicas = [hub.replica(f"device{number}") for number in range(devices)] * 2
    places = list(zip(replicas, (clone("acme"), clone("globex")), strict=False))
    for replica, folder in places:
        work(replica, folder)
    hub.settle()
    assert seen_from(*places[0]) == (["acme", "globex"],) * 2
    for (replica, folder), remote in zip(places, remotes, strict=True):
        replica.project(str(point(user, folder, remote)))
        hub.settle()
    for replica, folder in places:
        for each in replicas:
            assert held(each.store, replica.project(str(folder))) == ([folder.name],) * 2


@pytest.mark.parametrize("noticed", [False, True])
def test_a_later_clone_does_not_join_one_that_was_moved_and_repointed(hub, user, clone, noticed):
    laptop = hub.replica("laptop")
    work(laptop, first := clone("site"))
    before = laptop.project(str(first))
    acme = first.rename(user.home / "acme")
    assert laptop.project(str(acme)) == before
    point(user, acme, ACME)
    if noticed:
        laptop.project(str(acme))
    assert seen_from(laptop, clone("globex")) == ([], [])
    assert laptop.project(str(acme)) == before


def test_copies_without_a_remote_stay_apart(hub, clone):
    laptop, desktop = hub.replica("laptop"), hub.replica("desktop")
    work(laptop, acme := clone("acme", None))
    shutil.rmtree(acme)
    work(laptop, globex := clone("globex", None))
    work(desktop, initech := clone("initech", None))
    hub.settle()
    assert seen_from(laptop, globex) == (["globex"],) * 2
    assert seen_from(desktop, initech) == (["initech"],) * 2


def test_a_transferred_repository_is_one_again_when_all_its_clones_follow(hub, user, clone):
    places = [(hub.replica(name), clone(name)) for name in ("laptop", "desktop")]
    for replica, folder in places:
        work(replica, folder)
    hub.settle()
    before = places[0][0].project(str(places[0][1]))
    for replica, folder in places:
        replica.project(str(point(user, folder, ACME)))
        hub.settle()
    for replica, folder in places:
        assert seen_from(replica, folder) == held(replica.store, before) == (["desktop", "laptop"],) * 2


def test_what_parts_stays_paused_and_off_the_hub(hub, user, clone):
    laptop, desktop = hub.replica("laptop"), hub.replica("desktop")
    work(laptop, acme := clone("acme"))
    work(desktop, globex := clone("globex"))
    hub.settle()
    journal.append(laptop.store, laptop.project(str(acme)), Switch(paused=True))
    kept_off.add(laptop.store, laptop.project(str(acme)))
    parted = laptop.project(str(point(user, acme, ACME)))
    laptop.remember("A wholesale rate", parted)
    hub.settle()
    assert parted != desktop.project(str(globex))
    assert switches.is_paused(laptop.store, parted)
    assert b"wholesale" not in hub.logged()
    assert ACME.encode() not in hub.logged()


def joined(store, project, folder, *remotes):
    """A checkout as an earlier version recorded it."""
    for remote in remotes:
        journal.append(store, project, Sighting(str(folder), remote))
    store.run("REPLACE INTO places VALUES (?, 'old', ?, NULL)", (str(folder), project))


def test_a_joined_project_is_split_for_every_device(hub, clone):
    laptop, desktop, old = hub.replica("laptop"), hub.replica("desktop"), new_id("prj")
    places = [(laptop, clone("acme", ACME), ACME), (desktop, clone("globex", GLOBEX), GLOBEX)]
    for replica, folder, remote in places:
        joined(replica.store, old, folder, STARTER, remote)
        replica.say(folder.name, {folder.name: "Hello"}, project=old, cwd=str(folder))
        replica.remember(folder.name, old)
    hub.settle()
    assert known.mixed(laptop.store) == [old]
    assert laptop.project(str(clone("initech"))) != old
    splitting.split(laptop.store, splitting.plan(laptop.store, old))
    hub.settle()
    assert laptop.project(str(places[0][1])) == old
    for replica, folder, _ in places:
        for each in (laptop, desktop):
            assert held(each.store, replica.project(str(folder))) == ([folder.name],) * 2
    assert known.mixed(desktop.store) == []


def test_the_commands_show_what_is_joined_and_split_it(user, clone):
    acme, globex, old = clone("acme", ACME), clone("globex", GLOBEX), new_id("prj")
    with open_store(str(user.data)) as store:
        joined(store, old, acme, STARTER, ACME)
        joined(store, old, globex, STARTER, GLOBEX)
        store.run("UPDATE meta SET value = value + 60000000 WHERE key = 'clock'")
        unknown = remember(store, Draft("Whose is this?"), Scope(old)).entry.id
    own = user.remember("Acme pays 41 cents", cwd=acme)
    preview = user.run("purge", "--project", acme).stdout
    assert all(str(each) in preview for each in (acme, globex, ACME, GLOBEX))
    assert f"projects split {old}" in user.run("doctor", check=False).stdout
    assert unknown in user.run("projects", "split", acme).stdout
    done = user.json("projects", "split", acme, "--yes")
    assert ([each["entries"] for each in done["projects"]], done["unsorted"]["entries"]) == (
        [[own], []],
        [unknown],
    )
    assert user.json("entries", cwd=globex)["entries"] == []
    assert user.json("purge", "--project", acme)["folders"] == [str(acme)]
    assert user.json("projects")["related"] == [sorted([old, done["projects"][0]["id"]])]
    assert "nothing to split" in user.fails("projects", "split", acme)


def test_an_upgrade_joins_what_was_one_and_keeps_every_id(hub, user, clone):
    store = (laptop := hub.replica("laptop")).store
    web, ssh = clone("web", "dev.azure.com/o/p/_git/kiln"), clone("ssh", "ssh.dev.azure.com/v3/o/p/kiln")
    user.git(user.home, "clone", "--bare", web, "bare.git")
    point(user, user.home / "bare.git", None)
    root = git.inspect(str(web / ".git")).root_commit
    old = {}
    for folder, remote in ((web, "dev.azure.com/o/p/_git/kiln"), (ssh, "ssh.dev.azure.com/v3/o/p/kiln")):
        joined(store, old.setdefault(folder.name, new_id("prj")), folder, remote)
    for name in ("one", "two"):
        user.git(user.home / "bare.git", "worktree", "add", user.home / name)
        joined(store, old.setdefault(name, new_id("prj")), user.home / name)
        journal.append(store, old[name], Sighting(str(user.home / name), None, root))
    for path in ("C:\\Kiln", "c:\\kiln"):
        joined(store, old.setdefault(path, new_id("prj")), path, None)
    redoing.make_due(store, ["projects"])
    list(upgrade.steps(store, None))
    now = [projects.get(store, each).id for each in old.values()]
    assert now[::2] == now[1::2]
    assert len(set(now) & set(old.values())) == 3
    assert laptop.project(str(user.home / "two")) == now[2]
