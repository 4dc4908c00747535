"""Sessions that Codex imported from Claude Code."""

import pytest
from support.claude_log import ClaudeLog
from support.expected import synced
from support.readers import write_lines

from backstory.app import upgrade
from backstory.app.refresh import refresh
from backstory.store.erasure import purges

ASKED, ANSWERED = "Why is the saggar report blank?", "Its date filter is reversed."


@pytest.fixture
def origin(user):
    return ClaudeLog(user, "origin").talk(ASKED, ANSWERED)


def import_into(user, origin, *threads):
    for thread in threads:
        events = [
            {"type": "task_started", "turn_id": "external-import-turn-1"},
            {"type": "user_message", "message": ASKED},
            {"type": "agent_message", "message": ANSWERED},
            {"type": "agent_message", "message": "<EXTERNAL SESSION IMPORTED>"},
            {"type": "task_started", "turn_id": "019"},
            {"type": "user_message", "message": f"Now add {thread}"},
        ]
        write_lines(
            user.home / f".codex/sessions/2026/03/04/rollout-{thread}.jsonl",
            {"type": "session_meta", "payload": {"id": thread, "cwd": str(user.home), "source": "cli"}},
            *({"type": "event_msg", "payload": each} for each in events),
        )
    records = [{"source_path": str(origin.path), "imported_thread_id": each} for each in threads]
    write_lines(user.home / ".codex/external_agent_session_imports.json", {"records": records})


def holders(store, text):
    sql = "SELECT s.id, role FROM steps JOIN sessions s ON s.number = session WHERE text = ? ORDER BY s.id"
    return store.rows(sql, (text,))


@pytest.mark.parametrize(
    ("fate", "holder"),
    [("there", "origin"), ("lost", "t2"), ("read", "origin"), ("purged", None), ("excluded", None)],
)
def test_the_turns_are_kept_once_unless_they_were_kept_out(user, origin, fate, holder):
    if fate in ("read", "purged"):
        with synced(user) as store:
            if fate == "purged":
                purges.purge(store, "claude-code/origin")
    if fate != "there":
        origin.path.unlink()
    import_into(user, origin, "t1", "t2")
    env = {"BACKSTORY_EXCLUDE_AGENTS": "claude-code"} if fate == "excluded" else {}
    with synced(user, env) as store:
        for _ in range(2):
            assert holders(store, ASKED) == ([(holder, "user")] if holder else [])
            assert holders(store, ANSWERED) == ([(holder, "assistant")] if holder else [])
            assert holders(store, "Now add t1") == [("t1", "user")]
            assert not holders(store, "<EXTERNAL SESSION IMPORTED>")
            upgrade.reread(store)
            refresh(store, user.env | env)


@pytest.mark.parametrize("purged", ["session before the upgrade", "session", "turn"])
def test_a_purge_reaches_the_copies_that_the_first_release_stored(user, origin, first_release, purged):
    import_into(user, origin, "t1")
    user.program = first_release
    user.run("sync")
    if "before" in purged:
        user.run("purge", "origin", "--yes")
    with synced(user) as store:
        assert ("t1", "user") in holders(store, ASKED)
        refresh(store, user.env)
        if "before" not in purged:
            assert holders(store, ASKED) == [("origin", "user"), ("t1", "marker")]
            turn = store.value("SELECT id FROM steps WHERE text = ? AND role = 'user'", (ASKED,))
            purges.purge(store, turn if purged == "turn" else "claude-code/origin")
            purges.wipe(store)
        assert len(holders(store, ANSWERED)) == (2 if purged == "turn" else 0)
        assert holders(store, "Now add t1") == [("t1", "user")]
    assert b"saggar" not in b"".join(each.read_bytes() for each in user.data.glob("backstory.db*"))
