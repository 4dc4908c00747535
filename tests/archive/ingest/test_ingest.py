import itertools
import os
import re
import shutil
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.claude_log import ClaudeLog
from support.expected import dialogue, synced
from support.user import PUBLIC, SAMPLES, User

from backstory.agents.kit import jsonl
from backstory.app.search import search
from backstory.app.sync.reading import sync
from backstory.archive.search.finding import SearchRequest
from backstory.store.archive import sessions, sources, steps, summaries
from backstory.store.database import open_store
from backstory.text.fence import fence


def said(user, session="s"):
    with synced(user) as store:
        return [text for _, text in dialogue(store, sessions.get(store, "claude-code", session))]


def problems(user):
    with synced(user) as store:
        return [(each.bad_records, each.problem) for each in sources.troubled(store)]


def contents(user):
    """All that was stored, apart from local handles and clocks."""
    with synced(user) as store:
        assert not sources.troubled(store)
        found = {}
        for each in sessions.listed(store, None, every_kind=True, limit=-1):
            held = steps.select(store, "WHERE number BETWEEN ? AND ?", steps.span(each.number))
            # A log that gives no times gets those of its file.
            found[each.id] = (
                each._replace(number=0, project="", device="", started_at=0, last_at=0),
                [step._replace(session=0, position=0, at=0) for step in held],
            )
        return found, store.rows("SELECT term, count(*) FROM step_word_uses GROUP BY term")


def test_a_half_written_line_waits_for_its_rest(user):
    log = ClaudeLog(user, "s").talk("one")
    line = log.line("user", "two")
    log.write(line[:40])
    assert (said(user), problems(user)) == (["one"], [])
    log.write(line[40:-1])
    assert said(user) == ["one", "two"]
    log.write(b"\n").reply("three")
    assert (said(user), problems(user)) == (["one", "two", "three"], [])


def test_odd_lines_are_read_and_bad_ones_counted(user):
    log = ClaudeLog(user, "s")
    log.write(b"\xef\xbb\xbf" + log.line("user", "bom").replace(b"\n", b"\r\n") + b"\n")
    log.write(log.line("user", "first")[:-1] + log.line("user", "second"))
    log.write(b"not json\n[1]\n" + b"[" * 100_000 + b"\n")
    log.write(b"\0\0\0" + log.line("user", "nul\0 and half \ud83d an emoji"))
    log.write(log.line("user", "latin X").replace(b"X", b"\xe9"))
    log.write(log.line("user", "last \udc00")[:-1])
    assert said(user) == ["bom", "first", "second", "nul and half ? an emoji", "latin �", "last ?"]
    assert [count for count, _ in problems(user)] == [3]


def test_an_overlong_line_is_skipped_and_reported(user, monkeypatch):
    monkeypatch.setattr(jsonl, "MAX_LINE_BYTES", 1 << 20)
    ClaudeLog(user, "s").talk("one", "x" * (3 << 20), "three")
    assert (said(user), problems(user)) == (["one", "three"], [(1, "a line is longer than 1 MiB")])


def test_an_append_reads_only_what_is_new(user):
    log = ClaudeLog(user, "s").talk("padding " * 1000, "middle", "padding " * 1000)
    said(user)
    log.path.write_bytes(log.path.read_bytes().replace(b"middle", b"unseen"))
    log.reply("new")
    assert said(user)[1::2] == ["middle", "new"]


def test_a_truncated_or_rewritten_log_loses_nothing(user):
    log = ClaudeLog(user, "s").talk("one", "two", "three")
    said(user)
    log.path.write_bytes(b"")
    log.reply("four")
    assert said(user) == ["one", "two", "three", "four"]
    log.path.write_bytes(log.path.read_bytes().replace(b"four", b"FOUR"))
    assert said(user) == ["one", "two", "three", "four", "FOUR"]


def test_moved_and_duplicated_logs_make_one_session(user):
    log = ClaudeLog(user, "s").talk("one", "two")
    said(user)
    other = log.path.parent.with_name("moved")
    other.mkdir()
    shutil.copy(log.path, other / "copy.jsonl")
    log.path = log.path.rename(other / "s.jsonl")
    log.ask("in the original")
    log.path = other / "copy.jsonl"
    log.reply("in the copy")
    assert sorted(said(user)) == ["in the copy", "in the original", "one", "two"]


def test_a_session_outlives_its_log(user):
    ClaudeLog(user, "s").talk("A deadlock", "Take the locks in order")
    said(user)
    shutil.rmtree(user.home / ".claude")
    assert said(user) == ["A deadlock", "Take the locks in order"]
    assert user.json("search", "locks")["sessions"][0]["id"] == "s"


def test_a_bad_file_stops_no_other_and_is_retried_only_when_it_changes(user):
    bad = user.home / ".codex" / "archived_sessions" / "rollout-1.jsonl.zst"
    bad.parent.mkdir(parents=True)
    bad.write_bytes(b"not zstd")
    ClaudeLog(user, "s").talk("one")
    with open_store(str(user.data)) as store:
        assert [each.path for each in sync(store, user.env).problems] == [str(bad)]
        assert sync(store, user.env).logs == 0
        assert "1 log could not be read" in search(store, user.env, SearchRequest("one")).index_partial
        bad.write_bytes(next((SAMPLES / "codex").rglob("*.zst")).read_bytes())
        assert sync(store, user.env)[::3] == (1, ())
    assert said(user) == ["one"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_log_whose_name_is_not_utf8_is_read_once(user):
    log = ClaudeLog(user, "s").talk("one")
    log.path.rename(log.path.with_name(os.fsdecode(b"caf\xe9.jsonl")))
    assert said(user) == ["one"]
    with synced(user) as store:
        assert sync(store, user.env).logs == 0


def test_a_rewind_leaves_the_dialogue_and_the_index(user):
    log = ClaudeLog(user, "s").talk("one", "two")
    fork_point = log.last
    log.talk("use a quokka", "quokka it is")
    said(user)
    log.last = fork_point
    log.ask("use a walrus")
    assert said(user) == ["one", "two", "use a walrus"]
    assert user.json("search", "quokka")["sessions"] == []


def test_a_recall_that_follows_a_rewind_stands(user):
    log = ClaudeLog(user, "s").talk("one", "two")
    fork = log.last
    log.talk("tabs", "Tabs it is")
    log.last = fork
    log.ask(fence("rcl_0123456789ab", "Notes", ["- a note"]))
    with synced(user) as store:
        found = steps.of_session(store, sessions.get(store, "claude-code", "s").number, ("user", "recall"))
    assert [step.text for step in found] == ["one", "rcl_0123456789ab"]


def test_backstorys_own_words_never_come_back_as_history(user):
    block = fence("rcl_0123456789ab", "Notes:", ["- the quokka rule"])
    log = ClaudeLog(user, "s").talk(
        f"before\n{block}\nafter", block.replace("<", "&lt;").replace(">", "&gt;")
    )
    log.ask(block.removesuffix("</backstory>"))
    log.call("mcp__backstory__remember", text="the quokka rule").result(block)
    log.call("Bash", command="cd app && backstory remember 'the quokka rule' --kind fact")
    assert [text.split() for text in said(user)] == [["before", "after"]]
    assert b"quokka" not in user.stored_bytes()


def test_no_secret_reaches_the_disk(user):
    key = "ghp_" + "Zq7x" * 9
    log = ClaudeLog(user, "s", gitBranch=key)
    log.cwd = f"/work/{key}"  # but not in the log's own path, by which it is followed
    log.talk(f"Use {key}", f"The admin password is {key[4:]}")
    log.title(f"About {key}").call("Bash", command=f"{'x' * 370} curl -u me:{key}")
    log.result(f"error: {key} was refused", failed=True).call("Read", file_path=f"/keys/{key}").result(key)
    log.write(f"broken {key}\n".encode())
    with synced(user):
        assert b"zq7x" not in user.stored_bytes().lower()
    assert said(user)[0] == "Use [redacted]"


def test_the_running_summary_equals_a_fresh_one(user):
    for agent in ("claude-code", "codex"):
        user.add_sample(agent)
    with synced(user) as store, store.writing():
        running = store.rows("SELECT * FROM sessions WHERE steps")
        for number, *_ in running:
            summaries.summarise(store, number)
        assert store.rows("SELECT * FROM sessions WHERE steps") == running


@pytest.mark.parametrize("agent", ["claude-code", "codex"])
def test_reading_in_any_split_equals_reading_whole(user, tmp_path, agent):
    user.add_sample(agent)
    whole, numbers = contents(user), itertools.count()
    ended = {
        path.relative_to(user.home): re.findall(rb'"timestamp":"(.*?)"', path.read_bytes())[-1:]
        for path in user.home.rglob("*.jsonl")
    }
    logs = sorted(ended, key=lambda log: (ended[log], log))  # as they were written

    @settings(max_examples=5)
    @given(st.lists(st.floats(0, 1), min_size=1, max_size=3))
    def check(shares):
        other = User(tmp_path / f"other-{next(numbers)}")
        other.add_sample(agent)
        for log in logs:
            (other.home / log).write_bytes(b"")
        with synced(other) as store:
            for log in logs:
                data = (user.home / log).read_bytes()
                for share in [*sorted(shares), 1]:
                    (other.home / log).write_bytes(data[: round(len(data) * share)])
                    sync(store, other.env)
        assert contents(other) == whole

    check()


@pytest.mark.parametrize("python", [sys.executable, "/bin/false", "/no/such/python"])
def test_helper_processes_change_nothing_even_when_they_fail(user, tmp_path, monkeypatch, python):
    other = User(tmp_path / "other")
    for each, agent in itertools.product((user, other), ("claude-code", "codex")):
        each.add_sample(agent)
    alone = contents(user)
    monkeypatch.setattr("backstory.archive.ingest.logs.BULK_BYTES", 1)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    if python == sys.executable:
        monkeypatch.setattr(
            "backstory.archive.ingest.helpers.parcels", None
        )  # so that they must do the reading
    monkeypatch.setattr(sys, "executable", python)
    assert contents(other) == alone


@pytest.mark.skipif(not PUBLIC.exists(), reason="the public logs are not here")
def test_real_logs_read_without_a_problem_or_machine_text(user):
    with synced(user, {"HOME": str(PUBLIC / "logs" / "irrlicht" / "home")}) as store:
        assert sources.troubled(store) == []
        counts = sessions.count_by_agent(store)
        prompts = store.column("SELECT text FROM steps WHERE role = 'user'")
    assert counts["claude-code"] > 80
    assert counts["codex"] > 45
    assert not [each for each in prompts if each.startswith(("<", "[Request", "# AGENTS.md", "Caveat:"))]
