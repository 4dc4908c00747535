"""The user's decisions follow an entry through its versions, on every device and in any order."""

import io
import random
from contextlib import ExitStack
from itertools import count

import pytest

from backstory.memory import entry_lines, transfer
from backstory.memory.entries import Draft, amend, forget, remember, restore
from backstory.model import EVERYWHERE, USER, Scope
from backstory.store import journal
from backstory.store.database import open_store
from backstory.store.memory import entries
from backstory.store.records import history
from backstory.store.records.entries import Amendment, NewEntry
from backstory.store.upkeep import outdated, redoing

SCOPES = [EVERYWHERE, Scope(domain="clay"), Scope(domain="glass")]


@pytest.fixture
def device(tmp_path):
    numbers = count()
    with ExitStack() as stack:
        yield lambda: stack.enter_context(open_store(str(tmp_path / f"d{next(numbers)}"), durable=False))


def send(source, target):
    journal.merge(target, history.everything(source))


def save(store, text, **fields):
    return remember(store, Draft(text, **fields), EVERYWHERE, force=True).entry.id


def state(store, first):
    entry = entries.current(store, first)
    return {"scope": entry.scope, "pinned": entry.pinned, "forgotten": entry.forgotten}


def act(rng, store, first, text):
    """Does something to the entry as this device sees it. Returns what the user thereby decided."""
    entry, before = entries.current(store, first).id, state(store, first)
    scope, pinned = rng.choice(SCOPES), rng.random() < 0.5
    choices = [
        lambda: (restore if before["forgotten"] else forget)(store, entry),
        lambda: amend(store, entry, pinned=pinned),
        lambda: amend(store, entry, scope=scope),
        lambda: save(store, text, supersedes=entry),
        lambda: save(store, text, supersedes=entry, author="codex"),
        lambda: save(store, text, supersedes=entry, scope=scope, pinned=pinned),
    ]
    rng.choice(choices)()
    return {name: value for name, value in state(store, first).items() if value != before[name]}


def test_the_latest_decision_holds_in_any_order(device):
    rng, devices, late = random.Random(13), [device() for _ in range(3)], device()
    for round_ in range(40):
        first = save(devices[0], f"Glaze {round_}")
        expected, decided = state(devices[0], first), []

        def records(store, first=first):
            return history.select(
                store, "WHERE target IN (SELECT id FROM entries WHERE lineage = ?)", (first,)
            )

        for store in devices[1:]:
            journal.merge(store, records(devices[0]))
        for step in range(rng.randint(2, 12)):
            store = rng.choice(devices)
            if rng.random() < 0.4:
                journal.merge(store, records(rng.choice(devices)))
            if change := act(rng, store, first, f"Glaze {round_}, batch {step}"):
                decided.append((max((each.clock, each.device) for each in records(store)), change))
        written = [record for store in devices for record in records(store)]
        for _, change in sorted(decided, key=lambda each: each[0]):
            expected |= change
        for store in (*devices, late):
            journal.merge(store, rng.sample(written, len(written)))
            assert state(store, first) == expected
            assert entries.versions(store, first) == entries.versions(devices[0], first)


def old_correction(store, first, entry, **fields):
    """As the first release wrote one: with no amendment to say what was chosen."""
    blank = dict.fromkeys(["project", "domain", "imported_from"]) | {
        "cues": [],
        "sources": [],
        "pinned": False,
    }
    links = {"supersedes": entries.current(store, first).id, "lineage": first}
    journal.append(store, entry, NewEntry(text=entry, kind="fact", author=USER, **links, **blank | fields))


def test_what_the_first_release_did_on_one_device_stands(device):
    store = device()
    first = save(store, "Glazes are mixed on Mondays")
    amend(store, first, pinned=True)
    forget(store, first)
    old_correction(store, first, "ent_2", domain="clay")
    old_correction(store, first, "ent_3")
    journal.append(store, "ent_2", Amendment(forgotten=True))
    assert state(store, first) == {"scope": EVERYWHERE, "pinned": False, "forgotten": False}


def test_an_upgrade_finds_the_decisions_that_the_first_release_lost(device):
    desk, laptop = device(), device()
    first = save(desk, "Glazes are mixed on Mondays")
    send(desk, laptop)
    amend(laptop, first, pinned=True)
    old_correction(desk, first, "ent_2")
    send(desk, laptop)
    old_correction(laptop, first, "ent_3")
    laptop.run("UPDATE entries SET pinned = 0")
    laptop.run("UPDATE versions SET version = 1 WHERE name = 'records'")
    while "records" in [each.name for each in outdated.parts(laptop)]:
        redoing.step(laptop, "records")
    assert entries.get(laptop, "ent_3").pinned


def test_an_agents_forgetting_does_not_take_the_users_correction(device):
    desk, laptop = device(), device()
    first = save(desk, "Glazes are mixed on Mondays", author="codex")
    send(desk, laptop)
    save(desk, "Glazes are mixed on Tuesdays", supersedes=first)
    forget(laptop, first, "codex")
    send(laptop, desk)
    assert entries.count(desk) == 1


def test_any_version_names_the_entry_to_forget_or_restore(device):
    store = device()
    first = save(store, "Glazes are mixed on Mondays")
    second = save(store, "Glazes are mixed on Tuesdays", supersedes=first)
    assert (forget(store, first).id, entries.count(store)) == (second, 0)
    assert (restore(store, first).id, entries.count(store)) == (second, 1)


def test_an_imported_correction_keeps_the_decisions_here(device):
    desk, laptop = device(), device()
    first = save(desk, "Glazes are mixed on Mondays")
    send(desk, laptop)
    save(desk, "Glazes are mixed on Tuesdays", supersedes=first)
    amend(laptop, first, pinned=True, scope=SCOPES[1])
    forget(laptop, first)
    file = io.StringIO("\n".join(transfer.export(desk, None)))
    assert transfer.import_lines(laptop, list(entry_lines.read(file, None, set()))).new == 1
    assert state(laptop, first) == {"scope": SCOPES[1], "pinned": True, "forgotten": True}
