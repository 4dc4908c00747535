"""Real devices and real hubs over loopback, on SQLite and on PostgreSQL."""

import itertools
import subprocess
import threading

import pytest
from support.hub import ids, state_of, write_log
from support.user import PROGRAM, wait_until

from backstory.app.sync.hub import device_names
from backstory.store.database import open_store

RULE = "Run the invoice migrations with pgroll, never with plain alembic"
PROMPT = "run the invoice migrations with alembic or pgroll?"


def test_one_memory_on_two_devices(hubs, tmp_path):
    laptop, desktop = hubs[0].device(tmp_path / "laptop"), hubs[1].device(tmp_path / "desktop")
    here = laptop.repository("shop", "git@example.com:acme/shop.git")
    there = desktop.repository("elsewhere/checkout", "https://example.com/acme/shop")
    entry = laptop.remember(RULE, "--kind", "decision", cwd=here)
    laptop.run("topic", "new", "billing", "--spec", "Move invoices", cwd=here)
    write_log(laptop, here, "on-laptop", ["Why is the ledger slow?", "It lacks an index."])
    write_log(desktop, there, "on-desktop", ["Rename the kiosk", "Done."])
    assert laptop.json("status")["hub"]["waiting"] > 0
    for each in (desktop, laptop, desktop):
        each.run("sync")
    for each in hubs:
        each.kill()

    assert RULE in desktop.hook("UserPromptSubmit", there, prompt=PROMPT)
    assert sorted(ids(desktop, "sessions", cwd=there)) == ["on-desktop", "on-laptop"]
    assert (
        "It lacks an index"
        in desktop.run("recall", "--prompt", "Which index does the slow ledger lack?", cwd=there).stdout
    )
    assert "Move invoices" in desktop.run("topic", "show", "billing", cwd=there).stdout
    desktop.run("forget", entry)
    desktop.settle()
    assert "Cannot reach the hub" in desktop.fails("sync")
    assert "2 changes waiting. Last error: Cannot reach" in desktop.run("status").stdout

    for each in set(hubs):
        each.start()
    desktop.run("sync")
    laptop.run("sync")
    assert not laptop.json("recall", "--prompt", PROMPT, cwd=here)["items"]
    assert [item["id"] for item in laptop.json("recalls", cwd=here)["recalls"][0]["items"]] == [entry]
    assert state_of(laptop) == state_of(desktop)
    status = desktop.json("status")["hub"]
    assert (status["name"], status["waiting"], status["error"]) == ("desktop", 0, None)
    with open_store(str(desktop.data)) as store:
        assert sorted(device_names(store).values()) == ["desktop", "laptop"]
    assert status["last_exchange"].endswith("Z")


def interrupted_sync(user, proxy, at, interrupt):
    """Runs a sync whose request number `at` is given to `interrupt`, and never answered."""
    numbers = itertools.count(1)
    proxy.intercept = lambda body, forward: interrupt(process, forward) if next(numbers) == at else forward()
    process = subprocess.Popen([PROGRAM, "sync"], env=user.env, stderr=subprocess.DEVNULL)
    assert process.wait(120) != 0


def test_killing_either_side_loses_and_duplicates_nothing(hubs, proxy, tmp_path):
    laptop, desktop = (hubs[0].device(tmp_path / name, url=proxy.url) for name in ("laptop", "desktop"))
    turns = [f"turn {number}" for number in range(9000)]
    write_log(laptop, laptop.home, "long", turns)

    def kill_device(process, forward):
        forward()  # the hub has committed, and the device never learns of it
        process.kill()

    def kill_hubs(process, forward):
        killers = [threading.Timer(0.02, each.process.kill) for each in set(hubs)]
        for killer in killers:
            killer.start()
        forward()
        for killer in killers:
            killer.join()

    interrupted_sync(laptop, proxy, 3, kill_device)
    interrupted_sync(laptop, proxy, 3, kill_hubs)
    for each in set(hubs):
        each.kill()
        each.start()
    assert 0 < laptop.json("sync")["hub"]["sent"] < len(turns) - 3000
    interrupted_sync(desktop, proxy, 2, kill_device)
    assert 0 < desktop.json("sync")["hub"]["received"] < len(turns) - 3000

    assert [step[3] for step in state_of(desktop)["steps"]] == turns
    assert state_of(desktop) == state_of(laptop)
    proxy.bodies.clear()
    assert desktop.json("sync")["hub"] == {"sent": 0, "received": 0, "restored": False, "error": None}
    assert len(proxy.bodies) == 1


@pytest.mark.parametrize("hubs", ["sqlite"], indirect=True)
def test_the_end_of_a_turn_syncs_and_no_hook_waits_for_it(hubs, proxy, tmp_path):
    laptop, desktop = hubs[0].device(tmp_path / "laptop", url=proxy.url), hubs[0].device(tmp_path / "desktop")
    laptop.remember(RULE, "--everywhere")
    log = write_log(laptop, laptop.home, "session-1", ["Rename the kiosk", "Done."])
    asked, answer = threading.Event(), threading.Event()
    proxy.intercept = lambda body, forward: asked.set() or (answer.wait(100) and forward())

    laptop.hook("Stop", laptop.home, transcript_path=str(log))
    wait_until(asked.is_set)
    assert RULE in laptop.hook("UserPromptSubmit", laptop.home, prompt=PROMPT)
    answer.set()
    laptop.settle()

    desktop.run("sync")
    assert ids(desktop, "sessions", "--global") == ["session-1"]


def test_keeping_a_project_off_and_leaving(start_hub, tmp_path):
    hub = start_hub()
    laptop, desktop = hub.device(tmp_path / "laptop"), hub.device(tmp_path / "desktop")
    private = laptop.repository("hushclient", "https://example.com/hushclient/app")
    laptop.run("hub", "exclude", cwd=private)
    entry = laptop.remember("The hushclient launch is in March", cwd=private)
    laptop.run("amend", entry, "--cue", "hushclient date")
    laptop.run("topic", "new", "hushclient-plan", cwd=private)
    write_log(laptop, private, "private", ["Never name hushclient in a commit", "Understood."])
    shared = laptop.remember(RULE, "--everywhere")
    laptop.run("sync")
    laptop.run("topic", "use", "hushclient-plan", "--branch", "hushclient-branch", cwd=private)
    laptop.run("sync")
    desktop.run("sync")
    assert ids(desktop, "entries", "--global") == [shared]
    assert b"hushclient" not in hub.user.stored_bytes() + desktop.stored_bytes()
    assert "0 changes waiting; 1 project kept off" in laptop.run("status").stdout

    laptop.run("hub", "include", cwd=private)
    laptop.run("sync")
    desktop.run("sync")
    before = state_of(desktop)
    assert before == state_of(laptop)

    desktop.run("hub", "leave")
    assert desktop.json("sync")["hub"] is None
    assert state_of(desktop) == before
    assert desktop.token.encode() not in desktop.stored_bytes()
    assert "has not joined" in desktop.fails("hub", "leave")
    meanwhile = desktop.remember("Written while away", "--everywhere")
    desktop.run("hub", "join", hub.url, stdin=desktop.token)
    desktop.run("sync")
    laptop.run("sync")
    assert meanwhile in ids(laptop, "entries", "--global")
