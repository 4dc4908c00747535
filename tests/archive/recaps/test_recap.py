"""What a recap quotes, and the titles and short ids that lists show."""

import random

import pytest

from backstory.archive.recaps import recap
from backstory.store import ids
from backstory.store.archive import sessions
from backstory.store.erasure import purges
from backstory.text.phrasing import gist, request, substance

GOAL = "Make the pyrometer poller retry after a Modbus timeout"
RESULT = "The poller now retries a Modbus timeout three times, with jitter. " + "It logs each attempt. " * 10


@pytest.fixture
def recapped(store, read):
    return lambda name="s": recap.of(store, read(name))


def test_a_whole_session(log, recapped, kiln, store):
    session = log().talk("hi", "Hello!", GOAL).ran("git checkout -b fix/poller")
    session.edited(kiln / "docs/poller.md").edited(kiln / "src/poller.py").edited(kiln / "src/poller.py")
    session.edited("/elsewhere/plan.md").call("Read", file_path=str(kiln / "README.md")).result("x")
    session.reply("Should the delay be fixed, or grow?").ask("Use exponential backoff with jitter")
    session.reply(f"Great, all done!\n\n## Summary\n\n{RESULT}").ask("commit it")
    session.ran("git commit -m x", "[fix/poller abc1234] Retry timeouts Change-Id: 0123abcd45")
    session.ran("gh pr create", "https://github.com/acme/kiln/pull/7")
    session.reply("Committed as `abc1234`. Shall I backport it to the Celadon firmware?")
    found = recapped()
    assert (found.goal.text, found.session.title) == (GOAL, GOAL)
    assert found.outcome.text == RESULT.strip()
    assert found.since.text == "Committed as `abc1234`."
    assert found.left.text == "Shall I backport it to the Celadon firmware?"
    assert [each.text for each in found.decisions] == ["Use exponential backoff with jitter"]
    assert (found.branch, found.files) == ("fix/poller", ("src/poller.py", "docs/poller.md"))
    assert found.commits == ("abc1234 Retry timeouts",)
    assert found.pull_requests == ("https://github.com/acme/kiln/pull/7",)
    assert (found.failure, found.ended_on) == (None, None)
    for quotation in (found.goal, found.outcome, found.since, found.left, *found.decisions):
        assert quotation.text in ids.turn(store, quotation.turn).text


def test_an_agents_recap_gives_what_is_next_until_the_work_goes_on(log, recapped):
    session = log().talk(GOAL, RESULT).recapped("Added retries to the poller for PR #12. Next: commit them.")
    found = recapped()
    assert (found.outcome.text, found.left.text) == (
        "Added retries to the poller for PR #12.",
        "Next: commit them.",
    )
    session.talk("yes", "Done.", "thanks", "You're welcome!")
    assert (recapped().outcome, recapped().left) == (found.outcome, None)


def test_a_new_subject_and_a_request_that_was_cut_off(log, recapped):
    other = "Now migrate the glaze inventory from SQLite to Postgres"
    session = log().talk(GOAL, RESULT, other).ran("ls")
    assert (recapped().left.text, recapped().ended_on) == (other, None)
    session.reply("The glaze inventory is in Postgres.")
    assert (recapped().left, recapped().ended_on.text) == (None, other)


def test_a_short_report_of_edits_beats_the_talk_before_it(log, recapped, kiln):
    session = log().talk(GOAL, "We could wrap the Modbus client in a loop. " * 8, "yes")
    session.reply("Now wrapping the Modbus client.").edited(kiln / "poller.py")
    assert recapped().left.line() == "stopped at → Now wrapping the Modbus client."
    session.reply("The poller retries.").talk("commit", "Committed as `abc1234`.")
    assert (recapped().outcome.text, recapped().left) == ("The poller retries.", None)


def test_the_goal_is_the_request_that_brought_up_the_work(log, recapped, kiln):
    question = "Which firmware does the Celadon controller run?"
    session = log().talk(question, "It runs 4.2, which was flashed in March. " * 9, GOAL)
    assert (recapped().goal.text, recapped().began_with) == (question, None)
    session.edited(kiln / "poller.py").ran("git commit", "[main abc1234] Retry Modbus timeouts").reply(RESULT)
    found = recapped()
    assert (found.goal.text, found.session.title, found.began_with.text) == (GOAL, GOAL, question)


def test_work_that_follows_from_the_first_reply_keeps_the_goal(log, recapped, kiln):
    review = "Review the changes in https://github.com/acme/kiln/pull/7"
    session = log().talk(review, "The pyrometer poller gives up at a Modbus timeout. " * 7, GOAL)
    session.edited(kiln / "poller.py").ran("git commit", "[main abc1234] Survive Modbus timeouts")
    assert recapped().goal.text == review


def test_a_plan_names_what_a_link_does_not(log, recapped):
    session = log().ask("please fix this https://github.com/acme/kiln/issues/7")
    session.call("ExitPlanMode", plan=f"# {GOAL}\n\nFirst, wrap the client.").result("ok")
    assert recapped().goal.text == GOAL


def test_a_goal_that_is_no_request_is_explained(log, recapped):
    log("bare").talk("/review 7", "The poller leaks a socket on timeout. " * 9)
    assert recapped("bare").goal.line().startswith("/review 7 → The poller leaks")
    log("paste").ask("$ make\nld: linking\nerror: undefined symbol poll_once").title(
        "Mend the linking of the poller"
    )
    assert (
        recapped("paste").goal.line() == "Mend the linking of the poller → error: undefined symbol poll_once"
    )


def worked(session, kiln, edits, report):
    for number in range(edits):
        session.edited(kiln / f"{number}.py")
    return session.reply(report)


def test_an_aside_comes_after_the_outcome(log, recapped, kiln):
    session = worked(log().ask(GOAL), kiln, 3, RESULT)
    session.talk("what is jitter?", "Jitter is a random offset that keeps clients apart. " * 6)
    found = recapped()
    assert found.outcome.text == RESULT.strip()
    assert found.since.line().startswith("what is jitter? → Jitter is a random offset")


def test_a_last_chore_comes_after_the_outcome_and_later_work_after_the_main_work(log, recapped, kiln):
    chore, more = "Removed the unused import, so ruff passes.", "The glaze inventory is in Postgres. " * 8
    session = worked(worked(log().ask(GOAL), kiln, 8, RESULT).ask("lint fails"), kiln, 1, chore)
    found = recapped()
    assert (found.outcome.text, found.since.text, found.main_work) == (RESULT.strip(), chore, None)
    worked(session.ask("Now migrate the glaze inventory to Postgres"), kiln, 4, more)
    assert (recapped().outcome.text, recapped().main_work.text) == (more.strip(), RESULT.strip())
    assert recapped().main_work.about == ""


def test_main_work_that_a_decision_may_have_undone_says_so(log, recapped, kiln):
    session = worked(log().ask(GOAL), kiln, 8, RESULT).ask(
        "No, that's wrong. Use a fixed delay instead of jitter"
    )
    worked(session, kiln, 4, "The poller waits a fixed delay between its Modbus retries. " * 6)
    assert recapped().main_work.line().startswith("before later decisions → ")


def test_a_plan_after_the_work_is_what_is_left(log, recapped, kiln, user):
    session = (
        worked(log().ask(GOAL), kiln, 2, RESULT)
        .ask("plan the tests")
        .edited(user.home / ".claude/plans/a.md")
    )
    session.call("ExitPlanMode", plan="# Test the backoff\nFake the clock.").result("ok")
    found = recapped()
    assert (found.outcome.text, found.left.line()) == (
        RESULT.strip(),
        "plan → Test the backoff: Fake the clock.",
    )


def test_a_question_with_choices_is_left(log, recapped):
    choices = "What shall happen to the branch?\n\n1. Merge it\n2. Keep it"
    log().talk(GOAL, f"{RESULT}\n\n{choices}")
    assert recapped().left.text == choices
    log("run-on").talk(GOAL, "Which?\n" + "1. " * 200 + "\nNone of these.")  # must not backtrack for ever
    assert recapped("run-on").left is None


@pytest.mark.parametrize(
    ("said", "decides"),
    [
        ("I want exponential backoff, not a fixed delay", True),
        ("let's switch the poller to asyncio", True),
        ("ok, let's do that", False),
        ("the pyrometer was replaced on Tuesday, by the way", False),
        ("why should the pyrometer poller block", False),
        ("I want these ticked\n- [ ] changelog written\n- [ ] firmware flashed", False),
        ("it should pass now\n$ pytest --lf\nAssertionError: 3 retries", False),
    ],
)
def test_a_decision_is_a_typed_choice(log, recapped, kiln, said, decides):
    worked(log().talk(GOAL, RESULT, said), kiln, 1, "Done.")
    assert [each.text for each in recapped().decisions] == [said] * decides


def test_a_failure_is_open_until_such_a_check_passes(log, recapped):
    session = log().ask(GOAL).ran("pytest", "Exit code 1\nAssertionError: 3 retries", failed=True)
    session.ran("cat nothing", "No such file", failed=True).ran("ruff check").reply("I am stuck.")
    assert recapped().failure.line() == "pytest → AssertionError: 3 retries"
    session.ran("uv run pytest -x").reply("Fixed.")
    assert recapped().failure is None


@pytest.mark.parametrize(
    ("turns", "goal"),
    [
        (
            ["/review", "Sure! The poller leaks a socket on timeout.", "yes"],
            "The poller leaks a socket on timeout.",
        ),
        (["好的", "好。", "修复窑炉温度轮询超时的问题"], "修复窑炉温度轮询超时的问题"),
        (["да", "Хорошо.", "Исправь таймаут опроса пирометра"], "Исправь таймаут опроса пирометра"),
        (["switch to the main branch", "Switched.", GOAL], GOAL),
        (["$ make\nld: error 1\n\nWhy does linking the poller fail?"], "Why does linking the poller fail?"),
        (["Implement the following plan:\n\n# Retry Modbus timeouts\n\nFirst, …"], "Retry Modbus timeouts"),
        (
            ["/review 7", RESULT + "It is sound. " * 3, "fix the flaky tests first"],
            RESULT + "It is sound. " * 2 + "It is sound.",
        ),
        (
            ["fix the merge conflicts", "Which?", "yes, then commit, push", RESULT * 2],
            "fix the merge conflicts",
        ),
        (["yes", "Done."], None),
    ],
)
def test_the_goal_says_something(log, recapped, turns, goal):
    session = log()
    for place, text in enumerate(turns):  # read as it grows
        (session.reply if place % 2 else session.ask)(text)
        found = recapped()
    assert (found.goal and found.goal.text, found.session.title[:70]) == (goal, (goal or "")[:70])


@pytest.mark.parametrize(
    ("title", "shown"), [("/review", GOAL), ("yes", GOAL), ("auth", "auth"), ("New", "New")]
)
def test_an_agents_title_gives_way_when_it_says_nothing(log, read, title, shown):
    log().talk("yes", "Done.", GOAL).title(title)
    assert read().title == shown


def test_a_purged_turn_leaves_the_recap_and_the_title(log, recapped, store):
    log().talk(GOAL, RESULT, "Also document the backoff")
    purges.purge(store, recapped().goal.turn)
    assert "pyrometer" not in repr(recapped())


def test_files_of_a_worktree_are_relative_to_it(log, recapped, kiln):
    session = log().ask(GOAL).edited(kiln / ".claude/worktrees/x/a.py").edited(f"{kiln}.worktrees/y/b.py")
    session.edited(kiln / "src/worktrees/z/c.py").edited(f"{kiln}-other/d.py")
    assert recapped().files == ("a.py", "b.py", "src/worktrees/z/c.py")


def test_a_short_id_is_as_long_as_it_must_be(log, read, store):
    names = {
        "0199aaaa-1111": "0199aaaa-11",
        "0199aaaa-1222": "0199aaaa-12",
        "7f00bbbb-3333": "7f00bbbb",
        "s": "s",
    }
    for name in names:
        log(name).ask(GOAL)
    for name, short in names.items():
        assert sessions.short_id(store, read(name)) == short
        assert ids.session(store, short).id == name


def test_any_text_is_quoted_as_it_stands():
    pieces = [
        "Done.",
        "\n",
        "\n\n",
        " ",
        "## ",
        "```",
        "- ",
        "1. ",
        "pyrometer",
        "?",
        ":",
        "。",
        "窑炉",
        "**",
        "$ ",
        "You are an ",
        "[Image #1]",
        "<a>",
        "</a>",
        "Error: ",
        "https://example.org/" + "kiln/" * 8,
    ]
    generator = random.Random(1)
    for _ in range(300):
        text = "".join(generator.choices(pieces, k=generator.choice([0, 1, 5, 40, 600])))
        for part in (request.words, substance.statement, substance.heading, substance.closing_question):
            assert part(text) in text
            assert len(part(text)) <= substance.QUOTED_CHARS
        assert len(gist.line(text, 80)) <= 80
