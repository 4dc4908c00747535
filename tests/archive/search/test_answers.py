from datetime import timedelta
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.claude_log import START, ClaudeLog
from support.expected import synced
from support.mcp_client import mcp_tools

from backstory.app.search import search
from backstory.archive.search.excerpts import Highlight, paragraphs, quoted
from backstory.archive.search.finding import SearchRequest

FILLER = "Other matters were settled too, and none of them took long. " * 10
ASKED, CAUSE = "Why does the importer hang?", "Two jobs took their locks in opposite orders."


def shown(user, query, **options):
    """The excerpts of each session found."""
    with synced(user) as store:
        found = search(store, None, SearchRequest(query, **options)).found
    return {each.session.id: each.excerpts for each in found.sessions}


def texts(excerpts):
    return [each.text for each in excerpts]


def test_a_matching_question_brings_its_answer_and_not_the_narration(user):
    ClaudeLog(user, "s").talk(ASKED, "Let me look:").reply(CAUSE).talk("Thanks", "Any time.")
    assert texts(shown(user, "importer hang")["s"]) == [ASKED, CAUSE]


def test_a_reply_outside_the_times_asked_for_is_not_brought(user):
    log = ClaudeLog(user, "s").ask(ASKED)
    log.at += timedelta(days=2)
    log.reply(CAUSE)
    until = int((START + timedelta(days=1)).timestamp() * 1000)
    assert texts(shown(user, "importer hang", until=until)["s"]) == [ASKED]


def test_a_conclusion_comes_before_narration(user):
    conclusion = f"The importer is slow since it opens a connection for each row. {FILLER}".strip()
    log = ClaudeLog(user, "s").ask("Go").reply("Now let me look at the importer:").reply("Nothing yet.")
    log.talk("Go on", conclusion)
    assert shown(user, "importer")["s"][0].text == conclusion


def test_the_matching_paragraphs_of_a_long_turn_are_one_excerpt(user):
    first, second = f"The importer reads rows. {FILLER}".strip(), f"{FILLER}The importer writes them."
    reply = "\n\n".join([FILLER, first, FILLER, second, FILLER])
    ClaudeLog(user, "s").talk("Explain", reply).reply("That is all.")
    excerpt = shown(user, "importer")["s"][0]
    assert excerpt.text == f"…{first} … {second}…"
    assert [excerpt.text[start:end] for start, end in excerpt.spans] == ["importer"] * 2


def test_a_page_keeps_to_its_room_and_shows_why_each_session_is_there(user):
    for number in range(10):
        ClaudeLog(user, f"s{number}").talk(*(f"The importer, take {turn}. {FILLER}" for turn in range(6)))
    found = shown(user, "importer").values()
    assert [any(each.spans for each in excerpts) for excerpts in found] == [True] * 10
    assert 5000 < sum(len(text) for excerpts in found for text in texts(excerpts)) < 6500


def test_a_later_decision_is_shown_and_marked(user):
    ClaudeLog(user, "old").talk(
        "Pick a queue broker", "The queue broker is Redis, the simplest queue broker."
    )
    changed = "We dropped it: the queue broker is now RabbitMQ."
    ClaudeLog(user, "new", start=START + timedelta(days=9)).talk("Messages get lost", changed)
    found = shown(user, "queue broker")
    assert [each.text for excerpts in found.values() for each in excerpts if each.is_later] == [changed]
    day = f"{START + timedelta(days=9):%Y-%m-%d}"
    assert f"assistant, later ({day}): {changed}" in user.run("search", "queue broker", "--global").stdout
    sessions = user.json("search", "queue broker", "--global")["sessions"]
    assert [each["text"] for one in sessions for each in one["excerpts"] if each["later"]] == [changed]


def test_the_tool_and_the_command_show_the_same_passages_after_the_entry(user):
    for number in range(7):
        ClaudeLog(user, f"s{number}", start=START + timedelta(days=number)).talk(ASKED, f"{FILLER}{CAUSE}")
    entry = f"The importer hangs without the advisory lock. {FILLER}".strip()
    user.remember(entry)
    result = user.json("search", "importer hang", "--global")
    with mcp_tools(user, user.home) as tools:
        reply = tools.call("search", query="importer hang", all_projects=True)
    quotations = [line.partition(": ")[2] for line in reply.splitlines() if line.startswith("> ")]
    assert quotations == [each["text"] for session in result["sessions"] for each in session["excerpts"]]
    assert quotations.count(FILLER + CAUSE) == 7
    assert reply.index(entry) < reply.index(ASKED)


@given(st.text("ab \n", max_size=120), st.integers(3, 30), st.integers(0, 120), st.integers(1, 20))
def test_paragraphs_lose_no_text_and_part_no_mark(text, chars, start, length):
    text = f"a{text}b"
    words = [Highlight(start, start + length, 0)] if start + length <= len(text) else []
    marks = [each for each in words if "\n" not in (text[each.start], text[each.end - 1])]
    found = paragraphs(text, marks, chars)
    assert all(before[1] <= after[0] for before, after in pairwise(found))
    assert all(any(low <= mark.start and mark.end <= high for low, high in found) for mark in marks)
    assert quoted(text, marks, found) == (text, tuple(mark[:2] for mark in marks))


def test_a_lead_in_that_the_user_cut_short_is_not_taken_for_the_answer(user):
    log = ClaudeLog(user, "s").talk(ASKED, f"{CAUSE} {FILLER}".strip())
    log.reply("Now let me make a branch.").call("Bash", command="git switch -c locks").ask("Stop")
    assert texts(shown(user, "importer hang")["s"]) == [ASKED, f"{CAUSE} {FILLER}".strip()]


@pytest.mark.parametrize(
    "said",
    [
        "The root cause of the flicker is a stale cache.",
        f"The root of it is elsewhere. {FILLER[:200]} See ENT-207. {FILLER[:200]} No cause is known.",
    ],
)
def test_a_later_turn_on_another_matter_is_not_marked(user, said):
    ClaudeLog(user, "old").talk(
        "Look at ENT-207", f"The root cause of ENT-207 is a missing default. {FILLER}"
    )
    ClaudeLog(user, "new", start=START + timedelta(days=9)).talk("Go on", said)
    found = shown(user, "What was the root cause of ENT-207?")
    assert list(found) == ["old", "new"]
    assert not any(each.is_later for excerpts in found.values() for each in excerpts)


def test_an_entry_with_only_the_everyday_word_of_a_question_is_not_put_above_the_answer(user):
    ClaudeLog(user, "s").talk("Please file it", "Filed as ENT-250.").talk("Which file?", "That file.")
    user.remember("Keep each file short.")
    user.remember("ENT-250 is about the handler interface.")
    entries = user.json("search", "Why did we file ENT-250?", "--global")["entries"]
    assert [each["text"] for each in entries] == ["ENT-250 is about the handler interface."]


def test_an_ordinary_word_of_a_question_is_not_repaired(user):
    ClaudeLog(user, "s").talk("The routes hang in a deadlock", CAUSE)
    result = user.json("search", "Was the deadlokc routine?", "--global")
    assert result["repairs"] == {"deadlokc": "deadlock"}


def test_many_keywords_find_the_session_about_them_though_it_lacks_one(user):
    ClaudeLog(user, "about").talk("The agent detection test fails on main", "That test has a race.")
    words = ["agent", "detection", "test", "main", "flaky"]
    ClaudeLog(user, "long").talk(*(f"{FILLER} {word} {FILLER}" for word in [*words, "more"]))
    assert list(shown(user, " ".join(words))) == ["about", "long"]
    assert list(shown(user, " ".join(words[1:]))) == ["long"]


def test_pages_list_each_session_once(user):
    for number in range(75):
        said = f"The importer {'importer ' * (number % 7)}{FILLER[: number * 5]}"
        ClaudeLog(user, f"s{number}").talk(*([said, "Yes."] if number % 2 else ["Well?", said]))
    with synced(user) as store:

        def page(**options):
            return search(store, None, SearchRequest("importer", **options)).found

        whole = page(limit=100).sessions
        numbers = [each.session.number for each in whole]
        paged = [each.session.number for offset in range(0, 80, 10) for each in page(offset=offset).sessions]
        rest = page(offset=70, shown=tuple(numbers[5:]))
    assert paged == numbers
    assert all(one.score >= other.score for one, other in pairwise(whole))
    assert ([each.session.number for each in rest.sessions], rest.more) == (numbers[:5], False)


def test_a_commit_is_shown_without_the_command_that_made_it(user):
    log = ClaudeLog(user, "s").ask("Commit it").call("Bash", command='git commit -am "Round the yen"')
    log.result("[main 3fa9c1e] Round the yen\n 1 file changed").reply("Done.")
    assert texts(shown(user, "yen")["s"]) == ["3fa9c1e Round the yen", "Done."]


def test_a_very_common_word_finds_the_same_sessions_and_turns(user, monkeypatch):
    ClaudeLog(user, "once").talk("Go on", f"The importer is next. {FILLER}")
    ClaudeLog(user, "often").talk("The importer, the importer!", "Which importer?")
    expected = shown(user, "importer")
    monkeypatch.setattr("backstory.store.archive.search.MANY_USES", 1)
    assert list(shown(user, "importer").items()) == list(expected.items())
    assert list(expected) == ["often", "once"]


def test_a_question_that_quotes_an_error_brings_its_fix(user):
    error = "SchemaDrift: revision is behind"
    log = ClaudeLog(user, "s", user.repository("shop")).ask("Run the tests")
    log.call("Bash", command="make test").result(f"Exit code 1\n{error}", failed=True)
    log.call("Bash", command="make migrate").result("").call("Bash", command="make test").result("ok")
    log.reply("They pass now.")
    (fix,) = user.json("search", f"Why do I get {error}?", "--global")["fixes"]
    assert fix["error"] == error
    assert user.json("search", "Which revision did we test?", "--global")["fixes"] == []
