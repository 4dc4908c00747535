import json

import pytest

TOKEN = "ghp_" + "aB3dE5fG7h" * 3 + "J9kL1m"


@pytest.fixture
def project(user):
    return user.repository("acme")


def listed(user, *arguments, **options):
    return [entry["id"] for entry in user.json("entries", *arguments, **options)["entries"]]


def test_scopes(user, project):
    (project / "src").mkdir()
    here = user.remember("Builds need Node 22", cwd=project / "src")
    everywhere = user.remember("Answer briefly", "--everywhere", "--kind", "Preference")
    domain = user.remember("Prefer pathlib", "--domain", "Python")
    assert listed(user, cwd=project) == [domain, everywhere, here]
    assert listed(user) == [domain, everywhere]
    assert listed(user, "--global", "--kind", "preference") == [everywhere]
    assert user.json("entries", "--limit", "1")["more"] is True
    assert "Choose one" in user.fails("remember", "Text", "--everywhere", "--domain", "go")
    user.run("amend", domain, "--cwd", project, "--pin", "--cue", "file paths")
    assert listed(user, "--without-cues", cwd=project) == [everywhere, here]
    amended = user.json("show", domain[:9].upper())
    assert (amended["scope"], amended["pinned"], amended["cues"]) == ("project", True, ["file paths"])


def test_a_duplicate_returns_the_same_id_however_it_was_saved(user):
    entry = user.remember("Deploy on Tuesdays\nFridays are frozen")
    assert user.remember("-", stdin="\ufeffDeploy on Tuesdays \r\nFridays are frozen\r\n\r\n") == entry


def test_forgetting_restoring_and_superseding(user):
    old = user.remember("Deploy on Tuesdays", "--kind", "decision", "--cue", "release day")
    user.run("forget", old)
    assert listed(user) == []
    assert "forgotten" in user.fails("remember", "Deploy on Tuesdays")
    user.run("restore", old)
    new = user.json("remember", "Deploy on Mondays", "--supersedes", old)
    assert (new["kind"], new["cues"]) == ("decision", ["release day"])
    assert listed(user) == [new["id"]]
    assert listed(user, "--all") == [new["id"], old]
    assert new["id"] in user.fails("remember", "Deploy daily", "--supersedes", old)


def test_a_source_is_a_turn_that_exists(user):
    user.add_sample("codex")
    user.run("sync")
    session = user.json("sessions", "--global")["sessions"][0]["id"]
    turn = user.json("show", session)["turns"][0]["id"]
    assert user.json("remember", "Postgres it is", "--source", turn[:12])["sources"] == [turn]
    assert user.json("show", turn)["session"] == session
    assert "No turn" in user.fails("remember", "Something else", "--source", "trn_zz")


def test_secrets_are_never_stored(user):
    result = user.run("remember", f"Push with {TOKEN}", "--cue", f"token {TOKEN}")
    assert "secret was left out" in result.stderr
    assert TOKEN.encode() not in user.stored_bytes()
    assert {path.stat().st_mode & 0o077 for path in (user.data, *user.data.iterdir())} == {0}


@pytest.mark.parametrize("command", ["entries", "sessions", "recalls", "recall", "status", "agents"])
def test_reading_needs_no_store_and_makes_none(user, command):
    assert isinstance(json.loads(user.run(command, "--json").stdout), dict)
    assert not user.data.exists()
