"""Learning by itself, after the background sync that the end of a turn asks for."""

import json
import shlex
import sys

import pytest
from support.learning import SCRIPTED_MODEL, SQUASH
from support.talk import log

from backstory import settings
from backstory.app.learning import automatic
from backstory.app.learning.programs import INSIDE_A_RUN
from backstory.app.sync.reading import sync
from backstory.memory import suggestions
from backstory.memory.learn import undoing
from backstory.model import DAY
from backstory.text import times


def configure(user, program=SCRIPTED_MODEL, tokens=50_000):
    (script := user.home / "model.py").write_text(f"import os; os.chdir({str(user.home)!r})\n{program}")
    command = shlex.join([sys.executable, "-S", str(script)])
    user.data.mkdir(exist_ok=True)
    (user.data / "config.toml").write_text(
        f"learn_command = {json.dumps(command)}\nlearn_daily_tokens = {tokens}\n"
    )


def asked(user):
    return len((user.home / "asked").read_text()) if (user.home / "asked").exists() else 0


@pytest.fixture
def after_a_sync(user, store):
    def after_a_sync(**variables):
        sync(store, user.env)
        automatic.learn_if_due(settings.load(user.env), user.env | variables)
        return asked(user)

    return after_a_sync


def test_a_background_sync_learns_only_if_the_users_file_says_so(user, shop):
    log(user, shop, "s1", SQUASH, age=DAY)
    for tokens, times_asked in ((0, 0), (50_000, 1)):
        configure(user, tokens=tokens)
        (user.data / "sync.wanted").touch()
        user.run("sync", "--background", env={"BACKSTORY_LEARN_DAILY_TOKENS": "9000"})
        assert asked(user) == times_asked
    assert [each["reason"] for each in user.json("suggestions", cwd=shop)["suggestions"]] == ["learnt"]
    assert user.json("entries", cwd=shop)["entries"] == []


def test_it_waits_for_the_end_and_neither_nests_nor_rereads_what_was_taken_back(
    user, shop, store, after_a_sync
):
    configure(user)
    log(user, shop, "s1", "still at work")
    assert after_a_sync() == 0
    log(user, shop, "s2", SQUASH, age=DAY)
    assert after_a_sync(**{INSIDE_A_RUN: "1"}) == 0
    assert (after_a_sync(), suggestions.count(store, None)) == (1, 1)
    undoing.undo(store)
    assert (after_a_sync(), suggestions.count(store, None)) == (1, 0)


def test_it_keeps_to_the_days_budget(user, shop, after_a_sync, monkeypatch):
    configure(user, tokens=2500)
    log(user, shop, "s1", *(f"{n}. " + "Rename the ledger column. " * 20 for n in range(40)), age=DAY)
    assert [after_a_sync(), after_a_sync()] == [1, 1]
    tomorrow = times.now() + DAY
    monkeypatch.setattr(times, "now", lambda: tomorrow)
    assert [after_a_sync(), after_a_sync()] == [2, 2]


def test_a_failure_is_logged_and_not_tried_again_at_once(user, shop, after_a_sync):
    configure(user, SCRIPTED_MODEL + "sys.exit('rate limit reached')")
    log(user, shop, "s1", SQUASH, age=DAY)
    assert [after_a_sync(), after_a_sync()] == [1, 1]
    logged = (user.data / "backstory.log").read_text()
    assert "error learn The command ended with status 1" in logged
    assert "Squash" not in logged


def test_a_budget_that_no_digest_fits_is_refused(user):
    configure(user, tokens=500)
    assert "learn_daily_tokens" in user.fails("learn")
