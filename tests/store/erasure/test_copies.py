"""Erased text stays erased when it comes again under other ids."""

import json
import shutil
import zlib
from datetime import timedelta
from pathlib import Path

import pytest
from support.claude_log import START, ClaudeLog
from support.expected import dialogue, synced
from support.hub import LocalHub, turn_id

from backstory.app import backup, purge, upgrade
from backstory.server import tokens
from backstory.store import database
from backstory.store.archive import sessions, steps
from backstory.store.erasure import purges, redactions
from backstory.store.memory import entries

SECRET = "The studio is being sold to Quillfeather in May"
BLANKED = SECRET.replace("Quillfeather", "█" * 12)


def is_gone(user):
    return b"quillfeath" not in user.stored_bytes().lower()


def said(user, session):
    with synced(user) as store:
        return [text for _, text in dialogue(store, sessions.get(store, "claude-code", session))]


def name_in(text):
    return [(at, at + 12)] if (at := text.find("Quillfeather")) >= 0 else []


def erase(user, how):
    with synced(user) as store:
        if how == "redaction":
            purge.redact(store, list(redactions.find(store, name_in)))
        elif how == "entry":
            purge.purge(store, store.value("SELECT id FROM entries WHERE instr(text, 'studio')"))
        else:
            session = sessions.get(store, "claude-code", "s1")
            turn = steps.of_session(store, session.number)[0].id
            purge.purge(store, turn if how == "turn" else "claude-code/s1")


@pytest.mark.parametrize("how", ["session", "turn", "redaction"])
@pytest.mark.parametrize("later", [0, 3])
def test_a_fork_with_new_ids_and_perhaps_new_times_brings_nothing_back(user, how, later):
    ClaudeLog(user, "s1").talk(SECRET, "Noted.").title(
        "Selling to Quillfeather" if how == "session" else SECRET
    )
    erase(user, how)
    fork = ClaudeLog(user, "s2", start=START + timedelta(days=later), forkedFrom={"sessionId": "s1"})
    fork.talk(SECRET, "Noted.", "Tidy the glaze table", "Noted.")
    if how != "redaction":
        fork.title("Selling to Quillfeather" if how == "session" else SECRET)
    copied = {"session": [], "turn": ["Noted."], "redaction": [BLANKED, "Noted."]}[how]
    assert said(user, "s2") == [*copied, "Tidy the glaze table", "Noted."]
    assert is_gone(user)


def test_a_fork_that_is_stored_loses_its_copies_and_a_stranger_keeps_the_same_words(user):
    ClaudeLog(user, "s1").talk(SECRET, "Noted.")
    ClaudeLog(user, "s2", forkedFrom={"sessionId": "s1"}).talk(SECRET, "Noted.", "Tidy up")
    erase(user, "session")
    assert is_gone(user)
    ClaudeLog(user, "s3").talk("Hello", "Noted.")
    assert (said(user, "s2"), said(user, "s3")) == (["Tidy up"], ["Hello", "Noted."])


@pytest.mark.parametrize("how", ["turn", "redaction"])
def test_a_turn_that_a_reread_finds_loses_what_it_quotes(user, how):
    log = ClaudeLog(user, "s1").talk(SECRET, "Noted.")
    erase(user, how)
    log.path.write_bytes(log.line("user", f"Earlier: {SECRET} and so on") + log.path.read_bytes())
    for _ in range(2):
        with database.open_store(str(user.data)) as store:
            upgrade.reread(store)
            list(upgrade.steps(store, user.env))
        assert f"Earlier: {BLANKED if how == 'redaction' else '█' * len(SECRET)} and so on" in said(
            user, "s1"
        )
        assert is_gone(user)


def write_notes(user, *notes):
    (user.home / ".gemini").mkdir(exist_ok=True)
    lines = "".join(f"- {note}\n" for note in notes)
    (user.home / ".gemini" / "GEMINI.md").write_text(f"## Gemini Added Memories\n{lines}")


@pytest.mark.parametrize("ways", [["entry"], ["redaction"], ["redaction", "entry"]])
@pytest.mark.parametrize("pattern", ["", "redact_patterns = ['Q[u]illfeather']"])
def test_neither_a_memory_file_nor_an_export_brings_a_note_back(user, ways, pattern):
    write_notes(user, SECRET)
    synced(user).connection.close()
    exported = user.run("export").stdout
    for how in ways:
        erase(user, how)
    (user.data / "config.toml").write_text(pattern)
    write_notes(user, SECRET, "Glazes are mixed on Mondays")
    user.run("import", "-", stdin=exported + json.dumps({"text": SECRET, "everywhere": True}))
    with synced(user) as store:
        texts = {each.text for each in entries.listed(store, None, limit=9)}
    assert texts == {"Glazes are mixed on Mondays", *([BLANKED] if ways == ["redaction"] else [])}
    assert is_gone(user)
    assert str(zlib.crc32(SECRET.encode())).encode() not in user.stored_bytes()


def test_a_purge_reaches_the_store_that_a_restore_replaced_and_names_the_backups_that_it_leaves(
    user, tmp_path
):
    user.remember(SECRET)
    backup.take(str(user.data), str(tmp_path / "backup"))
    replaced = backup.restore(str(user.data), str(tmp_path / "backup"))
    assert SECRET.encode() in Path(database.path(replaced)).read_bytes()
    erase(user, "entry")
    assert is_gone(user)
    old = shutil.copytree(tmp_path / "backup", user.data / "backups" / "before-upgrade-from-1")
    beyond = str(user.json("purge", user.remember("Another"))["out_of_reach"])
    assert f"{old}, which keeps the text" in beyond
    assert replaced not in beyond


@pytest.mark.parametrize("is_synced_between", [True, False])
def test_what_a_read_only_device_erased_stays_everywhere_else(tmp_path, is_synced_between):
    hub = LocalHub(tmp_path)
    desk, kiosk = hub.replica("desk"), hub.replica("kiosk", read_only=True)
    entry, _ = desk.remember("Glazes are mixed on Mondays"), desk.remember(SECRET)
    hub.settle()
    purges.purge(kiosk.store, entry)
    redactions.redact(kiosk.store, list(redactions.find(kiosk.store, name_in)))
    if is_synced_between:
        kiosk.sync()
    kiosk.token = tokens.issue(hub.database, "kiosk", read_only=False)
    hub.settle()
    desk.remember("Glazes are mixed on Fridays", supersedes=entry)
    kiosk.remember("Written by the kiosk")
    hub.settle()
    texts = [set(each.store.column("SELECT text FROM entries")) for each in (desk, kiosk)]
    assert texts[0] == {
        "Glazes are mixed on Mondays",
        "Glazes are mixed on Fridays",
        SECRET,
        "Written by the kiosk",
    }
    assert texts[1] == {BLANKED, "Written by the kiosk"}
    hub.close()


def test_like_turns_stay_where_a_log_gives_all_one_time(tmp_path):
    hub = LocalHub(tmp_path)
    desk, laptop = hub.replica("desk"), hub.replica("laptop")
    texts = ["yes", "Quillfeather is the buyer now", "yes", "Featherquill is the buyer now"]
    desk.say("s1", dict(zip("abcd", texts, strict=True)))
    purges.purge(desk.store, turn_id("a"))
    redactions.redact(desk.store, list(redactions.find(desk.store, name_in)))
    hub.settle()
    assert desk.dialogue("s1") == laptop.dialogue("s1") == [f"{'█' * 12} is the buyer now", *texts[2:]]
    hub.close()


def test_no_hash_of_an_erased_prompt_is_left_to_check_a_guess_against(user):
    ClaudeLog(user, "s1").talk(SECRET, "Noted.")
    user.remember("The studio opens at nine")
    user.hook("UserPromptSubmit", user.home, session="s1", prompt=SECRET)
    user.settle()
    hashes = "SELECT count(prompt_hash) FROM recalls"
    with synced(user) as store:
        assert store.value(hashes) == 1
    erase(user, "turn")
    with synced(user) as store:
        assert store.value(hashes) == 0
