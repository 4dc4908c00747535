import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.expected import assert_matches_expected, dialogue, synced
from support.opencode_store import Store, read_back, text, tool
from support.user import User

from backstory.agents.kit.events import Did, Failed, Injected, Said
from backstory.agents.opencode import LAYOUT, logs
from backstory.store.archive import sessions, sources, steps

DATA = ".local/share/opencode"
JSON_SESSION = "ses_d51f3cd58ffe7IjeHlIosf2U43"
ORIGIN, FORK = "ses_d51f386f7ffeIIeGKphuWzbHca", "ses_d51ee7adfffeYMe7AXDKHEZWG1"


@pytest.fixture
def db(user):
    with closing(Store(user.home / DATA / "opencode.db")) as store:
        store.session("s")
        yield store


def said(user, session="s"):
    return read_back(user, "opencode", session)


def edit(user, sql, *values):
    with closing(sqlite3.connect(user.home / DATA / "opencode.db", isolation_level=None)) as db:
        db.execute(sql, values)


@pytest.mark.parametrize(("home", "file"), [("home", "expected.json"), ("home-v2", "expected-v2.json")])
def test_the_samples_read_as_expected(user, home, file):
    user.add_sample("opencode", home)
    assert_matches_expected(user, "opencode", file)


def test_upgrading_to_2x_stores_nothing_twice(user):
    user.add_sample("opencode")
    before = said(user, ORIGIN)
    user.add_sample("opencode", "home-v2")
    assert said(user, ORIGIN) == before
    assert said(user, "ses_d51eea60dffeVodW3Gx5Lzojx5")[1:] == [
        "Done.",
        "上次我们怎么处理 v1 路由的？",
        "上次我们决定保留 v1 路由。",
    ]


def test_1x_can_go_on_with_a_session_that_2x_has_copied(user):
    user.add_sample("opencode", "home-v2")
    edit(user, "INSERT INTO message VALUES ('m', ?, 2e12, 2e12, '{\"role\": \"user\"}')", ORIGIN)
    edit(
        user, "INSERT INTO part VALUES ('p', 'm', ?, 2e12, 2e12, ?)", ORIGIN, json.dumps(text("Back in 1.x"))
    )
    edit(user, "UPDATE session SET time_updated = 2e12 WHERE id = ?", ORIGIN)
    assert said(user, ORIGIN).count("Back in 1.x") == 1


def test_2x_parts_that_are_still_in_their_own_table(user):
    user.add_sample("opencode", "home-v2")
    row = "'m', ?, 'assistant', 99, 2e12, 2e12, '{\"content\": []}'"
    edit(user, f"INSERT INTO session_message VALUES ({row})", ORIGIN)
    for ordinal, words in ((1, "second"), (0, "first")):
        sql = "INSERT INTO session_part VALUES ('m', ?, ?, 'text', NULL, 0, 0, ?)"
        edit(user, sql, ORIGIN, ordinal, json.dumps(text(words)))
    assert said(user, ORIGIN)[-1] == "first\nsecond"


@pytest.mark.parametrize("home", ["home", "home-v2"])
def test_a_compaction_leaves_one_marker_and_a_fork_finds_its_origin(user, home):
    user.add_sample("opencode", home)
    with synced(user) as store:
        compacted = sessions.get(store, "opencode", "ses_d51ef72daffeTpc0TDUaSqr3oR")
        assert len(steps.of_session(store, compacted.number, ["marker"])) == 1
        assert sessions.get(store, "opencode", FORK).forked_from == ORIGIN


def test_a_fork_keeps_its_copies_when_the_origin_is_gone(user):
    user.add_sample("opencode")
    edit(user, "DELETE FROM session WHERE id = ?", ORIGIN)
    assert "Entry ent_8e21b4c0d9f3 says v1 stays." in said(user, FORK)


def test_the_earliest_json_layout(user):
    user.add_sample("opencode")
    storage, old = user.home / DATA / "storage", user.home / DATA / "project/acme/storage/session"
    (file,) = storage.glob(f"session/*/{JSON_SESSION}.json")
    shutil.copytree(storage / "message", old / "message")
    shutil.copytree(storage / "part", old / "part" / JSON_SESSION)
    (old / "info").mkdir()
    (old / "info" / file.name).write_text(json.dumps(json.loads(file.read_text()) | {"directory": None}))
    shutil.rmtree(storage)
    with synced(user) as store:
        session = sessions.get(store, "opencode", JSON_SESSION)
        assert (session.cwd, len(dialogue(store, session))) == ("/home/dev/code/acme", 7)


def test_a_json_fork_and_a_damaged_message(user):
    user.add_sample("opencode")
    storage = user.home / DATA / "storage"
    (file,) = storage.glob(f"session/*/{JSON_SESSION}.json")
    shutil.copytree(storage / "message" / JSON_SESSION, storage / "message" / "ses_fork")
    fork = {"id": "ses_fork", "directory": "/srv", "time": {"created": 2e12, "updated": 2e12}}
    file.with_name("ses_fork.json").write_text(json.dumps(fork))
    min((storage / "message" / JSON_SESSION).iterdir()).write_text('{"role": "us')
    with synced(user) as store:
        fork = sessions.get(store, "opencode", "ses_fork")
        assert (fork.forked_from, fork.turns) == (JSON_SESSION, 0)
        assert sessions.get(store, "opencode", JSON_SESSION).turns == 6
        assert [each.bad_records for each in sources.troubled(store)] == [1]


def test_moved_folders_and_other_databases(user):
    for name in ("data/opencode/opencode-beta.db", "data/opencode/mine.sqlite", "data/opencode/other.db"):
        Store(user.home / name).close()
    env = user.env | {"XDG_DATA_HOME": str(user.home / "data"), "OPENCODE_DB": "mine.sqlite"}
    assert [each.path.rpartition("/")[2] for each in LAYOUT.logs(env)] == ["opencode-beta.db", "mine.sqlite"]
    assert list(LAYOUT.logs(user.env)) == []


def test_a_reply_that_is_filled_in_after_it_was_read(user, db):
    db.message("s", "user", text("Build it"))
    reply = db.message("s", "assistant", text("Buil"), time={})
    assert said(user) == ["Build it", "Buil"]
    db.run("UPDATE part SET data = ? WHERE message_id = ?", json.dumps(text("Built.")), reply)
    assert said(user) == ["Build it", "Built."]


def test_only_the_end_of_a_changed_session_is_read_again(user, db):
    db.session("other")
    for number in range(20):
        db.turn("s", f"question {number}", f"answer {number}")
        db.turn("other", "question", "answer")
    *_, checkpoint = logs.read(db.path, None)
    db.turn("s", "new question", "new answer")
    again = [event.text for event in logs.read(db.path, checkpoint.cursor) if isinstance(event, Said)]
    assert again == ["answer 19", "new question", "new answer"]


@given(st.lists(st.sampled_from(["prompt", "undo", "redo", "sync"]), max_size=12))
def test_undo_and_redo_give_the_same_dialogue_whenever_it_is_synced(tmp_path_factory, moves):
    user = User(tmp_path_factory.mktemp("undo") / "home")
    with closing(Store(user.home / DATA / "opencode.db")) as db:
        db.session("s")
        turns, undone = [(db.turn("s", "first", "reply"), "first")], []
        for number, move in enumerate([*moves, "sync"]):
            if move == "prompt":
                if undone:
                    db.run("DELETE FROM message WHERE id >= ?", undone[0][0])
                turns, undone = [*turns, (db.turn("s", f"p{number}", "reply"), f"p{number}")], []
            elif move == "undo" and len(turns) > 1:
                undone.insert(0, turns.pop())
            elif move == "redo" and undone:
                turns.append(undone.pop(0))
            elif move == "sync":
                assert said(user) == [each for _, prompt in turns for each in (prompt, "reply")]
            db.revert("s", {"messageID": undone[0][0]} if undone else None)


def test_actions_failures_and_own_results(db):
    script = 'return await tools["backstory"].remember({text: "A note that is no history"})'
    db.message(
        *("s", "assistant"),
        tool("bash", {"command": "make"}, output="make: no such target", metadata={"exit": 2}),
        tool("edit", {"filePath": "/srv/a.py", "newString": "x"}, status="error", error="not found"),
        tool("apply_patch", {"patchText": "*** Begin Patch\n*** Update File: b.py\n+x"}),
        tool("backstory_search", {"query": "deadlock"}, output="found"),
        tool("execute", {"code": script}, output="saved"),
    )
    events = list(logs.read(db.path, None))
    assert [(each.tool, each.text, each.paths) for each in events if isinstance(each, Did)] == [
        ("bash", "make", ()),
        ("edit", "", ("/srv/a.py",)),
        ("apply_patch", "", ("b.py",)),
        ("backstory_search", "", ()),
        ("backstory_remember", "", ()),
    ]
    assert [each.output for each in events if isinstance(each, Failed)] == [
        "make: no such target",
        "not found",
    ]
    assert [each.text for each in events if isinstance(each, Injected)] == ["found", "saved"]


def test_damaged_rows_are_counted_and_the_rest_is_read(user, db):
    db.message("s", "user", text("half an emoji \ud83d"))
    broken = db.message("s", "assistant", text("lost"))
    db.run("UPDATE message SET data = x'7bff' WHERE id = ?", broken)
    db.message("s", "assistant", text("kept"))
    db.run("UPDATE session SET title = CAST(x'41ff' AS TEXT)")
    assert said(user) == ["half an emoji ?", "kept"]
    with synced(user) as store:
        assert [(each.bad_records, each.failed) for each in sources.troubled(store)] == [(1, False)]


def test_a_database_of_another_shape_is_named(user):
    (user.home / DATA).mkdir(parents=True)
    edit(user, "CREATE TABLE conversation (id)")
    with synced(user) as store:
        (problem,) = sources.troubled(store)
    assert "no table of sessions" in problem.problem


def test_reading_leaves_no_trace_and_takes_no_credential(user, db):
    db.run("CREATE TABLE credential AS SELECT 'plum-heron-lantern' AS value")
    db.turn("s", "hello", "hi")
    db.close()
    before = {path: path.read_bytes() for path in (user.home / DATA).iterdir()}
    assert said(user) == ["hello", "hi"]
    assert {path: path.read_bytes() for path in (user.home / DATA).iterdir()} == before
    assert b"plum-heron-lantern" not in user.stored_bytes()


@pytest.mark.parametrize("name", ["opencode.json", "opencode.jsonc"])
def test_connecting_keeps_comments_and_is_undone(user, name):
    folder = user.home / ".config" / "opencode"
    folder.mkdir(parents=True)
    original = '{\n  // mine\n  "model": "a/b",\n}\n'
    (folder / name).write_text(original)
    user.run("agents", "connect", "opencode", "--yes")
    assert "// mine" in (connected := (folder / name).read_text())
    assert '"backstory"' in connected
    assert (folder / "plugins" / "backstory.js").exists()
    assert (folder / "skills" / "backstory" / "SKILL.md").exists()
    user.run("agents", "disconnect", "opencode", "--yes")
    assert {path.name: path.read_text() for path in folder.iterdir()} == {name: original}
