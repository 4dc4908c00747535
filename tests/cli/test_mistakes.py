"""Slips that people make are named, and destroy nothing."""

import subprocess

import pytest
from support.mcp_client import mcp_tools
from support.talk import log
from support.user import PROGRAM


def test_an_empty_or_ambiguous_name_purges_no_project(user, shop):
    user.remember("Posts are in Markdown", cwd=user.repository("blog"))
    user.remember("Prices are in cents", cwd=shop)
    (shop / "blog").mkdir()
    assert "empty" in user.fails("purge", "--project", "", "--yes", cwd=shop)
    assert "several projects" in user.fails("purge", "--project", "blog", "--yes", cwd=shop)
    assert len(user.json("entries", "--global")["entries"]) == 2


def test_a_purge_takes_what_was_not_yet_read(user, shop):
    user.remember("Prices are in cents", cwd=shop)
    log(user, shop, "unread", "Rename the pangolin table")
    user.run("purge", "--project", shop, "--yes")
    assert user.json("search", "pangolin", "--global")["sessions"] == []


def test_superseding_with_a_text_that_exists_keeps_kind_pin_and_cues(user):
    rule = user.remember("Never deploy on Friday", "--kind", "boundary", "--pin", "--cue", "ship it")
    user.remember(fact := "The freeze starts on Thursday at noon")
    assert "cannot stand in for a boundary" in user.fails("remember", fact, "--supersedes", rule)
    user.remember(other := "Releases wait for Monday", "--kind", "boundary")
    survivor = user.json("remember", other, "--supersedes", rule)
    assert (survivor["pinned"], survivor["cues"]) == (True, ["ship it"])


def test_a_kind_that_is_not_applied_is_pointed_out(user):
    entry = user.remember("Use tabs in Makefiles")
    assert (
        f"--supersedes {entry}" in user.run("remember", "Use tabs in Makefiles", "--kind", "boundary").stderr
    )


@pytest.mark.parametrize("command", [["search", "x"], ["entries"], ["export"], ["recall"], ["suggestions"]])
def test_a_mistyped_directory_is_refused_and_a_known_one_may_be_gone(user, command):
    (gone := user.home / "gone").mkdir()
    user.remember("Prices are in cents", cwd=gone)
    gone.rmdir()
    user.run(*command, "--cwd", gone)
    assert "no directory" in user.fails(*command, "--cwd", user.home / "goen")


def test_a_month_is_not_read_as_a_day(user):
    assert "not a time" in user.fails("sessions", "--since", "2026-12")


def test_empty_input_leaves_the_preamble(user):
    user.run("preamble", "--set", "Be terse")
    assert "--clear" in user.fails("preamble", "--set")
    assert user.json("preamble")["preamble"] == "Be terse"


def test_a_deleted_working_directory_is_named(user):
    script = 'git init -q gone; cd gone; /bin/rm -rf ../gone; exec "$0" entries'
    done = subprocess.run(["/bin/sh", "-c", script, PROGRAM], capture_output=True, text=True, check=False)
    assert "working directory no longer exists" in done.stderr


def test_tools_filter_by_time_and_say_when_the_pages_have_ended(user, shop):
    log(user, shop, "s1", "Find the deadlock", ("run", "make lockcheck"))
    with mcp_tools(user, shop) as tools:
        assert "lockcheck" in tools.call("timeline", session="s1", since="1h")
        assert "lockcheck" not in tools.call("timeline", session="s1", until="2020-01-01")
        assert "no more" in tools.call("search", query="deadlock", offset=1)
