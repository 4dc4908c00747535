import pytest
from support.claude_log import ClaudeLog
from support.expected import assert_matches_expected, dialogue, synced
from support.readers import write_lines

from backstory.store.archive import sessions


def test_the_sample_reads_as_expected(user):
    user.add_sample("claude-code")
    assert_matches_expected(user, "claude-code")


def test_a_fork_that_was_read_first_gives_its_origins_turns_back(user):
    user.add_sample("claude-code")
    origin = next(user.home.rglob("03339b05-*.jsonl"))
    hidden = origin.rename(user.home / "hidden")
    with synced(user):
        hidden.rename(origin)
    assert_matches_expected(user, "claude-code")


def test_a_plan_is_a_reply_and_gives_a_generated_prompt_its_title(user):
    log = ClaudeLog(user, "s").ask("Implement the following plan:\n\n# Split the queue\n\nFirst, …")
    log.call("ExitPlanMode", plan="# Use two queues")
    with synced(user) as store:
        session = sessions.get(store, "claude-code", "s")
        assert (session.title, dialogue(store, session)[1]) == (
            "Split the queue",
            ("assistant", "# Use two queues"),
        )


@pytest.mark.parametrize(
    ("settings", "scopes"),
    [
        (".claude/settings.json", ["everywhere"]),
        ("kiln/.claude/settings.local.json", ["project"]),
        ("kiln/.claude/settings.json", []),
    ],
)
def test_a_moved_memory_folder_is_followed(user, settings, scopes):
    kiln = user.home / "kiln"
    write_lines(user.home / settings, {"autoMemoryDirectory": "~/notes/"})
    kiln.mkdir(exist_ok=True)
    (user.home / "notes").mkdir()
    (user.home / "notes" / "service.md").write_text("The kiln is serviced on Thursdays")
    ClaudeLog(user, "s", kiln).talk("Hello", "Hi")
    user.run("sync")
    assert [each["scope"] for each in user.json("entries", "--global")["entries"]] == scopes
