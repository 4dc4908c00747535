import json
import shutil

import pytest
from support import rich_store
from support.claude_log import ClaudeLog
from support.hub import HubProcess
from support.user import wait_until

from backstory.store import database


def run_sql(user, sql):
    with database.open_store(str(user.data)) as store:
        return store.rows(sql)


def spoil_page(user, table, which=0):
    pages = run_sql(user, f"SELECT pageno FROM dbstat WHERE name = '{table}' AND pagetype = 'leaf'")
    with (user.data / "backstory.db").open("r+b") as file:
        file.seek((pages[which][0] - 1) * 4096)
        file.write(b"\xa5" * 4096)


def store_faults(user, *arguments):
    findings = json.loads(user.run("doctor", *arguments, "--json", check=False).stdout)["findings"]
    return " ".join(f"{each['problem']} {each['fix']}" for each in findings if each["subject"] == "store")


def test_every_table_comes_out_as_large_as_it_was(user, rich):
    # Of those left out, two also remember what is gone, and the last is work that a rebuild finishes.
    tables = run_sql(
        user,
        """SELECT name FROM pragma_table_list WHERE schema = 'main' AND type != 'shadow'
           AND name NOT IN ('sqlite_sequence', 'entry_vectors', 'noticed', 'unchecked')""",
    )
    sizes = " UNION ALL ".join(f"SELECT '{name}', count(*) FROM {name}" for (name,) in tables)
    user.run("sync")  # a redaction leaves a profile to be made again
    before = run_sql(user, sizes)
    assert store_faults(user) == store_faults(user, "--rebuild") == ""
    assert run_sql(user, sizes) == before
    assert not (user.data / "backups").exists()


def test_lost_indexes_are_found_and_derived_again(user, rich):
    run_sql(user, "DELETE FROM step_words; DELETE FROM entry_terms; DELETE FROM topics; DELETE FROM verdicts")
    assert "doctor --rebuild" in store_faults(user)
    assert store_faults(user, "--rebuild") == ""
    rich_store.assert_whole(user, rich)


@pytest.mark.parametrize("derived", ["step_words_data", "records_by_target", "entries"])
def test_damage_to_what_is_derived_costs_nothing(user, rich, derived):
    spoil_page(user, derived)
    assert "corrupt" in store_faults(user)
    assert "with all its entries" in user.run("doctor", "--rebuild").stderr
    assert all(user.json(*question) == answer for question, answer in rich[:3])
    assert b"\xa5" * 4096 in next(user.data.glob("backups/before-rebuild-*/backstory.db")).read_bytes()


def test_a_damaged_page_costs_only_its_own_turns_and_the_logs_bring_those_back(user):
    for number in range(10):
        ClaudeLog(user, f"s{number}").talk(*(f"Turn {turn} " + "word " * 100 for turn in range(30)))
    user.run("sync")
    spoil_page(user, "steps", which=20)
    assert "Some rows were lost, of: steps" in user.run("doctor", "--rebuild", check=False).stderr
    assert 292 <= run_sql(user, "SELECT count(*) FROM steps")[0][0] < 300
    user.run("sync")
    assert run_sql(user, "SELECT count(*) FROM steps") == [(300,)]
    assert store_faults(user) == ""


def test_a_hub_is_sent_nothing_again_and_gives_back_what_was_lost(tmp_path):
    hub = HubProcess(tmp_path / "hub").start()
    try:
        laptop = hub.device(tmp_path / "laptop")
        entry = laptop.remember("Deploy on Tuesdays")
        laptop.run("sync")
        laptop.run("doctor", "--rebuild")
        assert laptop.json("sync")["hub"]["sent"] == 0
        spoil_page(laptop, "records")
        assert "lost, of: records" in laptop.run("doctor", "--rebuild").stderr
        laptop.run("sync")
        assert laptop.json("show", entry)["text"] == "Deploy on Tuesdays"
    finally:
        hub.kill()


def test_it_stops_the_worker_which_starts_again_afterwards(user):
    user.env |= {"BACKSTORY_WORKER": "on", "HF_HUB_OFFLINE": "1"}
    user.remember("Deploy on Tuesdays")
    user.hook("SessionStart", user.home)
    try:
        first = wait_until(lambda: user.json("worker", "status", check=False)["pid"])
        assert "Rebuilt" in user.run("doctor", "--rebuild", check=False).stderr
        assert "Tuesdays" in user.hook("SessionStart", user.home, session="next")
        assert wait_until(lambda: user.json("worker", "status", check=False)["pid"]) != first
    finally:
        user.run("worker", "stop")


def test_a_session_outlives_its_log_through_sync_and_rebuild(user):
    ClaudeLog(user, "s1").talk("Why is the cache cold?", "The key has a typo.")
    user.run("sync")
    before = user.json("show", "s1")
    shutil.rmtree(user.home / ".claude")
    for command in (["sync"], ["doctor", "--rebuild"], ["sync"]):
        user.run(*command)
    assert user.json("show", "s1") == before
    assert user.json("search", "typo")["sessions"][0]["id"] == "s1"
