"""What a recap leaves out or marks, because it would mislead."""

import pytest

from backstory import settings
from backstory.app.views import recaps as views
from backstory.archive.recaps import outcome, questions, recap
from backstory.recall import handoff

GOAL = "Make the pyrometer poller retry after a Modbus timeout"
RESULT = "The poller now retries a Modbus timeout three times, with jitter. " + "It logs each attempt. " * 10
OTHER = "Now migrate the glaze inventory from SQLite to Postgres"
CHOICE = "I want exponential backoff, not a fixed delay"


@pytest.fixture
def recapped(store, read):
    return lambda name="s": recap.of(store, read(name))


@pytest.fixture
def done(log, kiln):
    return log().ask(GOAL).edited(kiln / "poller.py").reply(RESULT)


@pytest.mark.parametrize(("following", "is_shown"), [("yes", True), ("/review", False), ("fix lint", False)])
def test_a_request_that_was_dealt_with_is_not_where_it_ended(done, recapped, kiln, following, is_shown):
    done.talk(OTHER, "That takes a new schema. Shall I?", following).edited(kiln / "a.py").reply(RESULT)
    assert bool(recapped().ended_on) == is_shown


def test_a_request_after_the_outcome_is_shown_after_it(done, recapped):
    done.talk(OTHER, "The glaze inventory is in Postgres already.")
    assert list(views.quotations(recapped())) == ["goal", "outcome", "ended on", "then"]


@pytest.mark.parametrize(
    ("later", "decided"),
    [
        ("commit it", [CHOICE]),
        ("actually, leave it as it was", []),
        ("maybe exponential backoff is overkill", []),
        ("we should cap the exponential backoff", ["we should cap the exponential backoff"]),
    ],
)
def test_a_decision_stands_until_it_is_reopened(done, recapped, kiln, later, decided):
    for said in (CHOICE, later):
        done.ask(said).edited(kiln / "poller.py").reply("Done.")
    assert [each.text for each in recapped().decisions] == decided


def test_a_symptom_is_no_decision(done, recapped, kiln):
    done.reply("Does it work now?").ask("the pyrometer hangs after the firmware reboots")
    done.edited(kiln / "poller.py").reply("Done.")
    assert recapped().decisions == ()


@pytest.mark.parametrize(
    ("question", "decides"),
    [("Toolbelt 2.1 is available. Upgrade now?", False), ("Retry each Modbus timeout?", True)],
)
def test_a_yes_decides_only_what_the_user_spoke_of(done, recapped, question, decides):
    done.call("AskUserQuestion", questions=[{"question": question, "options": []}])
    done.result(f'User has answered your questions: "{question}"="Yes". You can now continue.').reply("Done.")
    assert bool(recapped().decisions) == decides


def test_an_outcome_is_marked_when_unreported_edits_follow(done, recapped, kiln):
    remark = "The glaze inventory schema compiles against Postgres."
    done.talk("does it build?", "No, the Modbus import is missing.", OTHER).edited(kiln / "glaze.py")
    assert (recapped().outcome.about, recapped().since) == ("before the last edits", None)
    done.reply(remark).ran("ls")
    assert recapped().since.line() == f"unfinished → {remark}"


def test_talk_and_narration_give_way_to_the_work_that_followed(log, recapped, kiln):
    remark = "The pyrometer poller compiles with the Modbus retry loop."
    session = log().talk(GOAL, "We could wrap the Modbus client in a loop. " * 8, "yes").edited(kiln / "a.py")
    session.reply("Now the Modbus client:").ask("go on").reply(remark).edited(kiln / "b.py")
    assert recapped().outcome.line() == f"unfinished → {remark}"


@pytest.mark.parametrize(
    ("reply", "quoted"),
    [
        ("**Problem:** The Modbus poller hangs.\n\n**Fix:** It retries.", "**Fix:** It retries."),
        ("The Modbus poller retries. What now?\n\n1. Merge\n2. Keep", "The Modbus poller retries."),
        (
            "Done.\n\n- Branch: `fix/modbus-poller`\n\nThe Modbus poller retries.",
            "The Modbus poller retries.",
        ),
    ],
)
def test_a_report_is_quoted_for_its_result(reply, quoted):
    assert outcome.report(reply) == quoted


def test_a_proposal_keeps_both_its_questions(done, recapped):
    done.ask("is that ugly?").reply(
        "The Modbus registry could iterate over the pyrometer drivers.\n\nShall I?"
    )
    assert (recapped().since.about, recapped().left.text) == ("is that ugly?", "Shall I?")


@pytest.mark.parametrize(
    ("last", "is_left"), [("Next I need to fix the fixture.", True), ("Next.js builds it.", False)]
)
def test_a_last_sentence_may_say_what_is_next(log, recapped, last, is_left):
    log().talk(GOAL, RESULT + last)
    assert (recapped().left and recapped().left.text) == (last if is_left else None)


@pytest.mark.parametrize(
    ("start", "branch", "commits"),
    [
        ("cd /tmp/trial", "main", 0),
        ("cd /srv/trial && git init", "main", 0),
        ("cd /srv/library", "main", 1),
        ("cd src", "trial", 1),
        ("cd ../kiln-pr7", "trial", 1),
    ],
)
def test_another_repository_gives_no_branch_and_a_scratch_one_no_commit(
    done, recapped, start, branch, commits
):
    done.ran(f"{start} && git checkout -b trial && git commit -m x", "[trial abc1234] Try it")
    assert (recapped().branch, len(recapped().commits)) == (branch, commits)


def test_the_goal_of_a_command_is_its_report(log, recapped):
    log("menu").talk("/review", "Which one?\n\n" + "| 7 | Retry Modbus timeouts |\n" * 12, "7", RESULT * 2)
    session = log("remark").ask("/review")
    for _ in range(30):
        session.ran("ls")
    session.talk("also we have conflicts with main", RESULT * 2)
    for name in ("menu", "remark"):
        assert recapped(name).goal.line().startswith("/review → The poller now retries")


def test_a_handoff_gives_answers_with_their_questions_and_no_empty_steps(done, read, store, user):
    menu = "**Which delay?**\n\nOptions:\n- **A)** Fixed\n- **B)** Growing"
    done.reply(menu).ask("b").reply(menu).ask("Growing, with jitter")
    done.call("AskUserQuestion").result("invalid", failed=True)
    text = handoff.compose(store, settings.load(user.env), read()).text
    assert "Which delay? → B) Growing\n" in text
    assert "Which delay? → Growing, with jitter\n" in text
    assert "AskUserQuestion" not in text


def test_a_question_mark_in_code_asks_nothing():
    assert questions.asked("Like so:\n\n```\nready ? go : wait\n```\n\nIt works.") == ""
