from datetime import timedelta
from itertools import pairwise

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
