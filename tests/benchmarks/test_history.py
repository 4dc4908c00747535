"""The replay of histories, on an invented one whose right counts are known."""

import io
import json
import subprocess
import tarfile
from collections import defaultdict
from contextlib import closing
from datetime import timedelta

import pytest
from support.claude_log import START, ClaudeLog
from support.learning import entry, reply_to
from support.user import GIT, User

from backstory.store.archive import sessions, steps
from backstory.text import times
from benchmarks.history import learning, measures, questions, replies, report
from benchmarks.history.__main__ import main
from benchmarks.history.engine import Engine, Output, earlier_weights
from benchmarks.history.labels import LOGGED_PROJECT, History
from benchmarks.history.replay import Options, replay
from benchmarks.history.scratch import scratch_home
from benchmarks.history.timeline import PROMPT, Hook, timeline

RETRIES = "The webhook retries came from a missing idempotency key, so I added one."
# For each session: its branch, and its prompts, each with the reply and the labelled entries.
SESSIONS = {
    "S1": ("main", [("Orders are charged twice", RETRIES, None)]),
    "S2": ("footer", [("Recolour the page, please", "The footer gradient is teal now.", None)]),
    "S3": (
        "billing",
        [
            ("What did we decide about the webhook retries last time?", "To add a key.", []),
            ("Run the alembic migrations against pgbouncer", "Done.", ["alembic"]),
            ("ship it", "Shipped.", ["alembic", "changelog"]),
        ],
    ),
    "S4": (
        "poems",
        [
            ("go on", "With what?", []),
            ("What did we decide about the footer gradient last time?", "Teal.", []),
            ("Write a limerick on alembic migrations and pgbouncer", "There once was a pool.", []),
        ],
    ),
}
ENTRIES = {
    "alembic": "Run alembic migrations on the direct port, never through pgbouncer",
    "changelog": "Add a line to CHANGES before each release",
}


def session_id(session):
    return f"{session[1] * 8}-0000-4000-8000-000000000000"


def write_labels(folder, name, rows):
    (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


@pytest.fixture
def history(tmp_path):
    author, folder, prompts = User(tmp_path / "author" / "home"), tmp_path / "histories" / "shop", []
    folder.mkdir(parents=True)
    for index, (session, (branch, turns)) in enumerate(SESSIONS.items()):
        start = START + timedelta(days=90 * index)  # too far apart for a brief to speak of the one before
        log = ClaudeLog(author, session_id(session), LOGGED_PROJECT, start=start, gitBranch=branch)
        for number, (text, reply, relevant) in enumerate(turns, 1):
            at = int(log.ask(text).at.timestamp() * 1000)
            prompt = {"id": f"{session}.{number}", "session": log.session, "agent": "claude-code"}
            prompts.append(prompt | {"at": at, "text": text, "relevant": relevant})
            log.call("Bash", command="make").result("Exit code 2", failed=number == 2).reply(reply)
    with tarfile.open(folder / "logs.tar.xz", "w:xz") as archive:
        archive.add(author.home / ".claude", ".claude")
    needs = [("S3.1", "S1.1", "decision"), ("S4.1", "S3.3", "continues")]
    asked = [("Q1", "idempotency", "Missing  `idempotency` key"), ("Q2", "footer gradient", "added one")]
    write_labels(folder, "prompts", prompts)
    write_labels(folder, "related", [])
    write_labels(
        folder, "needs", [{"id": id, "from": [to], "kind": kind, "why": ""} for id, to, kind in needs]
    )
    entry = {"kind": "lesson", "cues": [], "sources": ["S1.1"]}
    write_labels(folder, "entries", [entry | {"key": key, "text": text} for key, text in ENTRIES.items()])
    question = {"kind": "words", "sessions": [session_id("S1")]}
    write_labels(
        folder, "questions", [question | {"id": id, "question": q, "marks": [mark]} for id, q, mark in asked]
    )
    return History(folder)


def counts(judged):
    return judged.met, judged.precision, judged.noise


def hooks_of(history):
    return [each for each in timeline(history) if isinstance(each, Hook)]


@pytest.fixture
def unscored():
    """No session passes by its score, so that the right counts do not change with each fit."""
    with earlier_weights(defaultdict(float, bias=-9)):
        yield


def test_earlier_work_counts_the_sessions_that_are_quoted(history, unscored):
    judged = measures.earlier_work(history, replay(history, "earlier", Options()))
    handed = [(each.reply.hook.prompt.id, each.item, each.is_right) for each in judged.handed]
    assert handed == [("S3.1", "S1", True), ("S4.2", "S2", False)]
    assert counts(judged) == ((1, 2), (1, 2), (1, 8))


def test_entries_count_once_a_session_and_only_in_later_sessions(history):
    judged = measures.entries(history, replay(history, "entries", Options()))
    assert [(each.reply.hook.prompt.id, each.item) for each in judged.handed] == [
        ("S3.2", "alembic"),
        ("S4.3", "alembic"),
    ]
    assert counts(judged) == ((1, 2), (1, 2), (1, 6))


def test_a_prompt_finds_its_time_its_branch_and_only_the_prompts_before_it(history):
    seen = {}

    def observe(hook, engine):
        if hook.event == PROMPT:
            stored = [sessions.get(engine.store, "claude-code", each) for each in history.sessions]
            turns = [turn for each in stored if each for turn in steps.of_session(engine.store, each.number)]
            branch = subprocess.check_output(
                [GIT, "branch", "--show-current"], cwd=engine.scratch.project, text=True
            ).strip()
            seen[hook.prompt.id] = times.now(), branch, [turn.text for turn in turns if turn.role == "user"]

    replay(history, "earlier", Options(observe=observe))
    prompts = list(history.prompts.values())
    assert seen == {
        each.id: (each.at, SESSIONS[each.session][0], [earlier.text for earlier in prompts[:index]])
        for index, each in enumerate(prompts)
    }


def test_tool_calls_are_sent_in_their_prompts_turn(history):
    assert [(each.prompt.id, each.event) for each in hooks_of(history) if each.prompt.session == "S3"][
        :7
    ] == [
        ("S3.1", "SessionStart"),
        ("S3.1", "UserPromptSubmit"),
        ("S3.1", "PreToolUse"),
        ("S3.1", "PostToolUse"),
        ("S3.2", "UserPromptSubmit"),
        ("S3.2", "PreToolUse"),
        ("S3.2", "PostToolUseFailure"),
    ]


@pytest.mark.parametrize(
    ("prompt", "event", "expected"),
    [
        ("S3.1", "UserPromptSubmit", ((1, 2), (0, 1), (1, 6))),  # early, and unwelcome for that prompt
        ("S3.1", "PreToolUse", ((1, 2), (1, 1), (0, 6))),  # a tool call goes by the whole session
        ("S3.2", "PreToolUse", ((1, 2), (1, 1), (0, 6))),  # within the turn
        ("S3.3", "UserPromptSubmit", ((0, 2), (1, 1), (0, 6))),  # too late for the first need
        ("S4.1", "PreToolUse", ((0, 2), (0, 1), (1, 6))),  # another session
    ],
)
def test_when_an_entry_comes_decides_how_it_counts(history, prompt, event, expected):
    hook = next(each for each in hooks_of(history) if (each.prompt.id, each.event) == (prompt, event))
    reply = replies.Reply(hook, "", 0, {}, {"alembic": None}, None, {})
    assert counts(measures.entries(history, [reply])) == expected


def test_an_id_alone_is_no_quotation():
    assert replies.quotes('- trn_1a2b "…came from a *missing*\nidempotency…"', RETRIES)
    assert not replies.quotes("- trn_1a2b in a session on webhooks", RETRIES)


def test_a_session_that_is_only_named_is_a_miss_for_that_reason(history, capsys):
    hook = next(each for each in hooks_of(history) if each.prompt.id == "S4.1")
    brief = json.dumps({"hookSpecificOutput": {"additionalContext": f"- {session_id('S3')[:8]}: ship it"}})
    with scratch_home() as scratch, closing(Engine(scratch, None)) as engine:
        reply = replies.read(history, engine, hook, Output(brief, {}, None))
    report.misses(measures.earlier_work(history, [reply]))
    assert "reason: S3 named, but no turn quoted" in capsys.readouterr().out


def test_a_question_is_answered_by_a_mark_in_the_result(history):
    assert [(each.is_answered, each.rank) for each in questions.ask(history)] == [(True, 1), (False, None)]
    assert not questions.judge(history, history.questions[0], " " * 8000 + RETRIES).is_answered
    early, late = (questions.judge(history, history.questions[0], " " * n + RETRIES) for n in (0, 4000))
    assert (early.is_early, late.is_early, late.is_answered) == (True, False, True)


def test_misses_and_wrong_handovers_are_printed_with_reasons(history, unscored, capsys):
    main(["--data", str(history.folder.parent), "--no-model", "--misses", "--wrong"])
    printed = capsys.readouterr().out
    cases = {each.partition("\n")[0]: each for each in printed.split("\n\n") if "reason:" in each}
    assert [each.partition(", score")[0] for each in cases] == [
        "MISS shop S4.1 (continues) needed S3",
        "WRONG shop S4.2 got S2 at UserPromptSubmit",
        "MISS shop S3.3 (lesson) needed changelog",
        "WRONG shop S4.3 got alembic at UserPromptSubmit",
        "MISS shop Q2 (words)",
    ]
    assert "a short prompt" in cases["MISS shop S3.3 (lesson) needed changelog"]
    assert "| Pooled | 50.0% (1/2) | 50.0% (1/2) | 12.5% (1/8) |" in printed


def test_the_installed_hook_command_gives_the_same_replies(history, capsys):
    with pytest.raises(SystemExit) as ended:
        main(["--data", str(history.folder.parent), "--no-model", "--measure", "entries", "--installed"])
    assert not ended.value.code
    assert " 0 differ" in capsys.readouterr().out


def test_it_is_skipped_with_a_reason_where_there_are_no_histories(tmp_path, capsys):
    main(["--data", str(tmp_path / "absent")])
    assert capsys.readouterr().out.startswith(f"Skipped: {tmp_path / 'absent'} holds no histories")


def test_a_reader_learns_from_the_earlier_sessions_only(history, tmp_path, capsys, monkeypatch):
    home = str(tmp_path / "reading")
    learning.main(["prepare", "shop", home, "--data", str(history.folder.parent)])
    learning.main(["next", home])
    digest = capsys.readouterr().out
    assert "alembic" not in digest
    reply = reply_to(digest, entry(RETRIES, "lesson"), entry("Refund everyone", cites=[RETRIES]))
    monkeypatch.setattr("sys.stdin", io.StringIO(reply))
    learning.main(["submit", home])
    learning.main(["report", home])
    printed = capsys.readouterr().out
    assert f"P1 [lesson] {RETRIES}" in printed
    assert "shop: 2 sessions; 1 digests, 1 replies, 1 proposals, 1 refused" in printed
