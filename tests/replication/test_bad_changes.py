"""One bad change, in the hub's log or in a device's outbox, holds up nothing else and can still be erased."""

import json
import re
import shutil

import pytest
from support.hub import device_of, ids, shared_state, state_of, turn_id, write_log
from support.user import PROGRAM, User

from backstory.app import purge
from backstory.errors import InvalidInputError
from backstory.replication import exchange, protocol
from backstory.store.erasure import purges, redactions
from backstory.store.sync import faults, outbox, set_aside

HEAD = {"device": "dev_00000000000f", "clock": 5, "at": 1000}
BODY = {"text": "An okapi", "kind": "fact", "lineage": "ent_bad", "project": "prj_1", "domain": None}
BODY |= {"cues": [], "sources": [], "pinned": False, "supersedes": None, "imported_from": None}
BODY |= {"author": "user"}
ENTRY = {"type": "record", "id": "rec_bad", **HEAD, "kind": "entry", "target": "ent_bad", "body": BODY}
SESSION = {"type": "session", "id": "codex/bad", **HEAD, "kind": "interactive", "project": "prj_1"}
TURN = {"type": "step", "id": "trn_bad", **HEAD, "session": "codex/bad", "position": 1, "role": "user"}
TURN |= {"text": "An okapi"}
BAD = {
    "a number for a flag": [ENTRY | {"body": BODY | {"pinned": 1 << 63}}],
    "a clock past 64 bits": [ENTRY | {"clock": 1 << 63}],
    "a clock near the end": [ENTRY | {"clock": 1 << 62}],
    "deep nesting": [ENTRY | {"body": BODY | {"x": json.loads("[" * 400 + "]" * 400)}}],
    "a topic that cannot be derived": [
        ENTRY | {"kind": "topic", "target": "top_bad", "body": {"project": "prj_1", "spec": "An okapi"}}
    ],
    "a step at no position": [SESSION, TURN | {"position": 0}],
    "a time that is no date": [SESSION, TURN | {"at": (1 << 63) - 1}],
    "a bad session with a sound step": [SESSION | {"title": 7}, TURN],
}


def put_into_log(hub, changes):
    """As a hub that checks less would."""
    with hub.database.writing() as connection:
        for each in changes:
            seq = connection.rows("UPDATE hub_state SET head = head + 1 RETURNING head")[0][0]
            subject = each.get("target") or each.get("session") or each["id"]
            body = each.get("bytes") or json.dumps(each).encode()
            connection.insert("hub_changes", [(seq, each["id"], subject, HEAD["device"], 5, 0, body)])
            connection.insert("hub_marks", [(seq, "mark")])


def aside(replica):
    return [(each.id, each.direction) for each in set_aside.listed(replica.store)]


@pytest.mark.parametrize("way", ["purge", "purge of the project", "redact"])
@pytest.mark.parametrize("case", BAD)
def test_a_bad_change_in_the_log_is_set_aside_and_can_be_erased(hub, case, way):
    laptop, desktop = hub.replica("laptop"), hub.replica("desktop")
    laptop.remember("Before")
    laptop.sync()
    put_into_log(hub, BAD[case])
    laptop.remember("After")
    hub.settle()
    assert len(shared_state(desktop.store)["entries"]) == 2
    assert shared_state(desktop.store) == shared_state(laptop.store)
    name = BAD[case][-1]["id"]
    assert (name, "in") in aside(desktop)
    assert "okapi" not in str(set_aside.listed(desktop.store))

    if way == "redact":
        found = redactions.find(laptop.store, lambda text: [m.span() for m in re.finditer("okapi", text)])
        redactions.redact(laptop.store, list(found))
    else:
        purges.purge(laptop.store, purge.plan(laptop.store, name).target if way == "purge" else "prj_1")
    hub.settle()
    assert b"okapi" not in hub.logged() + laptop.stored_bytes() + desktop.stored_bytes()
    assert way == "redact" or (name, "in") not in aside(desktop)


@pytest.mark.parametrize(
    "damage", [b'{"type": "rec', b"\xff\x00", b"7", b'"\\ud83d"', b"[" * 5000 + b"]" * 5000]
)
def test_a_damaged_row_of_the_log_spoils_no_reply(hub, damage):
    put_into_log(hub, [ENTRY | {"bytes": damage}])
    laptop, desktop = hub.replica("laptop"), hub.replica("desktop")
    laptop.remember("After")
    hub.settle()
    hub.index().publish()
    assert (len(aside(desktop)), len(shared_state(desktop.store)["entries"])) == (1, 1)


def test_the_hub_refuses_a_bad_change_and_takes_the_rest(hub):
    token = hub.replica("script").token

    def send(*changes):
        read = [faults.read(json.dumps(each).encode()) for each in changes]
        return hub.ask(token, protocol.ExchangeRequest(HEAD["device"], changes=read))

    (bad,) = BAD["a number for a flag"]
    with pytest.raises(InvalidInputError, match=r"rec_bad.*pinned"):
        send(bad)
    reply = send(bad, ENTRY | {"id": "rec_good"}, TURN)
    assert (reply.accepted, list(reply.refused)) == (True, [0, 2])
    assert re.findall(rb"\w+_(?:good|bad)", hub.logged())[0] == b"rec_good"
    assert hub.logged().count(b"okapi") == 1


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE records SET body = 'no JSON'",
        "UPDATE records SET body = '[]'",
        "UPDATE records SET body = json_set(body, '$.pinned', 9)",
        "UPDATE records SET clock = 9223372036854775807",
        "UPDATE records SET clock = 1 << 60",
        "UPDATE records SET clock = -1",
        "UPDATE records SET body = json_set(body, '$.text', hex(zeroblob(9 << 20)))",
        "UPDATE steps SET role = 'two words'",
        "UPDATE steps SET text = hex(zeroblob(9 << 20))",
    ],
)
def test_a_bad_change_in_the_outbox_holds_up_no_other(hub, damage):
    laptop, desktop = hub.replica("laptop"), hub.replica("desktop")
    laptop.remember("Damaged")
    laptop.say("s", {"1": "one"})
    laptop.store.run(damage)
    good = laptop.remember("Sound")
    laptop.say("s", {"2": "two"})
    hub.settle()
    assert [direction for _, direction in aside(laptop)] == ["out"]
    assert (outbox.count(laptop.store), aside(desktop), desktop.dialogue("s")[-1]) == (0, [], "two")
    assert good in [row[0] for row in shared_state(desktop.store)["entries"]]


def test_what_a_proxy_refuses_is_found_by_halving_and_sent_on_retry(hub):
    laptop, desktop = hub.replica("laptop"), hub.replica("desktop")
    turns = {str(number): "long " * 900 if number == 23 else f"turn {number}" for number in range(40)}
    laptop.say("s", turns)

    def narrow(request):
        if sum(len(getattr(each, "text", "")) for each in request.changes) > 1000:
            raise protocol.RefusedError("Too large.")
        return laptop.ask(request)

    laptop.sync(narrow)
    desktop.sync()
    assert (aside(laptop), len(desktop.dialogue("s"))) == ([(turn_id("23"), "out")], 39)
    exchange.retry(laptop.store, relay=False)
    hub.settle()
    assert (aside(laptop), desktop.dialogue("s")) == ([], list(turns.values()))


def test_a_refused_purge_is_an_error_until_it_arrives(hub):
    laptop = hub.replica("laptop")
    entry = laptop.remember("An okapi")
    laptop.sync()
    purges.purge(laptop.store, entry)
    laptop.remember("Sound")

    def picky(request):
        if any(each.kind == "purge" for each in request.changes):
            raise protocol.RefusedError("No.")
        return laptop.ask(request)

    with pytest.raises(protocol.HubError, match="did not reach the hub"):
        laptop.sync(picky)
    assert b"Sound" in hub.logged()
    laptop.sync()
    assert b"okapi" not in hub.logged()


def test_what_a_hub_of_the_first_release_let_in(start_hub, first_release, tmp_path):
    hub = start_hub(program=first_release)
    old, new = hub.device(tmp_path / "old", program=first_release), hub.device(tmp_path / "new")
    entry = old.remember("Sound", "--everywhere")
    old.run("sync")
    sent = {"device": HEAD["device"], "changes": BAD["a number for a flag"]}
    assert hub.send("exchange", hub.token("script"), sent).status_code == 200
    assert "1 change set aside, such as rec_bad, from the hub" in new.run("sync").stderr
    assert "1 change set aside" in new.run("hub", "retry").stderr
    assert "1 change set aside" in new.run("status").stdout
    assert [each["subject"] for each in new.json("status")["hub"]["set_aside"]] == ["ent_bad"]
    assert ids(new, "entries", "--global") == [entry]

    hub.kill()
    hub.user.program = PROGRAM
    hub.start()
    old.run("sync")
    new.run("purge", "rec_bad", "--yes")
    assert b"okapi" not in hub.user.stored_bytes() + new.stored_bytes()


@pytest.mark.parametrize("first", [0, 1], ids=["the original syncs first", "the copy syncs first"])
def test_a_copied_home_joins_as_a_new_device(start_hub, tmp_path, first):
    hub = start_hub()
    old, new = hub.device(tmp_path / "old"), User(tmp_path / "new")
    folder = tmp_path / "notes"
    folder.mkdir()
    old.remember("Sent before the copy", cwd=folder)
    old.run("sync")
    old.remember("Waiting when it was copied", cwd=folder)
    write_log(old, folder, "s", ["Hello", "Hi"])
    old.run("sessions")
    shutil.copytree(old.data, new.data)
    new.remember("Saved before joining", cwd=folder)
    assert "new device" in new.run("hub", "join", hub.url, stdin=hub.token("new")).stderr
    new.remember("Saved after joining", cwd=folder)
    for each in (old, new, old, new)[first:]:
        each.run("sync")
    assert device_of(old) != device_of(new)
    assert len(ids(old, "entries", cwd=folder)) == len(ids(new, "entries", cwd=folder)) == 4
    assert state_of(old) == state_of(new)
