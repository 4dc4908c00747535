"""After an upgrade, what older code derived is redone, and logs are read again."""

import itertools
import shutil

import pytest
from support import rich_store
from support.claude_log import ClaudeLog
from support.user import REPOSITORY, wait_until

from backstory.app import upgrade
from backstory.store import versions
from backstory.store.archive import sources
from backstory.store.database import open_store
from backstory.store.upkeep import redoing

KEY = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
DERIVED = {
    "prompt_terms": "SELECT * FROM prompt_terms",
    "words": "SELECT * FROM step_word_uses",
    "sessions": "SELECT id, opening, turns, steps, chars FROM sessions",
    "entries": "SELECT id, text, cues, pinned, active, words FROM entries LEFT JOIN entry_words USING (number)",
    "topics": "SELECT * FROM topics",
}


def derived(store):
    return {name: sorted(store.rows(sql), key=repr) for name, sql in DERIVED.items()}


def texts(user, session):
    return [turn["text"] for turn in user.json("show", session)["turns"]]


def with_a_turn_missed(user, session):
    """A log of which the store lacks the second prompt, as if an older reader had passed over it."""
    log = ClaudeLog(user, session).talk("Fix the build", "Done.", "Not like that", "Sorry.")
    whole = log.path.read_bytes()
    log.path.write_bytes(b"".join(line for line in whole.splitlines(True) if b"Not like" not in line))
    user.run("sync")
    log.path.write_bytes(whole)
    with open_store(str(user.data)) as store:
        sources.outdate_logs(store)
    return log


def test_every_part_is_redone_though_each_step_is_killed(user, rich, monkeypatch):
    monkeypatch.setattr(redoing, "_STEP_SECONDS", 0)
    monkeypatch.setattr(redoing, "_PAGING", {name: (*row[:2], 2) for name, row in redoing._PAGING.items()})
    with open_store(str(user.data), durable=False) as store:
        right = derived(store)
        store.run(
            """UPDATE prompt_terms SET prompts = 99; DELETE FROM step_words; UPDATE sessions SET turns = 7;
               UPDATE entries SET pinned = 0; DELETE FROM topics"""
        )
        redoing.make_due(store, list(versions.DERIVED))
    seen = []
    for _ in itertools.count():
        with open_store(str(user.data), durable=False) as store:
            if not (step := next(upgrade.steps(store, user.env), None)):
                assert derived(store) == right
                break
            seen.append(step[0])
    assert list(dict.fromkeys(part.name for part in seen)) == list(versions.DERIVED)
    assert any(0 < part.done < part.total for part in seen)
    user.run("sync")
    rich_store.assert_whole(user, rich)


def test_turns_stored_while_prompts_are_counted_again_count_once(user, store, monkeypatch):
    monkeypatch.setattr(redoing, "_STEP_SECONDS", 0)
    logs = [ClaudeLog(user, f"s{number}").talk("Fix the kiosk", "Done.") for number in range(5)]
    user.run("sync")
    redoing.make_due(store, ["prompt counts"])
    redoing.step(store, "prompt counts")
    for log in logs:
        log.ask("The kiosk again")
    user.run("sync")
    assert store.value("SELECT prompts FROM prompt_terms WHERE term = 'kiosk'") == 10


def test_a_secret_that_older_patterns_missed_is_erased(user, store):
    ClaudeLog(user, "s").talk("Use the key", "Done.")
    user.run("sync")
    store.run("UPDATE steps SET text = ? WHERE role = 'user'", (f"Use {KEY}",))
    redoing.make_due(store, ["redaction"])
    store.connection.close()
    assert user.json("status")["upgrade"] == [{"name": "redaction", "done": 0, "total": 0}]
    user.run("sync")
    assert texts(user, "s")[0] == "Use " + "█" * len(KEY)
    assert KEY.encode() not in user.stored_bytes()


def test_status_shows_it_and_a_hook_has_it_finished_in_the_background(user):
    with_a_turn_missed(user, "kept")
    gone = ClaudeLog(user, "gone").talk("An old question", "An old answer")
    with open_store(str(user.data)) as store:
        user.run("sync")
        gone.path.unlink()
        sources.outdate_logs(store)
        redoing.make_due(store, ["summaries"])
    assert "redoing logs (0 of 2), then summaries" in user.run("status").stdout
    user.hook("Stop", user.home)
    user.settle()
    assert user.json("status")["upgrade"] == []
    assert texts(user, "gone") == ["An old question", "An old answer"]


@pytest.mark.parametrize("moved", [False, True])
def test_a_missed_turn_takes_its_place_and_ids_stay(user, moved):
    log = with_a_turn_missed(user, "s")
    with open_store(str(user.data)) as store:
        before = dict(store.rows("SELECT id, text FROM steps"))
    if moved:
        shutil.move(log.path.parent, log.path.parent.with_name("elsewhere"))
    user.run("sync")
    turns = user.json("show", "s")["turns"]
    assert [turn["text"] for turn in turns] == ["Fix the build", "Done.", "Not like that", "Sorry."]
    assert before.items() <= {turn["id"]: turn["text"] for turn in turns}.items()


def test_reread_reads_unchanged_logs_and_doubles_nothing(user):
    for agent in ("claude-code", "codex"):
        user.add_sample(agent)
    logs = user.json("sync")["logs"]
    with open_store(str(user.data)) as store:
        before = store.rows("SELECT * FROM steps"), derived(store)
        assert user.json("sync")["logs"] == 0
        assert user.json("sync", "--reread")["logs"] == logs
        assert set(store.rows("SELECT * FROM steps")) ^ set(before[0]) == set()
        assert derived(store) == before[1]


def test_a_hook_leaves_the_migration_to_the_background(user, thaw):
    expected = thaw(REPOSITORY / "tests" / "stores" / "format-1")
    wait_until(lambda: "Never push to main" in user.hook("SessionStart", user.home, source="startup"))
    user.settle()
    assert (user.data / "backups" / "before-upgrade-from-1" / "backstory.db").exists()
    assert user.json("status")["upgrade"] == []
    assert user.json(*expected[0][0])["entries"][0]["id"] == expected[0][1]["entries"][0]["id"]
