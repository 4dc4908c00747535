"""A log that is read again by a later reader: new turns take their places, and nothing else moves or returns."""

import itertools
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.hub import LocalHub, shared_state, turn_id

from backstory.agents.kit.events import Did, Disowned, Failed, Said, SessionInfo
from backstory.archive.ingest import batch
from backstory.archive.ingest.pending import Collector
from backstory.store.archive import sessions, steps
from backstory.store.erasure import purges
from backstory.store.sync import outbox

folders = itertools.count()


def read(device, *parcels):
    """Stores the events of one reading from the top, a parcel at a time."""
    collector = Collector(rereading=True)
    for events in parcels:
        for event in events:
            collector.add("codex", event, 1000)
        batch.save(device.store, collector.drain())


def said(key, role="user", form=None, at=None, session="s"):
    return Said(session, key, role, f"{key}word", at, form)


def stored(device, session="s"):
    number = sessions.get(device.store, "codex", session).number
    return steps.of_session(device.store, number, (*steps.TURNS, "action"))


def indexed(device, key):
    """The ids of the steps under which the word index has a turn's word."""
    sql = (
        "SELECT (SELECT id FROM steps WHERE number = w.rowid >> 8) FROM step_words w WHERE step_words MATCH ?"
    )
    return device.store.column(sql, (f"{key}word",))


@pytest.fixture
def device(hub):
    return hub.replica("laptop")


def test_a_turn_is_reclassified_under_its_id(device):
    read(device, [said("plan"), said("note"), said("ask")])
    read(device, [said("plan", "assistant", "plan"), Disowned("s", "note"), said("ask")])
    assert [(step.id, step.role, step.form) for step in stored(device)] == [
        (turn_id("plan"), "assistant", "plan"),
        (turn_id("note"), "marker", "note"),
        (turn_id("ask"), "user", None),
    ]
    assert sessions.get(device.store, "codex", "s").title == "planword"
    assert steps.prompt_counts(device.store, ["planword", "askword"]) == ({"askword": 1}, 1)


def test_a_failure_takes_the_later_readers_line(device):
    action = Did("s", "call", "shell", "make")
    read(device, [said("ask"), action, Failed("s", "call", "make: stopped")])
    read(device, [said("ask"), action], [Failed("s", "call", "error: no rule for all")])
    assert stored(device)[-1].failure == "error: no rule for all"


def test_turns_that_the_log_has_lost_stay_in_place(device):
    read(device, [said(key, at=at) for at, key in enumerate("abcd", 1000)])
    read(device, [said("new", at=1002), said("d", at=1003), said("e", at=1004)])
    assert [step.text.removesuffix("word") for step in stored(device)] == ["a", "b", "new", "c", "d", "e"]


def test_a_secret_stays_redacted_when_its_pattern_is_gone(device):
    read(device, [Said("s", "ask", "user", "Open [redacted] for me")])
    read(device, [Said("s", "ask", "user", "Open TICKET-4711 for me")])
    assert stored(device)[0].text == "Open [redacted] for me"


def test_a_new_turn_in_a_forks_copy_of_a_purged_session_is_not_stored(device):
    read(device, [said("a"), said("b")])
    origin = SessionInfo("fork", forked_from="s")
    read(device, [origin, *(said(key, session="fork") for key in ("a", "b", "own"))])
    purges.purge(device.store, "codex/s")
    read(device, [origin, *(said(key, session="fork") for key in ("a", "found", "b", "own", "late"))])
    assert [step.text for step in stored(device, "fork")] == ["ownword", "lateword"]


@given(
    fates=st.lists(
        st.sampled_from(["kept", "kept", "new", "new", "changed", "purged"]), min_size=2, max_size=14
    ),
    parcel=st.integers(1, 14),
    killed_after=st.integers(0, 14),
    page=st.sampled_from([2, 1000]),
    timed=st.booleans(),
)
def test_any_rereading_gives_the_logs_order_on_every_device(
    tmp_path, fates, parcel, killed_after, page, timed
):
    hub = LocalHub(tmp_path / f"world-{next(folders)}")
    device, other = hub.replica("laptop"), hub.replica("desktop")
    log = [(said(f"k{at}", at=1000 + at * timed), fate) for at, fate in enumerate(["kept", *fates])]
    read(device, [turn for turn, fate in log if fate != "new"])
    hub.settle()
    for turn, fate in log:
        if fate == "purged":
            purges.purge(device.store, turn_id(turn.key))
    now = [turn._replace(role="assistant", form="plan") if fate == "changed" else turn for turn, fate in log]
    parcels = [now[start : start + parcel] for start in range(0, len(now), parcel)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(outbox, "PARCEL_CHANGES", page)
        patch.setattr("backstory.server.change_log.PAGE_CHANGES", page)
        read(device, *parcels[:killed_after])
        hub.settle()
        read(device, *parcels)
        hub.settle()

    wanted = [turn for turn, (_, fate) in zip(now, log, strict=True) if fate != "purged"]
    for each in (device, other):
        found = [(step.id, step.role, step.form, step.text) for step in stored(each)]
        assert found == [(turn_id(turn.key), turn.role, turn.form, turn.text) for turn in wanted]
        assert all(indexed(each, turn.key) == [turn_id(turn.key)] for turn in wanted)
    assert shared_state(device.store) == shared_state(other.store)
    hub.close()
    shutil.rmtree(hub.folder)
