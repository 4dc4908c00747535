"""What a sync does besides reading logs."""

from datetime import timedelta

from support.claude_log import START, ClaudeLog

from backstory.app import refresh
from backstory.archive.ingest import logs
from backstory.store.database import open_store


def write_sessions(user, count):
    for day in range(count):
        log = ClaudeLog(user, f"s{day}", start=START + timedelta(days=day))
        log.talk(f"Never use glaze{day} in this repo.", "Understood")


def test_older_profiles_are_left_to_the_background(user, monkeypatch):
    monkeypatch.setattr(refresh, "_PROFILED_TURNS", 4)
    monkeypatch.setattr(refresh, "_SECOND_LOOK_SECONDS", 0)
    write_sessions(user, 4)
    profiled = "SELECT id FROM sessions JOIN profiles ON session = number ORDER BY id"
    with open_store(str(user.data), durable=False) as store:
        for _ in range(2):
            refresh.refresh(store, user.env)
            assert store.column(profiled) == ["s2", "s3"]
        (user.data / "sync.wanted").touch()
        refresh.serve_requests(str(user.data), user.env)
        assert store.column(profiled) == ["s0", "s1", "s2", "s3"]


def test_suggestions_noticed_during_a_long_sync_are_the_same(user, tmp_path, monkeypatch):
    write_sessions(user, 6)
    sql = "SELECT id, text, step FROM suggestions ORDER BY id"
    with open_store(str(tmp_path / "at once"), durable=False) as store:
        refresh.refresh(store, user.env)
        expected = store.rows(sql)
    for module, name in ((refresh, "_NOTICE_BYTES"), (logs, "BULK_BYTES"), (logs, "_LEAST_BATCH_BYTES")):
        monkeypatch.setattr(module, name, 1)
    counts = []
    with open_store(str(user.data), durable=False) as store:
        refresh.refresh(store, user.env, lambda *_: counts.append(len(store.rows(sql))))
        assert store.rows(sql) == expected
    assert 0 < counts[-1] < len(expected) == 6
