import pytest
from hypothesis import given
from hypothesis import strategies as st

from backstory.agents.kit import calls, turns
from backstory.agents.kit.events import Disowned

END = ". You can now continue with the user's answers in mind."


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("<think>\nPerhaps.\n</think>\n\nThe range is reversed.", "The range is reversed."),
        ("<think>a</think><thinking>b</thinking> Yes.", "Yes."),
        ("<think> is the tag to strip.", "<think> is the tag to strip."),
        ("Strip <think>this</think> first.", "Strip <think>this</think> first."),
    ],
)
def test_only_reasoning_before_a_reply_is_removed(text, kept):
    assert turns.reply("s", "k", text, None).text == kept


@pytest.mark.parametrize("text", ["<think>Perhaps.</think>\n", "<think>\nCut off in the mid"])
def test_a_reply_that_is_all_reasoning_is_disowned(text):
    assert turns.reply("s", "k", text, None) == Disowned("s", "k")


def test_quoted_answers_keep_the_question_and_the_preview_out_of_the_users_words():
    first, second = 'Use "tabs", "spaces" or both?', "Which store?"
    output = (
        f'User has answered your questions: "{first}"="Tabs" selected preview:\n"x" user notes: only in Go, '
        f'"{second}"="Other" user notes: DuckDB, "the small one"{END}'
    )
    assert turns.quoted_answers(output, {len(first), len(second)}) == [
        (first, "Tabs\nonly in Go"),
        (second, 'DuckDB, "the small one"'),
    ]
    assert turns.quoted_answers("User declined to answer the questions.", {5}) == []


@given(st.lists(st.tuples(st.text("ab ?,", min_size=1), st.text('ab ."')), min_size=1, max_size=4))
def test_quoted_answers_are_read_back(pairs):
    output = "User has answered your questions: " + ", ".join(f'"{q}"="{a}"' for q, a in pairs) + END
    assert turns.quoted_answers(output, {len(q) for q, _ in pairs}) == pairs


def test_a_command_that_saves_an_entry_does_not_bring_its_text_back():
    assert "Thursdays" not in turns.shell("s", "k", "backstory remember 'Deploy on Thursdays'", None).text


def test_repeated_call_ids_are_parted_and_the_last_keeps_its_key():
    assert calls.distinct(["call_0", "a", "call_0"]) == ["call_0#0", "a", "call_0"]
