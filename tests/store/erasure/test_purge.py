import json

import pytest
from support.claude_log import ClaudeLog
from support.hub import HubProcess
from support.mcp_client import mcp_tools
from support.user import SAMPLES

from backstory.app import purge
from backstory.memory import agent_writes, suggestions
from backstory.memory.entries import Draft
from backstory.model import EVERYWHERE
from backstory.store import database
from backstory.store.erasure import purges


def is_gone(user, word="okapi"):
    return word.encode() not in user.stored_bytes().lower()


def read_again(user):
    with database.open_store(str(user.data)) as store:
        store.run("DELETE FROM sources; DELETE FROM imports")
    user.run("sync")


def test_an_entry_goes_with_its_versions_and_cues_and_only_on_yes(user):
    first = user.remember("The okapi contract ends in May", "--cue", "okapi renewal")
    second = user.remember("The okapi contract ends in June", "--supersedes", first)
    kept = user.remember("Deploys go out on Tuesdays")
    preview = user.run("purge", second[:10])
    assert "2 entries" in preview.stdout
    assert all(limit in preview.stderr for limit in ("backups", "agents' own logs", "conversations", "--yes"))
    assert user.json("show", first)

    with database.open_store(str(user.data)):  # as the worker does, which keeps the write-ahead log alive
        assert "okapi" not in user.run("purge", second, "--yes").stdout
        assert is_gone(user)
    assert [each["id"] for each in user.json("entries", "--all")["entries"]] == [kept]
    assert "No entry" in user.fails("restore", first)


def test_an_entry_takes_along_the_proposal_that_it_came_from(user):
    with database.open_store(str(user.data)) as store:
        agent_writes.remember(store, Draft("Never name the okapi", "boundary", author="codex"), EVERYWHERE)
        entry = suggestions.accept(store, suggestions.waiting(store, None, limit=1)[0].id)
    user.run("purge", entry.id, "--yes")
    assert is_gone(user)


def test_a_note_does_not_come_back_from_a_memory_file(user):
    folder = ClaudeLog(user, "s1").talk("Hello there", "Hello").path.parent / "memory"
    folder.mkdir()
    (folder / "note.md").write_text("The okapi contract ends in May")
    user.run("sync")
    user.run("purge", user.json("entries")["entries"][0]["id"], "--yes")
    (folder / "note.md").rename(folder / "moved.md")
    read_again(user)
    assert is_gone(user)


def test_a_turn_goes_with_its_title_and_suggestion_and_names_its_copies(user):
    said = "Never mention the okapi contract in commits."
    ClaudeLog(user, "s1").talk(said, "Understood", "Fix the build", "Fixed").title(said[:30] + "…")
    ClaudeLog(user, "s2").talk("Hello there", f"You said: {said}")
    user.run("sync")
    assert user.json("suggestions")["suggestions"]
    (copy,) = user.json("purge", user.json("show", "s1")["turns"][0]["id"], "--yes")["copies"]
    user.run("purge", copy, "--yes")
    assert is_gone(user)
    read_again(user)
    assert is_gone(user)
    assert [each["text"] for each in user.json("show", "s1")["turns"]] == [
        "Understood",
        "Fix the build",
        "Fixed",
    ]


def test_a_session_goes_with_its_subagents_and_stays_gone_as_its_log_grows(user):
    log = ClaudeLog(user, "s1").talk("Read the okapi contract", "I will").title("Okapi")
    log.call("Bash", command="cat okapi.txt").result("error: okapi.txt is locked", failed=True)
    ClaudeLog(user, "s1", agentId="a1", isSidechain=True).talk("Find the okapi clause", "Found")
    user.run("sync")
    counts = user.json("purge", "s1", "--yes")["counts"]
    assert (counts["sessions"], counts["turns"], counts["actions"]) == (2, 4, 1)
    log.ask("More on the okapi")
    read_again(user)
    assert is_gone(user)


def test_a_project_goes_whole_and_can_start_anew(user):
    client, other = user.repository("client"), user.repository("other")
    ClaudeLog(user, "s1", client).talk("Read the okapi contract", "I will")
    ClaudeLog(user, "s2", other).talk("Plain work", "Done")
    user.run("sync")
    user.remember("The okapi contract ends in May", cwd=client)
    user.run("topic", "new", "okapi", "--spec", "Renew the okapi contract", cwd=client)
    user.run("purge", "--project", "client", "--yes")
    read_again(user)
    assert is_gone(user)
    assert [each["name"] for each in user.json("projects")["projects"]] == ["other"]
    ClaudeLog(user, "s3", client).talk("A fresh start", "Yes")
    user.run("sync")
    assert [each["id"] for each in user.json("sessions", cwd=client)["sessions"]] == ["s3"]


@pytest.mark.parametrize("agent", sorted(path.parent.name for path in SAMPLES.glob("*/home")))
def test_no_reader_keeps_text_of_its_own(user, agent):
    user.add_sample(agent)
    user.run("sync")
    with database.open_store(str(user.data)) as store:
        sql = "SELECT text FROM steps WHERE role != 'recall' UNION SELECT title FROM sessions"
        texts = [text.encode()[:40] for text in store.column(sql) if text and " " in text[15:]]
        for target in store.column("SELECT agent || '/' || id FROM sessions UNION SELECT id FROM entries"):
            purges.purge(store, target)
        purge.purge(store, "ent_000000000000")
    stored = user.stored_bytes()
    assert texts
    assert [text for text in texts if text in stored] == []


def test_it_reaches_the_hub_and_every_device_also_after_the_hub_was_down(tmp_path):
    hub = HubProcess(tmp_path / "hub").start()
    try:
        laptop, desktop = hub.device(tmp_path / "laptop"), hub.device(tmp_path / "desktop")
        ClaudeLog(laptop, "s1").talk("See TICKET-4711", "I will")
        okapi, tapir = (laptop.remember(text) for text in ("The okapi contract", "Tapir deal is off"))
        laptop.run("sync")
        desktop.run("sync")
        desktop.run("purge", okapi, "--yes")
        desktop.run("redact", "--yes", env={"BACKSTORY_REDACT_PATTERNS": r"TICKET-\d+"})
        assert is_gone(hub.user)
        hub.kill()
        assert "erased here" in desktop.fails("purge", tapir, "--yes")
        assert is_gone(desktop, "tapir")
        hub.start()
        desktop.run("sync")
        laptop.run("sync")
        for word in ("okapi", "tapir", "ticket-4711"):
            assert all(is_gone(each, word) for each in (hub.user, laptop, desktop))
    finally:
        hub.kill()


def test_the_users_patterns_apply_to_what_is_stored(user):
    log = ClaudeLog(user, "s1").talk("Never close OKAPI-4711 unasked.", "Fine").title("On OKAPI-4711")
    log.call("Bash", command="jira view OKAPI-4711").result("error: OKAPI-4711 is closed", failed=True)
    user.run("sync")
    entry = user.remember("OKAPI-4711 is the audit", "--cue", "about OKAPI-4711")
    (user.data / "config.toml").write_text(r"redact_patterns = ['[O]KAPI-\d+']")
    assert "Would blank 6 matches" in user.run("redact").stdout
    assert not is_gone(user)
    user.run("redact", "--yes")
    assert is_gone(user)
    read_again(user)
    assert is_gone(user)
    assert user.json("search", "audit")["entries"][0]["id"] == entry
    assert user.json("redact")["matches"] == 0


@pytest.mark.parametrize("secret", ["OKAPI-4711", "ghp_" + "Okapi7Qz" * 4 + "9xYz"])
def test_no_way_of_writing_stores_a_secret(user, secret):
    user.remember("Unrelated")
    with mcp_tools(user, user.home) as tools:
        tools.call("brief")
        (user.data / "config.toml").write_text(r"redact_patterns = ['OKAPI-\d+']")
        tools.call("remember", text=f"From a tool: {secret}", cues=[f"cue {secret}"])
        tools.call("remember", text=f"Never share {secret}", kind="boundary", quotation=f"hide {secret}")
        assert "purge" not in [tool.name for tool in tools.listed()]
    log = ClaudeLog(user, "s1", gitBranch=f"fix/{secret}").talk(f"Use {secret}", secret).title(secret)
    log.call("Bash", command=f"login {secret}").result(f"error: bad {secret}", failed=True)
    log.call("Read", file_path=f"/keys/{secret}").write(f'{{"broken": {secret}\n'.encode())
    (log.path.parent / "memory").mkdir()
    (log.path.parent / "memory" / "note.md").write_text(f"A note on {secret}")
    user.run("sync")
    user.run("amend", user.remember(f"Typed {secret}", "--cue", secret), "--cue", f"more {secret}")
    user.run(
        "import", "-", stdin=json.dumps({"text": f"Imported {secret}", "cues": [secret], "everywhere": True})
    )
    user.run("topic", "new", "audit", "--spec", f"Rotate {secret}")
    user.run("topic", "amend", "audit", "--spec", f"Revoke {secret}")
    user.run("topic", "use", "audit", "--branch", f"fix/{secret}", check=False)
    user.run("topic", "new", secret, check=False)
    user.run("preamble", "--set", f"Mine is {secret}")
    user.hook("UserPromptSubmit", user.home, prompt=f"Why is {secret} refused?")
    user.run("backup", user.data / "backups" / "mine")
    exported = user.run("export").stdout + user.run("export", "--session", "s1").stdout
    assert exported.count("[redacted]") >= 9
    assert secret not in exported
    assert is_gone(user, secret.lower())
