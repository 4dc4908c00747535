"""A recap or a fix that the user marked as wrong reaches no agent, and the mark is a record like any other."""

import json

import pytest
from support.claude_log import ClaudeLog
from support.mcp_client import mcp_tools

from backstory.agents.kit.events import Did, Failed, Said
from backstory.archive import correcting
from backstory.archive.ingest.batch import Batch
from backstory.errors import InvalidInputError
from backstory.model import Session
from backstory.store import ids
from backstory.store.archive import corrections, sessions, steps
from backstory.store.erasure import purges

GOAL = "Move the zeppelin ballast calculation into the hydrostatics module"
OUTCOME = "The ballast calculation now lives in hydrostatics.py, and the trim tables are regenerated from it."
ERROR = "SchemaDrift: the database is behind revision gondola"
WORDS = "The okapi tables were never regenerated."


def work(user, cwd, name="earlier", remedy="make migrate"):
    log = ClaudeLog(user, name, cwd, gitBranch="ballast").title("Ballast").ask(GOAL)
    log.call("Edit", file_path=f"{cwd}/hydrostatics.py").result("ok")
    log.call("Bash", command="make test").result(ERROR, failed=True)
    log.call("Bash", command=remedy).result("ok")
    log.call("Bash", command="make test").result("ok").reply(OUTCOME)
    user.run("sync")


def failed_step(store, session):
    return steps.latest_actions(store, session.number, 1, failed=True)[0].id


def at_failure(user, cwd, session):
    call = {"tool_name": "Bash", "tool_input": {"command": "make test"}, "error": ERROR}
    return user.hook("PostToolUseFailure", cwd, session=session, **call)


@pytest.fixture
def earlier(user, store, shop):
    user.git(shop, "checkout", "-b", "ballast")
    work(user, shop)
    return ids.session(store, "earlier")


@pytest.fixture
def tools(user, shop):
    with mcp_tools(user, shop) as connected:
        yield connected


def test_a_wrong_recap_gives_way_to_nothing_or_to_the_users_words(user, store, shop, earlier, tools):
    def handed(session):
        return [
            user.hook("SessionStart", shop, session=f"{session}-start", source="startup"),
            user.hook("UserPromptSubmit", shop, session=session, prompt="go on with the zeppelin ballast"),
            tools.call("timeline"),
            json.dumps(user.json("recap", "earlier")),
        ]

    correcting.mark(store, earlier, text=WORDS)
    assert [(WORDS in text, "trim tables" in text) for text in handed("a")] == [(True, False)] * 4
    assert WORDS in user.run("handoff", "earlier").stdout
    correcting.mark(store, earlier)
    assert not any(WORDS in text or "trim tables" in text for text in handed("b"))
    assert "recap as wrong" in tools.call("get", id="handoff/earlier")
    correcting.unmark(store, earlier)
    assert all("trim tables" in text for text in handed("c"))


def test_a_wrong_fix_is_not_handed_over_from_any_session_that_repeated_it(user, store, shop, earlier):
    def handed(session):
        found = json.dumps(user.json("search", ERROR, cwd=shop)["fixes"])
        return at_failure(user, shop, session), found

    work(user, shop, "repeated")
    step = failed_step(store, earlier)
    correcting.mark(store, earlier, step)
    assert handed("a") == ("", "[]")
    correcting.mark(store, earlier, step, WORDS)
    assert [(WORDS in text, "make migrate" in text) for text in handed("b")] == [(True, False)] * 2
    correcting.unmark(store, earlier, step)
    assert all("make migrate" in text for text in handed("c"))


def test_another_fix_of_the_same_error_stands(user, store, shop, earlier):
    work(user, shop, "otherwise", remedy="alembic upgrade head")
    other = ids.session(store, "otherwise")
    correcting.mark(store, other, failed_step(store, other))
    assert "make migrate" in at_failure(user, shop, "a")


def test_a_mark_outlasts_reading_again_and_a_rebuild(user, store, shop, earlier):
    correcting.mark(store, earlier, failed_step(store, earlier), WORDS)
    store.connection.close()
    user.run("sync", "--reread")
    user.run("doctor", "--rebuild", check=False)
    assert WORDS in at_failure(user, shop, "a")


@pytest.mark.parametrize("purged", ["session", "step"])
def test_a_correction_syncs_and_is_erased_with_what_it_corrects(hub, purged):
    laptop, desktop = hub.replica("laptop"), hub.replica("desktop")
    batch = Batch(laptop.store)
    for event in (Said("s", "1", "user", GOAL), Did("s", "2", "Bash", "make test"), Failed("s", "2", ERROR)):
        batch.add("codex", event, 1)
    batch.commit()
    hub.settle()
    session = sessions.get(desktop.store, "codex", "s")
    step = failed_step(desktop.store, session)
    correcting.mark(desktop.store, session, step, WORDS)
    hub.settle()
    assert corrections.of(laptop.store, session, step).text == WORDS
    purges.purge(laptop.store, step if purged == "step" else "codex/s")
    hub.settle()
    assert b"okapi" not in laptop.stored_bytes() + desktop.stored_bytes() + hub.logged()


def test_a_later_redaction_reaches_the_words_also_of_a_mark_that_was_undone(user, store, earlier):
    correcting.mark(store, earlier, text=WORDS)
    correcting.unmark(store, earlier)
    correcting.mark(store, earlier, failed_step(store, earlier), WORDS)
    store.connection.close()
    (user.data / "config.toml").write_text('redact_patterns = ["okapi"]')
    user.run("redact", "--yes")
    assert b"okapi tables" not in user.stored_bytes()


def test_the_words_are_redacted_and_bounded(store):
    session = Session(1, "s", "codex", "interactive", None, None, None, "", None, None, 0, 0, 0, "")
    correcting.mark(store, session, text="Export\r\n GITHUB_TOKEN=ghp_" + "a1B2" * 9)
    assert corrections.of(store, session).text.startswith("Export GITHUB_TOKEN=")
    assert "a1B2" not in corrections.of(store, session).text
    for text in ("word " * 101, "漢" * 400):
        with pytest.raises(InvalidInputError, match="at most 500"):
            correcting.mark(store, session, text=text)
