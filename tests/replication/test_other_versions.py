"""Syncing with the first release, really installed, and with what a later version may send."""

import json
import re

import httpx2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.claude_log import ClaudeLog
from support.hub import ids, write_log
from support.user import PROGRAM

from backstory.model import Item, Recall
from backstory.replication import protocol
from backstory.store import journal, recalls
from backstory.store.database import open_store
from backstory.store.erasure import purges, redactions
from backstory.store.records.history import Body
from backstory.store.records.triggers import TriggerChange
from backstory.store.sync import changes

DEVICE = "dev_00000000000f"
HEAD = {"device": DEVICE, "clock": 5}
TURN = {"type": "step", **HEAD, "session": "codex/later", "at": 1000}
LATER = [
    {"type": "session", "id": "codex/later", **HEAD, "kind": "scheduled", "mood": "okapi one"},
    TURN | {"id": "trn_1", "position": 1, "role": "user", "text": "Plain words", "language": ["okapi two"]},
    TURN | {"id": "trn_2", "position": 2, "role": "thought", "text": "Later words"},
    {
        "type": "record",
        "id": "rec_1",
        **HEAD,
        "at": 1,
        "kind": "wish",
        "target": "w",
        "body": {"text": "a"},
        "v": 2,
    },
    {"type": "picture", "id": "pic_1", **HEAD, "subject": "codex/later", "caption": "okapi three"},
]


class Wish(Body):
    KIND = "wish"

    text: str


def send_as_a_later_version(hub):
    later = hub.replica("later")
    sent = [changes.decode(json.dumps(each).encode()) for each in LATER]
    assert hub.ask(later.token, protocol.ExchangeRequest(DEVICE, changes=sent, tolerant=True)).accepted
    hub.replicas.remove(later)
    later.store.connection.close()


def logged(hub):
    with hub.database.reading() as connection:
        found = {name: json.loads(body) for name, body in connection.rows("SELECT id, body FROM hub_changes")}
    return [found.get(each["id"]) for each in LATER]


def test_a_device_hands_back_what_it_does_not_know(hub):
    device = hub.replica("laptop")
    device.sync()
    empty = hub.backup()
    send_as_a_later_version(hub)
    assert logged(hub) == LATER
    device.sync()
    assert device.dialogue("later") == ["Plain words"]
    hub.restore(empty)
    hub.settle()
    returned = logged(hub)
    returned[0].pop("started_at")  # derived from its steps meanwhile
    assert returned == LATER


@pytest.mark.parametrize("way", ["purge", "redact"])
def test_what_is_not_known_is_still_erased(hub, way):
    send_as_a_later_version(hub)
    device, other = hub.replica("laptop"), hub.replica("desktop")
    hub.settle()
    assert other.stored_bytes().count(b"okapi") >= 3
    if way == "purge":
        purges.purge(device.store, "codex/later")
    else:
        found = redactions.find(
            device.store, lambda text: [each.span() for each in re.finditer("okapi", text)]
        )
        redactions.redact(device.store, list(found))
    hub.settle()
    assert b"okapi" not in device.stored_bytes() + other.stored_bytes() + hub.logged()


def test_the_pages_show_a_recall_and_a_suggestion_of_a_later_kind(start_hub):
    hub, head = start_hub(), HEAD | {"at": 1000}
    recall = {"type": "recall", "id": "rcl_1", **head, "kind": "later", "via": "hook", "agent": "codex"}
    recall |= dict.fromkeys(("session", "project", "prompt_hash", "quiet"))
    recall |= {"tokens": 1, "budget": 1, "resets": False, "inherits": [], "items": []}
    body = {"gist": "g", "project": None, "domain": None, "reason": "later", "kind": "fact"}
    body |= {"text": "Later words", "author": "codex"}
    proposal = {
        "type": "record",
        "id": "rec_1",
        **head,
        "kind": "suggestion",
        "target": "sug_1",
        "body": body,
    }
    assert hub.send(
        "exchange", hub.token("later"), {"device": DEVICE, "changes": [recall, proposal]}
    ).is_success
    with httpx2.Client(base_url=hub.url, trust_env=False) as client:
        client.get(hub.user.run("hub", "link", hub.url).stdout.strip())
        assert "/recalls/rcl_1" in client.get("/recalls").text
        assert client.get("/recalls/rcl_1").is_success
        assert "Later words" in client.get("/suggestions").text


values = st.recursive(
    st.none() | st.integers(-9, 9) | st.text(max_size=4), lambda inner: st.lists(inner, max_size=2)
)


@given(st.sampled_from(LATER), st.dictionaries(st.sampled_from(["unknown", "label", "x"]), values))
def test_any_added_fields_come_through_unchanged(change, added):
    assert json.loads(changes.encode(changes.decode(json.dumps(change | added).encode()))) == change | added


@pytest.mark.parametrize("old_hub", [True, False], ids=["old hub", "new hub"])
def test_the_first_release_goes_on_syncing(start_hub, first_release, tmp_path, old_hub):
    hub = start_hub(program=first_release if old_hub else PROGRAM)
    old, new = hub.device(tmp_path / "old", program=first_release), hub.device(tmp_path / "new")
    third = hub.device(tmp_path / "third")
    entry = old.remember("Invoices are numbered per tenant", "--everywhere")
    write_log(old, old.home, "from-old", ["Why is the ledger slow?", "It lacks an index."])
    log = ClaudeLog(new, "from-new").talk("Rename the kiosk", "Renamed.", "And the okapi", "Gone.")
    new.run("sync")
    with open_store(str(new.data)) as store:
        journal.append(store, entry, TriggerChange(on="command", text="lemur *", active=True, author="user"))
        recalls.add(
            store, Recall("rcl_1", 1, "hold", "hook", "codex", "s", None, (Item(entry),), tool="Bash")
        )
        journal.append(store, "wsh_1", Wish("A kind that the first release lacks"))
        # As a later reader would leave them: a form, and a role that only a later version knows.
        with store.writing():
            clock = store.tick()
            store.run("UPDATE steps SET label = 'form:plan', clock = ? WHERE text = 'Renamed.'", (clock,))
            store.run("UPDATE steps SET role = 'thought', clock = ? WHERE text = 'Gone.'", (clock,))
            store.run("UPDATE sessions SET clock = ?", (clock,))
    if not old_hub:
        sent = {"device": DEVICE, "tolerant": True, "changes": LATER}
        assert hub.send("exchange", hub.token("later"), sent).status_code == 200
    for each in (old, new, old, third):
        each.run("sync")

    for each in (old, new, third):
        assert {"from-old", "from-new"} <= set(ids(each, "sessions", "--global"))
        assert ids(each, "entries", "--global") == [entry]
    with open_store(str(third.data)) as store:
        assert store.value("SELECT form FROM steps WHERE text = 'Renamed.'") == "plan"
        assert store.value("SELECT target FROM records WHERE kind = 'wish' AND id != 'rec_1'") == "wsh_1"
    assert third.json("show", entry)["on_command"] == ["lemur *"]
    assert old.json("show", "rcl_1")["kind"] == "hold"
    turns = old.json("show", "from-new")["turns"]
    assert [turn["role"] for turn in turns] == ["user", "assistant", "user", "marker"]

    log.path.unlink()
    old.run("purge", turns[2]["id"], "--yes")
    new.run("purge", entry, "--yes")
    for each in (old, new, old):
        each.run("sync")
    assert b"And the okapi" not in new.stored_bytes()
    assert ids(old, "entries", "--global") == []
    assert b"lemur" not in old.stored_bytes() + new.stored_bytes()


def test_the_first_release_keeps_to_an_undone_verdict_until_it_upgrades(start_hub, first_release, tmp_path):
    hub = start_hub(program=first_release)
    old, new = hub.device(tmp_path / "old", program=first_release), hub.device(tmp_path / "new")
    ClaudeLog(new, "s").talk("From now on, always run the linter before you commit.", "Noted.")
    new.run("sync")
    (suggestion,) = ids(new, "suggestions", "--global")
    new.run("suggestions", "reject", suggestion)
    new.run("suggestions", "undo", suggestion)
    for each in (new, old):
        each.run("sync")
    assert ids(old, "suggestions", "--global") == []
    old.program = PROGRAM
    old.run("sync")
    assert ids(old, "suggestions", "--global") == [suggestion]


def test_a_device_and_its_hub_upgrade_in_place(start_hub, first_release, tmp_path):
    hub = start_hub(program=first_release)
    device, other = (hub.device(tmp_path / name, program=first_release) for name in ("laptop", "desktop"))
    log = ClaudeLog(device, "s").talk("Fix the build", "Done.")
    device.run("sync")
    waiting = device.remember("Saved before the upgrade", "--everywhere")
    hub.kill()
    hub.user.program = device.program = PROGRAM
    hub.start()
    log.talk("Now the tests", "They pass.")
    for each in (device, other):
        each.run("sync")
    assert [turn["text"] for turn in other.json("show", "s")["turns"]] == [
        *("Fix the build", "Done.", "Now the tests", "They pass.")
    ]
    assert ids(other, "entries", "--global") == [waiting]


@pytest.mark.parametrize("old_hub", [True, False], ids=["old hub", "old relay"])
def test_a_relay_and_a_hub_of_different_versions(start_hub, first_release, tmp_path, old_hub):
    hub = start_hub(program=first_release if old_hub else PROGRAM)
    relay = hub.device(tmp_path / "relay", "--relay", program=PROGRAM if old_hub else first_release)
    ClaudeLog(relay, "s").talk("Fix the kiosk", "Done.")
    found = relay.json("search", "kiosk", "--global")
    assert ([each["id"] for each in found["sessions"]], found["index_partial"]) == (["s"], None)
