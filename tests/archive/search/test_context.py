from hypothesis import given
from hypothesis import strategies as st
from support.claude_log import ClaudeLog
from support.expected import synced

from backstory.archive.search.context import context
from backstory.store import ids


def test_hits_come_verbatim_with_their_neighbours_in_order(user):
    log = ClaudeLog(user, "session").talk("one", "two", "The  deadlock\nagain")
    log.call("Bash", command="grep deadlock").reply("four").talk("five", "six", "seven", "A deadlock")
    result = user.json("context", "sess", "--grep", "deadlock")
    assert [(turn["text"], turn["hit"], turn["follows"]) for turn in result["turns"]] == [
        ("two", False, False),
        ("The  deadlock\nagain", True, True),
        ("four", False, True),
        ("seven", False, False),
        ("A deadlock", True, True),
    ]
    assert not result["more"]
    assert user.json("context", "sess", "--grep", "deadlock", "--turns", "1")["more"]
    assert "[…]" in user.run("context", "sess", "--grep", "deadlock").stdout


def test_without_a_query_it_gives_the_end_and_without_a_match_nothing(user):
    ClaudeLog(user, "session").talk("one", "two", "three", "four")
    turns = user.json("context", "session", "--turns", "1")["turns"]
    assert [turn["text"] for turn in turns] == ["three", "four"]
    assert "Nothing in this session matches" in user.run("context", "session", "--grep", "zzz").stderr
    assert "No session has the id" in user.fails("context", "other")


def test_the_budget_holds_and_never_cuts_the_hit_out(user):
    filler = "Some other words. " * 500
    ClaudeLog(user, "s").talk(filler, f"{filler}the needle{filler}", filler, "ok", f"{filler} needle", filler)
    with synced(user) as store:
        session = ids.session(store, "s")

        @given(st.integers(10, 40_000), st.integers(1, 3), st.integers(0, 3))
        def check(budget, turns, around):
            shown = context(store, session, "needle", turns=turns, around=around, max_chars=budget).turns
            assert sum(len(each.text) for each in shown) <= budget
            assert any(each.hit for each in shown)
            assert all("needle" in each.text for each in shown if each.hit)
            assert all(each.text.strip("…") in each.step.text for each in shown)

        check()


def test_the_worklog_lists_the_latest_actions_with_their_failures(user):
    repo = user.repository("acme")
    log = ClaudeLog(user, "s", repo).talk("Go").call("Edit", file_path=f"{repo}/a.py", new_string="x = 1")
    log.call("Bash", command="pytest").result("Exit code 1\n3 passed\nFAILED test_a", failed=True)
    log.call("Bash", command="git status").result("clean")
    actions = user.json("worklog", "s")["actions"]
    assert [(each["tool"], each["text"], each["paths"], each["failure"]) for each in actions] == [
        ("Edit", "", [f"{repo}/a.py"], None),
        ("Bash", "pytest", [], "FAILED test_a"),
        ("Bash", "git status", [], None),
    ]
    latest = user.json("worklog", "--limit", "2", cwd=repo)
    assert (latest["actions"], latest["more"]) == (actions[1:], True)
    assert "failed: FAILED test_a" in user.run("worklog", "--failed", "--global").stdout
    assert user.json("worklog")["actions"] == []
