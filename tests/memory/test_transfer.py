import io
import json
import tempfile

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from support.talk import talk

from backstory.errors import InvalidInputError
from backstory.memory import entry_lines, transfer
from backstory.memory.entries import Draft, amend, forget, remember
from backstory.model import EVERYWHERE, Scope
from backstory.store import journal, projects
from backstory.store.archive import steps
from backstory.store.database import open_store
from backstory.store.memory import entries
from backstory.store.records import history
from backstory.store.records.entries import NewEntry
from backstory.store.records.erasures import Purge

REMOTE = "git@example.com:acme/shop.git"
GOOD = '{"text": "Use pnpm", "kind": "preference", "cues": ["añadir"], "everywhere": true}'


def empty():
    return open_store(tempfile.mkdtemp(dir="."), durable=False)


def load(store, *lines):
    text = "\n".join(line if isinstance(line, str) else json.dumps(line) for line in lines)
    return transfer.import_lines(store, list(entry_lines.read(io.StringIO(text), None, set())))


def dump(store):
    return list(transfer.export(store, None))


def test_everything_survives_a_round_trip(store, user, tmp_path):
    shop = user.repository("shop", REMOTE)
    here = talk(store, user, shop, "s1", "The queue moved.")
    turn = steps.of_session(store, 1)[0].id
    first = remember(store, Draft("The queue is Redis", sources=[turn], cues=["jobs"], at=10**12), here).entry
    remember(store, Draft("队列改用 SQS\u2028了\nSince March.", supersedes=first.id, author="codex"), here)
    amend(store, remember(store, Draft("Use uv", "preference"), Scope(domain="python")).entry.id, pinned=True)
    forget(store, remember(store, Draft("Be terse", "boundary", imported_from="codex"), EVERYWHERE).entry.id)
    exported = user.run("export").stdout
    lines = [json.loads(line) for line in exported.splitlines()]
    assert [line["status"] for line in lines] == ["superseded", "active", "active", "forgotten"]
    assert (lines[0]["sources"], lines[0]["created_at"]) == ([turn], "2001-09-09T01:46:40.000Z")
    assert len(user.run("export", "--cwd", shop).stdout.splitlines()) == 2

    other = {"BACKSTORY_HOME": str(tmp_path / "other")}
    for new in (4, 0):
        done = user.json("import", "-", stdin=exported, env=other)
        assert (done["ids"], done["new"]) == ([line["id"] for line in lines], new)
        assert user.run("export", env=other).stdout == exported


@settings(max_examples=25)
@given(st.lists(st.integers(-3, 20), min_size=1, max_size=8), st.randoms())
def test_versions_come_back_right_in_any_order_of_lines(choices, random):
    with empty() as source, empty() as target:
        saved = []
        for number, choice in enumerate(choices):
            old = saved[choice % len(saved)] if saved and choice >= 0 else None
            # As records, so that one entry can be corrected twice, as on two devices.
            entry = f"ent_{number:012x}"
            body = (
                Draft(f"Note {number}", "fact", supersedes=old, pinned=False)._asdict() | EVERYWHERE._asdict()
            )
            body |= {"lineage": entries.lineage(source, old) if old else entry}
            journal.append(source, entry, msgspec.convert(body, NewEntry), 10**12)
            saved.append(entry)
            if choice % 3 == 0:
                forget(source, entry)
        lines = dump(source)
        load(target, *random.sample(lines, len(lines)))
        assert sorted(dump(target)) == sorted(lines)


def test_a_superseded_entry_without_its_successor_is_not_recalled(store):
    load(
        store, {"text": "Old", "everywhere": True, "status": "superseded", "superseded_by": "ent_" + "a" * 12}
    )
    assert entries.count(store) == 0


def test_a_line_can_correct_an_entry_of_the_store(store):
    old = remember(store, Draft("The queue is Redis"), EVERYWHERE).entry
    line = {"text": "The queue is SQS", "everywhere": True, "supersedes": old.id}
    (new,) = load(store, line).ids
    assert entries.get(store, old.id).superseded_by == new
    assert load(store, line).ids == [new]


def test_a_correction_is_not_made_again_once_another_has_superseded_it(store):
    old = remember(store, Draft("The queue is Redis"), EVERYWHERE).entry
    lines = [{"text": f"The queue is {name}", "everywhere": True, "supersedes": old.id} for name in "AB"]
    first = load(store, *lines).ids
    assert load(store, *lines).ids == first
    edited = remember(store, Draft("The queue is Kafka", supersedes=first[1]), EVERYWHERE).entry
    assert load(store, *lines).ids == first
    assert entries.get(store, old.id).superseded_by == edited.id


def test_near_duplicates_are_kept_and_exact_ones_are_not_added_twice(store):
    texts = ["Deploy the shop from the release branch", "Deploy the shop from the release branch only"]
    lines = [{"text": text, "everywhere": True} for text in [*texts, texts[0]]]
    done = load(store, *lines)
    assert (done.new, done.ids[0]) == (2, done.ids[2])
    forget(store, done.ids[0])
    assert load(store, *lines).ids == done.ids
    assert entries.count(store) == 1


def test_what_was_purged_stays_out(store):
    entry = remember(store, Draft("The vault is zanzibar"), EVERYWHERE).entry
    lines = dump(store)
    journal.append(store, entry.id, Purge())
    assert dump(store) == []
    assert (load(store, *lines).purged, dump(store)) == (1, [])


@pytest.mark.parametrize("folder", ["gone", "reused"])
def test_the_remote_finds_a_project_that_has_moved(store, user, folder):
    shop = user.repository("shop", REMOTE)
    remember(store, Draft("The queue is SQS"), Scope(projects.of_directory(store, str(shop)).id))
    shop.rename(user.home / "trash")
    if folder == "reused":
        user.repository("shop", "git@example.com:other/shop.git")
    with open_store(str(user.home / "other")) as other:
        (entry,) = load(other, *dump(store)).ids
        clone = projects.of_directory(other, str(user.repository("clone", REMOTE)))
        assert entries.get(other, entry).scope.project == clone.id
        assert folder == "gone" or projects.of_directory(other, str(shop)).id != clone.id


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"text": "x", "everywhere": true', "column 33"),
        ('[{"text": "x"}]', "one JSON object"),
        ('{"text": "x"}', "exactly one of"),
        ('{"text": "x", "domain": "go", "everywhere": true}', "exactly one of"),
        ('{"txet": "x", "domain": "go"}', 'needs a "text"'),
        ('{"text": "x", "domain": "go", "kind": "rule"}', "one of preference"),
        ('{"text": "x", "domain": "go", "cues": "a, b"}', "Expected `array`, got `str` - at `cues`"),
        ('{"text": "x", "domain": "go", "Text": "y"}', "twice"),
        ('{"text": "x", "domain": "go", "created_at": "01/02/2024"}', "year-month-day"),
        ('{"text": "x", "domain": "go", "id": "7"}', "at `id`"),
        ('{"text": "x", "domain": "go", "supersedes": "ent_aaaaaaaaaaaa"}', "neither in the file"),
        ('{"text": "' + "x" * 20_001 + '", "domain": "go"}', "at most 20,000"),
        ('{"text": "' + "x" * 500_000, "at most 500,000"),
        ('{"text": ' + "[" * 200_000, "nested"),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_line_is_named_and_nothing_is_imported(store, line, cause):
    with pytest.raises(InvalidInputError, match=r"^Line 3: ") as error:
        load(store, GOOD, "", line)
    assert cause in str(error.value)
    assert history.everything(store) == []


def test_entries_that_supersede_each_other_or_change_their_text_are_refused(store):
    one, two = ({"text": "x", "domain": "go", "id": f"ent_{each * 12}"} for each in "ab")
    with pytest.raises(InvalidInputError, match="supersedes itself"):
        load(store, one | {"supersedes": two["id"]}, two | {"supersedes": one["id"]})
    with pytest.raises(InvalidInputError, match=r"Line 2: .* another text"):
        load(store, one, one | {"text": "y"})


_VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.floats()
    | st.text(st.characters())
    | st.sampled_from(["1-1-1", "9999-12-31", "~x"]),
    lambda inner: st.lists(inner, max_size=2),
    max_leaves=3,
)


@settings(max_examples=40)
@given(st.dictionaries(st.sampled_from(entry_lines.EntryLine.__struct_fields__), _VALUES, max_size=2))
def test_any_object_is_imported_or_refused_with_its_line(fields):
    with empty() as target:
        try:
            load(target, {"text": "x", "cwd": "/nowhere"} | fields)
            outcome = f"{len(dump(target))} imported"
        except InvalidInputError as error:
            outcome = str(error)
    assert outcome.startswith(("1 imported", "Line 1: "))


def test_a_file_as_windows_or_a_person_saves_it(store, user):
    path = user.home / "entries.jsonl"
    typed = GOOD.replace('"kind": "preference"', '"Kind": "Preference ", "cwd": null, "key": 7')
    path.write_bytes(f"\r\n{typed}\r\n\r\n".encode("utf-8-sig"))
    assert "Ignored keys that mean nothing here: key" in user.run("import", path).stderr
    assert load(store, GOOD).new == 0
    for encoding in ("utf-16", "cp1252"):
        path.write_bytes(GOOD.encode(encoding))
        assert "Line 1: This is not UTF-8" in user.fails("import", path)


def test_secrets_are_not_imported(user):
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "F6g7H8"
    line = {
        "text": f"The token is {secret}",
        "cues": [secret],
        "remote": f"https://me:{secret}@example.com/a",
    }
    user.run("import", "-", "--cwd", ".", stdin=json.dumps(line))
    assert "The token is" in user.run("export").stdout
    assert secret.encode() not in user.stored_bytes()


def test_a_session_as_markdown_keeps_each_turn_in_its_place(store, user):
    turns = ["<b>Fix</b> it", ("reply", "## User\n```py\nif a <b: pass"), "![x](http://example.com/x.png)"]
    talk(store, user, user.repository("shop"), "session-1", *turns, ("reply", "**Done**"))
    page = MarkdownIt("commonmark").render(user.run("export", "--session", "session-1").stdout)
    assert [page.count(f"<h2>{who}, ") for who in ("User", "Assistant")] == [2, 2]
    assert "<b>" not in page
    assert "<img" not in page
    assert "<strong>Done</strong>" in page


def test_an_export_is_imported_whatever_domain_the_setting_named(store):
    remember(store, Draft("Notebooks are cleared before a commit"), Scope(domain="data science"))
    with empty() as other:
        load(other, *dump(store))
        assert [each.scope for each in entries.every_entry(other, None)] == [Scope(domain="data science")]
