"""Sessions that change directory."""

import json

import pytest
from support import opencode_store
from support.claude_log import ClaudeLog

from backstory.agents.kit.events import Moved, Restated, Rewound, Said, SessionInfo
from backstory.app.search import resume_command, search
from backstory.app.sync import reading
from backstory.archive.ingest import pending
from backstory.archive.ingest.batch import Batch
from backstory.archive.search.finding import SearchRequest
from backstory.store import projects
from backstory.store.archive import sessions, sources, steps
from backstory.store.erasure import purges


@pytest.fixture
def folders(user):
    return user.repository("kiln"), user.repository("shop")


@pytest.fixture
def laptop(hub):
    return hub.replica("laptop")


def said_in(store, folder):
    """The turns of each session of a folder's project."""
    listed = sessions.listed(store, projects.of_directory(store, str(folder), record=False).id, limit=9)
    return [[step.text for step in steps.of_session(store, each.number)] for each in listed]


def wander(user, folders, between=lambda: None):
    """A session that goes to the second folder and comes back."""
    log = ClaudeLog(user, "s1", folders[0])
    for folder, text in zip((0, 1, 1, 1, 0), "abcde", strict=True):
        log.cwd = str(folders[folder])
        (log.reply if text == "c" else log.ask)(text)
        between()
    return log


@pytest.mark.parametrize("live", [False, True])
def test_each_project_holds_what_was_said_in_it(user, laptop, folders, live):
    store = laptop.store
    wander(user, folders, lambda: live and reading.sync(store, user.env))
    for _ in range(2):
        reading.sync(store, user.env)
        assert [said_in(store, each) for each in folders] == [[["a", "e"]], [["b", "c", "d"]]]
        read_again(store)
    (part,) = sessions.listed(store, laptop.project(str(folders[1])), limit=9)
    assert "shop" in resume_command(part)
    assert resume_command(part).endswith("--resume s1")


def read_again(store):
    sources.outdate_logs(store)
    sources.make_due(store, store.column("SELECT path FROM sources"))


def test_a_session_that_was_stored_whole_is_parted_on_every_device(user, hub, laptop, folders, monkeypatch):
    desktop = hub.replica("desktop")
    wander(user, folders)
    with monkeypatch.context() as earlier:
        earlier.setattr(pending.Collector, "_move", lambda *_: None)
        reading.sync(laptop.store, user.env)
    hub.settle()
    read_again(laptop.store)
    reading.sync(laptop.store, user.env)
    hub.settle()
    for each in (laptop, desktop):
        assert [said_in(each.store, folder) for folder in folders] == [[["a", "e"]], [["b", "c", "d"]]]


def test_subfolders_worktrees_and_lost_folders_are_no_move(user, laptop, folders):
    user.git(folders[0], "worktree", "add", user.home / "topic")
    log = ClaudeLog(user, "s1", folders[0]).ask("first")
    for folder in (folders[0] / "src", user.home / "topic", user.home / "gone", folders[0].parent):
        log.ask(folder.name, cwd=str(folder))
    reading.sync(laptop.store, user.env)
    assert said_in(laptop.store, folders[0]) == [["first", "src", "topic", "gone", "code"]]


def test_nothing_is_read_after_a_move_into_an_excluded_folder(user, laptop, folders):
    wander(user, folders)
    reading.sync(laptop.store, user.env | {"BACKSTORY_EXCLUDE_DIRECTORIES": str(folders[1])})
    assert [said_in(laptop.store, each) for each in folders] == [[["a"]], []]
    assert b"code/shop" not in b"".join(map(str.encode, laptop.store.column("SELECT path FROM checkouts")))


@pytest.mark.parametrize(("purged", "left"), [(0, ["b", "c", "d"]), (1, ["a", "e"]), (None, [])])
def test_a_purge_takes_a_projects_part_or_the_whole_session(user, laptop, folders, purged, left):
    wander(user, folders)
    reading.sync(laptop.store, user.env)
    purges.purge(laptop.store, "claude-code/s1" if purged is None else laptop.project(str(folders[purged])))
    read_again(laptop.store)
    reading.sync(laptop.store, user.env)
    assert laptop.store.column("SELECT text FROM steps ORDER BY number") == left
    assert laptop.store.value("SELECT count(*) FROM checkouts") == (2 if purged is None else 1)


def store_events(store, *events):
    batch = Batch(store)
    for event in events:
        batch.add("copilot", event, 1)
    batch.commit()


@pytest.mark.parametrize(
    ("taking", "left"),
    [
        (Restated("s1", frozenset("ad")), ["a", "d"]),
        (Rewound("s1", "b", "f"), ["a", ""]),
        (Rewound("s1", "d", "e"), ["ab", "cf"]),
        (Rewound("s1", "e", "f"), ["ab", "cd"]),
    ],
)
def test_what_is_taken_back_goes_from_every_part_on_every_device(hub, laptop, folders, taking, left):
    desktop, events = hub.replica("desktop"), [SessionInfo("s1", cwd=str(folders[0]))]
    for at, (folder, text) in enumerate(zip((0, 0, 1, 1, 0, 1), "abcdef", strict=True), 1):
        events += [Moved("s1", str(folders[folder])), Said("s1", text, "user", text, at)]
    store_events(laptop.store, *events)
    hub.settle()
    store_events(laptop.store, taking)
    hub.settle()
    for each in (laptop, desktop):
        assert ["".join(map("".join, said_in(each.store, folder))) for folder in folders] == left


def test_a_session_that_moved_does_not_find_its_own_question(user, laptop, folders):
    ClaudeLog(user, "s1", folders[0]).talk("Hello", "Hi").ask("Where is the saggar?", cwd=str(folders[1]))
    found = [
        search(laptop.store, user.env, SearchRequest("saggar", asker=each)).found for each in ("s1", "s2")
    ]
    assert [len(each.sessions) for each in found] == [0, 1]


def test_a_hook_follows_the_move(user, folders):
    for folder in folders:
        user.remember(f"The {folder.name} opens at nine", cwd=folder)
    brief = user.hook(
        "SessionStart", folders[1], source="compact", env={"CLAUDE_PROJECT_DIR": str(folders[0])}
    )
    assert "shop opens" in brief
    assert "kiln" not in brief
    user.settle()


def test_a_codex_session_that_is_resumed_elsewhere_moves(user, laptop, folders):
    records = [("session_meta", {"id": "s1", "cwd": str(folders[0]), "source": "cli"})]
    for folder in folders:
        records += [
            ("turn_context", {"cwd": str(folder)}),
            ("event_msg", {"type": "user_message", "message": folder.name}),
        ]
    (day := user.home / ".codex/sessions/2026/01/01").mkdir(parents=True)
    lines = [json.dumps({"type": kind, "payload": payload}) + "\n" for kind, payload in records]
    (day / "rollout-2026-01-01T00-00-00-s1.jsonl").write_text("".join(lines))
    reading.sync(laptop.store, user.env)
    assert [said_in(laptop.store, each) for each in folders] == [[["kiln"]], [["shop"]]]


def test_an_opencode_prompt_goes_where_its_reply_was_written(user, laptop, folders):
    database = opencode_store.Store(user.home / ".local/share/opencode/opencode.db")
    database.session("s1", cwd=str(folders[0]))
    for folder in folders:
        database.message("s1", "user", opencode_store.text(folder.name))
        database.message("s1", "assistant", opencode_store.text("ok"), path={"cwd": str(folder)})
        reading.sync(laptop.store, user.env)
    database.close()
    assert [said_in(laptop.store, each) for each in folders] == [[["kiln", "ok"]], [["shop", "ok"]]]
