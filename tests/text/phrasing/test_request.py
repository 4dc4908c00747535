"""The user's own words in a prompt, and how they are fitted on a line."""

import pytest

from backstory.text.phrasing import gist, goal, request

TASK = "Make the pyrometer poller retry after a Modbus timeout"


@pytest.mark.parametrize(
    "before",
    [
        "",
        "You are a seasoned Rust engineer. You know embedded systems well.\n\n## Task\n\n",
        "# Role\nAct as a careful maintainer. ",
        "[Image #1] ",
        "kiln poll --port 502 --unit $UNIT\ntimed out\n\n",
        "TimeoutError: no answer from unit 3\n  at poll.py:7\n\n",
        "```\npoll()\n\nwait()\n```\n",
        "<context>\nThe folder is /srv.\n</context>\n",
        "have a look at this:\n\n## ",
    ],
)
def test_the_words_begin_after_what_says_nothing(before):
    assert request.words(before + TASK) == TASK


@pytest.mark.parametrize(
    "prompt",
    [
        "You are a pirate.",
        "You are editing the wrong poller. Use the Modbus one.",
        "https://github.com/acme/kiln/pull/7 please review\n\nThe pyrometer part matters most.",
        "add --json and --yaml flags to the poller\n\nKeep the table as the default.",
    ],
)
def test_a_plain_prompt_stays_whole(prompt):
    assert request.words(prompt) == prompt


def test_a_role_ends_where_the_task_begins():
    assert request.words("You are an expert. You must mend the poller.") == "You must mend the poller."


def test_code_and_long_addresses_give_way_only_where_room_is_short():
    text = f"See https://forge.example.org/acme/firmware/kiln/pull/7?tab=files, then:\n```\nmake poll\n```\n{TASK}"
    assert gist.line(text, 60) == "See …/acme/firmware/kiln/pull/7, then: … Make the pyrometer…"
    assert "https://" in gist.line(text, 200)
    assert "make poll" in gist.line(text, 200)


def test_a_line_ends_outside_words_and_code_spans():
    assert gist.line(TASK, 30) == "Make the pyrometer poller…"
    assert gist.line("Run `make poll UNIT=3 PORT=502` twice", 26) == "Run `make poll UNIT=3…`"


def test_a_title_leaves_out_a_courtesy():
    assert goal.title("ok, can you please mend the pyrometer poller?") == "mend the pyrometer poller?"
