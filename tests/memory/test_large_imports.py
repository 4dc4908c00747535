"""An import that takes several transactions."""

import io
import json
from itertools import count

import pytest

from backstory.errors import InvalidInputError, StoreError
from backstory.memory import entry_lines, transfer
from backstory.memory.entries import Draft, remember
from backstory.model import EVERYWHERE
from backstory.store import journal
from backstory.store.database import Store, in_memory, open_store
from backstory.store.records import history
from backstory.store.records.erasures import Purge

OLD, RIVAL, NEW, PLAIN = (f"ent_{each * 12}" for each in "abcd")
TEXTS = (
    "Run the migrations first\nThen the seeds, with loadFixtures",
    "Die Prüfungen laufen über Nacht auf dem großen Rechner",
    '队列改用 SQS 了, "quoted" and back\\slashed',
    "…",
)


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    for name, value in {"_PLAIN_AT_ONCE": 2, "_RECORDS_AT_ONCE": 1, "_PAUSE_SECONDS": 0}.items():
        monkeypatch.setattr(transfer, name, value)


@pytest.fixture
def lines(user):
    here = {"cwd": str(user.home / "gone")}
    return [
        {"id": OLD, "text": "Deploy on Fridays", "status": "superseded", "superseded_by": NEW, **here},
        {"id": RIVAL, "text": "Deploy on Sundays", "status": "superseded", "superseded_by": NEW, **here},
        *({"text": text, "cues": ["añadir", 'a "cue"'], **here} for text in TEXTS),
        {"text": TEXTS[0], "kind": "preference", "pinned": True, **here},
        {"id": PLAIN, "text": "Use uv", "domain": "python", "imported_from": "codex", "author": "codex"},
        {"text": "Staging is flaky", "status": "forgotten", "everywhere": True},
        {"text": "Ask before a release", "on_command": ["make release"], **here},
        {"id": NEW, "text": "Deploy on Mondays", "supersedes": OLD, **here},
    ]


def load(store, lines):
    file = io.StringIO("\n".join(map(json.dumps, lines)))
    return transfer.import_lines(store, list(entry_lines.read(file, None, set())))


def held(store):
    return sorted(
        store.rows("SELECT text, kind, cues, pinned, active, forgotten, triggers FROM entries"), key=str
    )


def derived(store):
    """All that follows from entries' records, by id and not by local number."""
    store.run("CREATE VIRTUAL TABLE temp.uses USING fts5vocab (main, entry_terms, instance)")
    tables = {
        "entries": store.rows("SELECT * FROM entries ORDER BY id"),
        "words": store.rows("SELECT id, w.place, words FROM entry_words w JOIN entries USING (number)"),
        "terms": store.rows("SELECT id, term, col, offset FROM temp.uses JOIN entries ON number = doc"),
        "vectors": store.rows("SELECT id, model FROM entry_vectors JOIN entries USING (number)"),
        "vocabulary": store.rows("SELECT * FROM entry_vocabulary"),
        "shelves": store.rows("SELECT * FROM shelves"),
    }
    tables["entries"] = [row[1:] for row in tables["entries"]]
    return {name: set(rows) for name, rows in tables.items()}


def after_each_commit(monkeypatch, action):
    run = Store.run

    def watched(store, sql, values=()):
        rows = run(store, sql, values)
        if sql == "COMMIT":
            action(store)
        return rows

    monkeypatch.setattr(Store, "run", watched)


def test_it_leaves_what_its_records_would_give_one_by_one(store, lines):
    assert load(store, lines).new == len(lines)
    with in_memory(store.home) as other:
        journal.merge(other, history.everything(store))
        expected = derived(other)
    assert all(expected.values())
    assert derived(store) == expected


def test_wherever_it_is_cut_short_the_same_file_finishes_it(store, lines, tmp_path):
    load(store, lines)
    partial = set()
    for commits in count(1):
        with open_store(str(tmp_path / str(commits)), durable=False) as other:
            seen = count(1)

            def fail(_, seen=seen, commits=commits):
                if next(seen) == commits:
                    raise StoreError("The disk is full.")

            with pytest.MonkeyPatch.context() as patch:
                after_each_commit(patch, fail)
                try:
                    load(other, lines)
                    break
                except StoreError:
                    partial.add(len(held(other)))
            assert set(held(other)) <= set(held(store)), "no outdated version is ever active"
            load(other, lines)
            assert held(other) == held(store)
    assert len(partial) > 4


def test_others_write_meanwhile_and_a_purge_of_theirs_holds(store, lines, monkeypatch):
    saved = []

    def write(committed):
        if committed is store and held(store):
            saved.append(remember(other, Draft(f"Note {len(saved)}"), EVERYWHERE, force=True).entry.text)
            if len(saved) == 1:
                journal.append(other, PLAIN, Purge())

    with open_store(store.home, wait=0, durable=False) as other:
        after_each_commit(monkeypatch, write)
        load(store, lines)
    assert len(saved) > 4
    assert {text for text, *_ in held(store)} == {*saved, *(line["text"] for line in lines)} - {"Use uv"}


def test_a_last_line_that_only_the_store_shows_to_be_bad_changes_nothing(store, lines):
    remember(store, Draft("Be terse", cues=[f"cue {number}" for number in range(29)]), EVERYWHERE)
    remember(store, Draft("Be kind"), EVERYWHERE)
    before = history.everything(store)
    lines += [{"text": "Be kind", "everywhere": True, "pinned": True}]
    lines += [{"text": "Be terse", "everywhere": True, "cues": [cue]} for cue in ("fits", "one too many")]
    with pytest.raises(InvalidInputError, match=rf"^Line {len(lines)}: .* at most 30 cues"):
        load(store, lines)
    assert history.everything(store) == before
