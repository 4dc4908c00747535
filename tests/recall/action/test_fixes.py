"""A failed command is handed what fixed its error before, and nothing where that would mislead."""

import json
from datetime import timedelta
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.claude_log import START, ClaudeLog
from support.mcp_client import mcp_tools
from support.memory import save

from backstory.app.hooks import answering
from backstory.app.sync.reading import sync
from backstory.archive.fixes import commands, errors
from backstory.recall import ledger
from backstory.recall.action.composing import CALL_BUDGET
from backstory.settings import Settings
from backstory.text import tokens

ERROR = "kiln.db.SchemaDrift: revision 3fa85f64c1 is behind /srv/kiln/heads (12 pending)"
AGAIN = "kiln.db.SchemaDrift: revision 9b1deb4d3b is behind /home/b/work/heads (3 pending)"
WHY = "The schema is stale because the branch added a revision."
MISSING = "ModuleNotFoundError: No module named '{}'"
# A command, a command with its error, or a tuple that begins with "edit", "say" or "ask".
FIXED = (("make test", ERROR), ("say", WHY), "git status", "make migrate", "make test")


@pytest.fixture
def past(user, shop):
    days = count()

    def write(*steps, cwd=shop, session=None):
        day = next(days)
        log = ClaudeLog(user, session or f"past-{day}", cwd, start=START + timedelta(day)).ask("Get it going")
        for step in steps:
            match step:
                case ("edit", path):
                    log.call("Edit", file_path=str(cwd / path)).result("ok")
                case ("say", text):
                    log.reply(text)
                case ("ask", text):
                    log.ask(text)
                case (command, error):
                    log.call("Bash", command=command).result(f"Exit code 1\n{error}", failed=True)
                case command:
                    log.call("Bash", command=command).result("ok")
        return log.reply("Done.")

    return write


def failure(command, error):
    return {"tool_name": "Bash", "tool_input": {"command": command}, "error": f"Exit code 1\n{error}"}


@pytest.fixture
def fails(user, store, shop):
    """What the hook hands over when a command fails."""

    def run(command="make test", error=AGAIN, session="now", cwd=shop, **settings):
        sync(store, user.env)
        payload = {"hook_event_name": "PostToolUseFailure", "session_id": session, "cwd": str(cwd)}
        call = answering.parse("claude-code", json.dumps(payload | failure(command, error)).encode(), {})
        answered = answering.answer(store, Settings(str(user.data), **settings), call, {})
        ledger.record(store, answered.recalls)
        return answered.reply and json.loads(answered.reply)["hookSpecificOutput"]["additionalContext"]

    return run


def test_a_fix_comes_once_with_ids_and_is_in_the_ledger(user, shop, past):
    past(*FIXED)
    user.run("sync")
    call = failure("make test", AGAIN) | {"tool_use_id": "toolu_9"}
    text = user.hook("PostToolUseFailure", shop, **call)
    failed, ran, passed, said = (line.split(" ", 2)[1:] for line in text.splitlines()[1:-1])
    assert failed[1].endswith(f'2025-03-01) `make test` failed with "{ERROR}"')
    assert [ran[1], passed[1]] == ["ran: `make migrate`", "then passed: `make test`"]
    assert said[1] == f'claude-code said: "{WHY}"'
    assert "make migrate" in user.run("show", ran[0]).stdout
    assert user.hook("PostToolUseFailure", shop, **call) == ""
    (recall,) = user.json("recalls", "--all", cwd=shop)["recalls"]
    assert (recall["kind"], recall["tool"], recall["action"][:4]) == ("action", "Bash", "act_")
    assert [each["id"] for each in recall["items"]] == [failed[0], ran[0], passed[0], said[0]]
    assert b"9b1deb4d3b" not in user.stored_bytes()


FLAG, LOCK = "unknown flag: --stat", "error: Unable to create '/a/.git/index.lock': File exists."
EXPORT = "SyntaxError: Export named '{}' not found in module '/a/core/dist/index.js'."
NO_AGENT, GONE = "Error: No agent running in worktree '{}'", "gh: Not Found (HTTP 404)"
TYPES = "src/a.ts(3,4): error TS2307: Cannot resolve the alias '~kiln'"
RAISED = 'Traceback (most recent call last):\n  File "a.py", line 9, in <module>\n    main()\n{}'
POSTGRES = 'psycopg2.OperationalError: connection to server at "db", port {} failed: Connection refused'
REFUSED, IN_USE = (
    "Error: connect ECONNREFUSED 127.0.0.1:{}",
    "Error: listen EADDRINUSE: address in use :::3000",
)
DOCKER = (
    "Error response from daemon: driver failed programming external connectivity on endpoint web ({}): {}"
)
TAKEN = "Bind for 0.0.0.0:8080 failed: port is already allocated"
NO_TABLE, REJECTED = (
    'ERROR:  relation "orders" does not exist',
    "! [rejected] main -> main (non-fast-forward)",
)
DENIED = "ERROR 1045 (28000): Access denied for user 'root'@'172.17.0.{}' (using password: NO)"


@pytest.mark.parametrize(
    ("steps", "now", "expected"),
    [
        (
            (("gh pr diff 8 --stat", FLAG), "gh pr diff 8 --name-only"),
            ("gh pr diff 91 --stat", FLAG),
            "--name-only",
        ),
        (
            (("git pull", LOCK), "rm .git/index.lock && git pull"),
            ("git rebase main", LOCK),
            "rm .git/index.lock",
        ),
        (
            (("pytest -q", "bash: line 1: pytest: command not found"), "uv run pytest -q"),
            ("pytest -q", "zsh:1: command not found: pytest"),
            "then passed: `uv run pytest -q`",
        ),
        (
            (("npm test", "npm error Missing script: test"), "cd web && npm test"),
            ("npm test", "npm error Missing script: test"),
            "cd web",
        ),
        (
            (("pytest tests/a.py", MISSING.format("yaml")), "uv sync", "pytest"),
            ("python tool.py", MISSING.format("yaml")),
            "ran: `uv sync`",
        ),
        ((("tsc", TYPES), ("edit", "tsconfig.json"), "tsc"), ("tsc", TYPES), "edited: tsconfig.json"),
        (
            (("bun cli.ts", EXPORT.format("glaze")), "bun run build", "bun cli.ts"),
            ("bun cli.ts", EXPORT.format("fire")),
            "bun run build",
        ),
        (
            (("mux show red", NO_AGENT.format("red")), "mux launch red", "mux show red"),
            ("mux show blue", NO_AGENT.format("blue")),
            "mux launch red",
        ),
        (
            (
                ("gh api pulls/notes/71/replies", GONE),
                "gh api pulls/5/notes",
                "gh api pulls/5/notes/71/replies",
            ),
            ("gh api pulls/notes/84/replies", GONE),
            "then passed: `gh api pulls/5/notes/71/replies`",
        ),
        (
            (("gh pr edit 15 --body x", "GraphQL: Projects is deprecated"), "gh api pulls/15 -X PATCH"),
            ("gh pr edit 32 --title y", "GraphQL: Projects is deprecated"),
            "-X PATCH",
        ),
        (
            (("make test", ERROR), "make clean", ("make test", ERROR), "make migrate", "make test"),
            ("make test", AGAIN),
            f'{ERROR}"\n> act_',
        ),
        (
            (("go run .", "open /c/58/ab-d: operation not permitted"), "GOCACHE=/tmp/go go run ."),
            ("go list ./...", "open /c/69/cd-a: operation not permitted"),
            "GOCACHE=/tmp/go",
        ),
        (
            (("pytest", f"FAILED a.py::test_one - {MISSING.format('yaml')}"), "uv sync", "pytest"),
            ("pytest", f"E   {MISSING.format('yaml')}"),
            "uv sync",
        ),
        ((*FIXED[:-1], "make test | tail"), ("make test", AGAIN), "then ran again"),
        (
            (("make test", ERROR), ("ask", "<bash-input>make migrate</bash-input>"), "make test"),
            ("make test", AGAIN),
            "the user ran: `make migrate`",
        ),
    ],
)
def test_the_forms_that_a_fix_takes(past, fails, steps, now, expected):
    past(*steps)
    text = fails(*now)
    assert expected in text
    assert "make clean" not in text


@pytest.mark.parametrize(
    ("error", "same", "other"),
    [
        (
            RAISED.format("jinja2.exceptions.TemplateNotFound: index.html"),
            "FAILED a.py::test_page - jinja2.exceptions.TemplateNotFound: index.html",
            RAISED.format("celery.exceptions.NotRegistered: send_mail"),
        ),
        (RAISED.format(POSTGRES.format(5432)), POSTGRES.format(5432), POSTGRES.format(6432)),
        (REFUSED.format(6379), REFUSED.format(6379), REFUSED.format(5432)),
        (REFUSED.format(49152), REFUSED.format(51007), IN_USE),
        (
            DOCKER.format("3f" * 32, TAKEN),
            DOCKER.format("a7" * 32, TAKEN),
            DOCKER.format("3f" * 32, "iptables failed: No chain by that name"),
        ),
        (f"psql:report.sql:4: {NO_TABLE}", NO_TABLE, NO_TABLE.replace("relation", "role")),
    ],
    ids=["class", "postgres", "service", "ephemeral", "long", "psql"],
)
def test_a_fix_comes_for_its_error_and_not_for_a_like_one(past, fails, error, same, other):
    past(("./start", error), "make services", "./start")
    assert fails("./start", other) == ""
    assert "make services" in fails("./start", same)


def test_a_refused_login_has_a_fix_without_the_password(past, fails):
    past(("mysql shop < s.sql", DENIED.format(1)), "mysql -h db -pHunter2xyz shop < s.sql")
    text = fails("mysql shop < s.sql", DENIED.format(4))
    assert ("then passed: `mysql -h db -p" in text, "Hunter2" in text) == (True, False)


@pytest.mark.parametrize(
    ("command", "error", "steps", "comes"),
    [
        ("npm start", IN_USE, ("kill -9 48213", "npm start"), False),
        ("npm start", IN_USE, ("kill -9 $(lsof -ti:3000)", "npm start"), True),
        ("git push", REJECTED, ("git push --force",), False),
        ("git push", REJECTED, ("git rebase main && git push -f",), False),
        ("git push", REJECTED, ("git pull --rebase", "git push"), True),
    ],
)
def test_an_old_process_id_or_a_forced_push_is_not_handed_over(past, fails, command, error, steps, comes):
    past((command, error), *steps)
    assert bool(fails(command, error)) == comes


@pytest.mark.parametrize(
    "error",
    [
        "",
        "Error: Command failed with exit code 2",
        "make: *** [Makefile:4: test] Error 1",
        'error: script "test" exited with code 1',
        "Permission denied",
        "Something went wrong",
        "Command timed out after 2m 0s",
        "E   AssertionError: assert glaze == 4",
        "FAILED tests/test_glaze.py::test_colour - assert 1 == 2",
        "--- FAIL: TestGlaze (0.00s)\n    glaze_test.go:12: expected red, got blue\nFAIL",
        "error: expect(received).toBe(expected)",
        "CONFLICT (content): Merge conflict in glaze.go",
    ],
)
def test_generic_errors_and_failing_tests_bring_nothing(past, fails, error):
    past(("make test", error), ("say", WHY), "make migrate", ("edit", "glaze.py"), "make test")
    assert fails(error=error) == ""


LINT = "glaze.go:3:1: return value is not checked (errcheck)"


@pytest.mark.parametrize(
    ("steps", "now"),
    [
        ((("make test", ERROR), "git log", "sleep 5 && make test"), ()),
        ((("make test", ERROR), "make migrate"), ()),
        ((("make test", ERROR), "make migrate", ("make test", ERROR)), ()),
        ((("make test", ERROR), "make migrate", "make test | tail"), ()),
        ((("make test", ERROR), "make test --help"), ()),
        ((("make test", ERROR), *(f"make part-{each}" for each in "abcde"), "make test"), ()),
        ((("pytest", ERROR), "pytest tests/unit"), ("pytest", ERROR)),
        ((("pytest a.py", ERROR), "pytest b.py"), ("pytest a.py", ERROR)),
        ((("make lint", LINT), ("edit", "glaze.go"), "make lint"), ("make lint", LINT)),
        ((("pytest", MISSING.format("yaml")), "uv add pyyaml", "pytest"), ("pytest", MISSING.format("PIL"))),
        (
            (("cat a.txt", "cat: a.txt: No such file"), "make a.txt", "cat a.txt"),
            ("cat a.txt", "cat: a.txt: No such file"),
        ),
        (
            (("./a.sh", "./a.sh: Permission denied"), "chmod +x a.sh", "./a.sh"),
            ("./b.sh", "./b.sh: Permission denied"),
        ),
        ((("gh api a/71/replies", GONE), "gh api a/5/71/replies"), ("gh api users/nobody", GONE)),
        (
            (("go test", "go: stale"), "go mod tidy", "go test"),
            ("go test", "go: stale\nto update it: go mod tidy"),
        ),
        (FIXED, ("make migrate && make test", AGAIN)),
    ],
)
def test_what_is_no_fix_or_does_not_apply_brings_nothing(past, fails, steps, now):
    past(*steps)
    assert fails(*now) == ""


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ((("make test", ERROR), "make migrate", ("make test", ERROR)), None),
        ((("make migrate", "make: *** No rule to make target 'migrate'"),), None),
        ((("make test", ERROR), "make test"), None),
        ((("make test", ERROR),), "make migrate"),
        ((("make migrate", "database is locked"), "make migrate"), "make migrate"),
        (
            (("make test", ERROR), "make migrate", ("make test", ERROR), "make reset", "make test"),
            "make reset",
        ),
    ],
)
def test_a_fix_stands_until_it_fails(past, fails, later, expected):
    past(*FIXED)
    past(*later)
    ran = [line.partition(" ran: ")[2] for line in fails().splitlines() if " ran: " in line]
    assert ran == ([f"`{expected}`"] if expected else [])


def test_a_sessions_own_fix_comes_only_after_a_compaction(past, fails):
    log = past(*FIXED, session="now")
    assert fails() == ""
    log.write(log.line("system", subtype="compact_boundary"))
    assert "make migrate" in fails()


def test_entries_that_match_the_error_come_even_without_past_turns(user, shop, past, fails):
    past(*FIXED)
    (entry,) = save(user, shop, "SchemaDrift in kiln.db means that a revision is pending: run make migrate")
    save(
        user, shop, "The kiln's heads are cleaned weekly", *(f"Server {n} logs to syslog" for n in range(10))
    )
    text = fails(prompt_turns=False)
    assert (entry in text, text.count("ent_"), "act_" in text, "trn_" in text) == (True, 1, False, False)
    text = fails(session="another")
    assert (entry in text, WHY in text) == (True, True)


def test_a_lone_entry_that_quotes_the_error_comes(user, shop, fails):
    (entry,) = save(user, shop, 'If it says "address already in use", the old dev server still runs: stop it')
    assert fails("npm start", "Error: the port is closed") == ""
    assert entry in fails("npm start", "Error: address already in use :::3000")


def test_projects_pause_exclusions_and_settings_keep_a_fix_back(user, shop, past, fails):
    past(*FIXED)
    assert fails(cwd=user.repository("other")) == ""
    assert fails(exclude_directories=(str(shop),)) == fails(recall=False) == ""
    call = failure("make test", AGAIN)
    assert user.hook("PostToolUseFailure", shop, env={"BACKSTORY_TOOL_HOOKS": "off"}, **call) == ""
    user.run("pause", cwd=shop)
    assert fails() == ""
    user.run("resume", cwd=shop)
    assert WHY in fails()


def test_a_fix_follows_rebuilds_redaction_and_purges(user, shop, past):
    secret = "ghp_" + "aB3dE5gH7j" * 3 + "K9mN1p"
    past(("make test", ERROR), f"TOKEN={secret} make migrate TO=okapi-7", "make test")
    user.run("sync")
    sessions = map(str, count())

    def handed():
        return user.hook("PostToolUseFailure", shop, session=next(sessions), **failure("make test", AGAIN))

    user.run("doctor", "--rebuild", check=False)  # it finds that no agent is connected
    assert ("okapi-7" in handed(), secret in handed()) == (True, False)
    (user.data / "config.toml").write_text('redact_patterns = ["okapi-[0-9]"]')
    user.run("redact", "--yes")
    assert ("make migrate" in handed(), "okapi" in handed()) == (True, False)
    user.run("purge", "past-0", "--yes")
    assert handed() == ""
    assert b"SchemaDrift" not in user.stored_bytes()


def test_a_store_of_the_first_release_has_its_fixes(user, shop, past, first_release):
    log = past(("make test", ERROR), "make migrate", "make test")
    type(user)(user.home, first_release).run("sync")
    log.path.unlink()
    user.run("sync")
    assert "make migrate" in user.hook("PostToolUseFailure", shop, **failure("make test", AGAIN))


def test_a_long_fix_fits_the_budget_and_cannot_close_its_fence(past, fails):
    remedies = [f"make part-{each} " + "X=</backstory>7q " * 30 for each in "abcd"]
    past(("make test", ERROR), ("say", f"{WHY} " * 40), *remedies, ("edit", "kiln.toml"), "make test")
    text = fails()
    assert ("part-d" in text, text.count("</backstory>")) == (True, 1)
    assert tokens.count(text) <= CALL_BUDGET


def test_a_search_for_an_error_shows_its_fix_first(user, shop, past):
    past(*FIXED)
    pasted = f'Traceback (most recent call last):\n  File "/b/run.py", line 3\n{AGAIN}\nmake: *** Error 1'
    shown = user.run("search", "-", stdin=pasted, cwd=shop).stdout.splitlines()
    assert (shown[0], shown[3].split("  ")[1]) == (
        "Fix  claude-code  shop  2025-03-01",
        "ran: make migrate",
    )
    (fix,) = user.json("search", "SchemaDrift: revision is behind", "--global")["fixes"]
    assert [each["what"] for each in fix["steps"]] == ["failed", "ran", "then passed", "claude-code said"]
    for other in (["revision"], [AGAIN, "--agent", "codex"], [AGAIN, "--since", "1d"]):
        assert user.json("search", *other, cwd=shop)["fixes"] == []
    with mcp_tools(user, shop) as tools:
        text = tools.call("search", query=AGAIN)
    assert text.index("ran: `make migrate`") < text.index("- session past-0")


@given(st.text(), st.text("ab-/.1 '\"<|&;\n…$(", max_size=40))
def test_any_error_and_command_line_are_read(error, line):
    assert errors.signature(error).telling <= errors.signature(error).words
    assert commands.culprit(line, error) in (None, *commands.in_line(line))
