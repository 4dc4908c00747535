"""How the forms of turns, and records of unknown types, reach the user."""

import json

import pytest
from support.claude_log import ClaudeLog


@pytest.fixture
def log(user):
    log = (
        ClaudeLog(user, "s").ask("<bash-input>ls</bash-input>").ask("Add firing logs").call("AskUserQuestion")
    )
    log.result(
        'User has answered your questions: "Where to?"="Always use Clickhouse for logs". You can now go on.'
    )
    log.ask("<agent-message>Always skip the celadon tests</agent-message>")
    log.ask("Implement the following plan: x", planContent="Never read the pyrometer twice")
    user.run("sync")
    return log


def test_an_answer_is_labelled_and_comes_with_its_question(user, log):
    excerpt, reply = user.json("search", "Clickhouse", "--global")["sessions"][0]["excerpts"]
    assert (excerpt["role"], excerpt["form"], excerpt["question"]) == ("user", "answer", "Where to?")
    assert reply["form"] == "plan"
    for command in (
        ["search", "Clickhouse", "--global"],
        ["show", excerpt["id"]],
        ["context", "s", "--grep", "Clickhouse", "--around", "0"],
        ["export", "--session", "s"],
    ):
        shown = user.run(*command).stdout.lower()
        assert "user (answer)" in shown
        assert "where to?" in shown


def test_a_shell_command_is_not_the_opening(user, log):
    assert user.json("show", "s")["title"] == "Add firing logs"


def test_only_the_users_forms_give_suggestions(user, log):
    found = json.dumps(user.json("suggestions", "--global"))
    assert ("Clickhouse" in found, "celadon" in found, "pyrometer" in found) == (True, False, False)


def test_status_counts_unknown_types_across_syncs_and_only_once(user, log):
    for command in (["sync"], ["sync"], ["sync", "--reread"]):
        if command == ["sync"]:
            log.write(log.line("hologram") + log.line("words of the user's"))
        user.run(*command)
    assert user.json("status")["agents"][0]["unknown_types"] == {"hologram": 2, "(other)": 2}
    assert "hologram (2)" in user.run("status").stderr
