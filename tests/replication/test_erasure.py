"""A purge or a redaction leaves no byte on the hub, or on any device that has synced since."""

import pytest
from support.hub import ids, state_of, write_log

# No stemmer shortens them, so an index would hold them whole.
WORDS = ENTRY, SESSION, TURN, BLANKED = "qzentry71", "wxsession72", "kvturn73", "jbblanked74"


def test_erasures_reach_the_hub_and_every_device(hubs, tmp_path, request):
    laptop, desktop = hubs[0].device(tmp_path / "laptop"), hubs[1].device(tmp_path / "desktop")
    entry = laptop.remember(f"Remember {ENTRY}", "--everywhere")
    laptop.remember(f"Keep all but {BLANKED}", "--everywhere")
    write_log(laptop, laptop.home, "doomed", [f"Never say {SESSION} again", "Noted."])
    write_log(laptop, laptop.home, "kept", ["Hello", f"Here is {TURN}", f"And {BLANKED} too"])
    laptop.run("sync")
    desktop.run("sync")
    server = request.getfixturevalue("postgres") if hubs[0] is not hubs[1] else None
    assert not server or server.files_with(ENTRY)
    for each in hubs:
        with each.tools(desktop.token) as tools:
            assert "doomed" in tools.call("search", query=SESSION, all_projects=True)
        assert all(word.encode() in each.user.stored_bytes() for word in WORDS)

    write_log(laptop, laptop.home, "doomed", [f"Written offline about {SESSION}"], start=2)
    laptop.run("amend", entry, "--cue", f"{ENTRY} cue")
    for target in (entry, "doomed", desktop.json("show", "kept")["turns"][1]["id"]):
        desktop.run("purge", target, "--yes")
    (desktop.data / "config.toml").write_text(f'redact_patterns = ["{BLANKED}"]\n')
    desktop.run("redact", "--yes")
    assert not [word for word in WORDS if word.encode() in hubs[1].user.stored_bytes()]
    (desktop.data / "config.toml").unlink()
    newcomer = hubs[0].device(tmp_path / "newcomer")
    for each in (laptop, desktop, newcomer):
        each.run("sync")

    assert ids(laptop, "sessions", "--global") == ["kept"]
    assert [turn["text"] for turn in newcomer.json("show", "kept")["turns"]] == [
        "Hello",
        f"And {'█' * 11} too",
    ]
    assert state_of(laptop) == state_of(desktop) == state_of(newcomer)
    for word in WORDS:
        hubs[0].wait_until_free_of(word)
        for each in (laptop, desktop, newcomer, hubs[1].user):
            assert word.encode() not in each.stored_bytes()
        assert not server or not server.files_with(word)


@pytest.mark.parametrize("hubs", ["sqlite"], indirect=True)
def test_a_relay_does_not_bring_back_what_was_purged(hubs, tmp_path):
    laptop, relay = hubs[0].device(tmp_path / "laptop"), hubs[0].device(tmp_path / "container", "--relay")
    write_log(relay, relay.home, "doomed", [f"About {SESSION}", "Noted."])
    relay.run("sync")
    laptop.run("sync")
    laptop.run("purge", "doomed", "--yes")
    write_log(relay, relay.home, "doomed", [f"More about {SESSION}"], start=2)
    relay.run("sync")
    laptop.run("sync")
    assert SESSION.encode() not in hubs[0].user.stored_bytes() + laptop.stored_bytes() + relay.stored_bytes()
