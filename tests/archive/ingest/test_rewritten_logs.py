"""Logs that have other text under the ids of stored steps."""

import pytest
from support.claude_log import ClaudeLog
from support.readers import stored


def rewritten(user, *texts, session="s"):
    ClaudeLog(user, session).path.write_bytes(b"")
    return ClaudeLog(user, session).talk(*texts)


def texts(user, session="s"):
    return {step.id: step.text for step in stored(user, "claude-code", session)}


@pytest.mark.parametrize("reread", [False, True])
def test_a_stored_turn_keeps_its_text_and_the_new_text_is_stored_once(user, reread):
    rewritten(user, "Why did it crack?", "It cooled too fast.")
    before = texts(user)
    for _ in range(2):
        rewritten(user, "Why did it crack?", "[trimmed]")
        user.run("sync", *["--reread"] * reread)
        user.run("sync", "--reread")
    after = texts(user)
    assert before.items() < after.items()
    assert [text for name, text in after.items() if name not in before] == ["[trimmed]"]


def test_a_turn_that_grows_stays_one_turn(user):
    rewritten(user, "Why?", "It cooled")
    before = texts(user)
    rewritten(user, "Why?", "It cooled too fast.")
    assert texts(user) == dict(zip(before, ["Why?", "It cooled too fast."], strict=True))


def test_turns_whose_ids_shift_are_neither_lost_nor_doubled(user):
    rewritten(user, "one", "two", "yes", "four")
    before = texts(user)
    log = rewritten(user, "yes", "four")
    assert texts(user) == before
    log.at = log.at.replace(year=2026)
    log.talk("four", "six", "seven")
    assert list(texts(user).values()) == ["one", "two", "yes", "four", "four", "six", "seven"]


def test_sub_agents_that_share_a_short_id_stay_apart_as_they_grow(user):
    logs = {}
    for parent in "st":
        ClaudeLog(user, parent).talk("Delegate", "Done")
        logs[parent] = ClaudeLog(user, parent, user.home / parent, agentId="a1b2c3d", isSidechain=True)
    for turn in "12":
        for parent, log in logs.items():
            log.ask(parent + turn, uuid=parent + turn)
        user.run("sync")
    listed = user.json("sessions", "--all", "--global")["sessions"]
    said = {each["parent"]: list(texts(user, each["id"]).values()) for each in listed if each["parent"]}
    assert said == {"s": ["s1", "s2"], "t": ["t1", "t2"]}


def test_a_sub_agent_that_was_read_first_gives_its_parents_turns_back(user):
    ClaudeLog(user, "s", agentId="aside_question-1", isSidechain=True).ask("Hello", uuid="s-1").ask(
        "By the way"
    )
    user.run("sync")
    ClaudeLog(user, "s").talk("Hello", "Hi")
    assert list(texts(user).values()) == ["Hello", "Hi"]
    assert user.json("show", "s")["forked_from"] is None
