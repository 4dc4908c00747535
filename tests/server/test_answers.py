"""The hub answers for those that keep nothing: relays, and agents that speak MCP to it."""

import re

from support.claude_log import ClaudeLog
from support.hub import device_of, ids, state_of, write_log
from support.mcp_client import mcp_tools

REMOTE = "https://example.com/acme/shop.git"
RULE = "Run the invoice migrations with pgroll, never with plain alembic"
SECRET = "ghp_" + "a1B2c3D4e5F6" * 3


def with_history(hub, home):
    laptop = hub.device(home)
    shop = laptop.repository("shop", REMOTE)
    laptop.remember(RULE, "--kind", "decision", cwd=shop)
    write_log(laptop, shop, "on-laptop", ["Why is the ledger slow?", "It lacks an index."])
    laptop.run("sync")
    return laptop, shop


def test_relay(hubs, proxy, tmp_path):
    laptop, shop = with_history(hubs[0], tmp_path / "laptop")
    relay = hubs[1].device(tmp_path / "container", "--relay", url=proxy.url)
    clone = relay.repository("workspace", REMOTE)
    turns = [f"Polish the kaleidoscope with {SECRET}", "Polished."]
    log = write_log(relay, clone, "in-container", turns)
    assert relay.hook("SessionStart", clone, source="startup") == ""
    assert relay.hook("UserPromptSubmit", clone, prompt=RULE) == ""
    relay.hook("Stop", clone, transcript_path=str(log))
    relay.settle()
    laptop.run("sync")
    assert sorted(ids(laptop, "sessions", cwd=shop)) == ["in-container", "on-laptop"]
    assert state_of(laptop)["sessions"][0][2] == device_of(relay)

    write_log(relay, clone, "in-container", ["Now the periscope", "Done."], start=2)
    for word, session in [("ledger", "on-laptop"), ("periscope", "in-container")]:
        assert [each["id"] for each in relay.json("search", word, cwd=clone)["sessions"]] == [session]
    with mcp_tools(relay, clone) as tools:
        assert RULE in tools.call("brief")
        assert "It lacks an index." in tools.call("get", id="on-laptop")
        saved = re.search(r"ent_\w+", tools.call("remember", text="The telescope needs Node 22"))[0]
    typed = relay.remember("The stethoscope is flaky", cwd=clone)
    relay.run("sync")

    laptop.run("sync")
    assert {saved, typed} < set(ids(laptop, "entries", cwd=shop))
    assert len(laptop.json("show", "in-container")["turns"]) == 4
    assert not re.search(rb"kaleidoscope|periscope|telescope|pgroll|ledger slow", relay.stored_bytes())
    assert SECRET.encode() not in laptop.stored_bytes() + hubs[1].user.stored_bytes()


def test_the_hub_says_why_from_its_archive_alone(start_hub, tmp_path):
    relay = start_hub().device(tmp_path / "container", "--relay")
    clone = relay.repository("workspace", REMOTE)
    log = ClaudeLog(relay, "maker", clone).ask("The ledger needs an index on invoices")
    log.call("Edit", file_path=str(clone / "ledger.sql")).result("Done")
    log.call("Bash", command="git commit -am Index").result("[main 3fa9c1e] Index")
    with mcp_tools(relay, clone) as tools:
        assert "request: The ledger needs an index" in tools.call("get", id="why/3fa9c1e07b")
        assert "possible: it edited the file" in tools.call("get", id="why/ledger.sql:3")
    assert "relay" in relay.fails("why", "3fa9c1e", cwd=clone)


def test_at_a_turns_end_a_relay_sends_the_named_log(start_hub, tmp_path):
    hub = start_hub()
    relay = hub.device(tmp_path / "container", "--relay")
    relay.hook("SessionStart", relay.home, source="startup")
    relay.settle()
    own, _ = (ClaudeLog(relay, name).talk(f"Tidy {name}", "Done.") for name in ("own", "other"))
    relay.hook("Stop", relay.home, session="own", transcript_path=str(own.path))
    relay.settle()
    laptop = hub.device(tmp_path / "laptop")
    laptop.run("sync")
    assert ids(laptop, "sessions", "--global") == ["own"]
    relay.run("sync")
    laptop.run("sync")
    assert sorted(ids(laptop, "sessions", "--global")) == ["other", "own"]


def test_a_relay_catches_up_and_can_keep_a_project_off(start_hub, tmp_path):
    hub = start_hub()
    laptop, relay = hub.device(tmp_path / "laptop"), hub.device(tmp_path / "container", "--relay")
    private = relay.repository("hushclient")
    relay.run("hub", "exclude", private)
    write_log(relay, private, "private", ["About hushclient", "Yes."])
    write_log(relay, relay.home, "public", ["About the weather", "Fine."])
    hub.kill()
    assert "Cannot reach the hub" in relay.fails("sync")
    assert "Cannot reach the hub" in relay.fails("search", "weather")
    hub.start()
    relay.run("sync")
    write_log(relay, private, "private", ["More of hushclient", "Yes."], start=2)
    relay.run("sync")
    laptop.run("sync")
    assert ids(laptop, "sessions", "--global") == ["public"]
    assert b"hushclient" not in hub.user.stored_bytes()

    relay.run("hub", "leave")
    relay.run("sync")
    assert sorted(ids(relay, "sessions", "--global")) == ["private", "public"]


def test_mcp_over_http(hubs, tmp_path):
    laptop, shop = with_history(hubs[0], tmp_path / "laptop")
    with hubs[1].tools(hubs[0].token("cloud")) as tools:
        assert len(tools.listed()) == 6
        assert RULE in tools.call("brief", cwd="git@example.com:acme/shop.git")
        assert "on-laptop" in tools.call("search", query="ledger", cwd=str(shop / "src"))
        assert "git remote" in tools.fails("remember", text="Nowhere to put this", cwd="/workspace")
        saved = re.search(r"ent_\w+", tools.call("remember", text="The telescope needs Node 22", cwd=REMOTE))[
            0
        ]
    with hubs[0].tools(hubs[0].token("viewer", read_only=True), f"?project={REMOTE}") as tools:
        assert saved in tools.call("search", query="telescope", cwd="/workspace")
        assert "read-only" in tools.fails("forget", id=saved)

    laptop.run("sync")
    assert saved in ids(laptop, "entries", cwd=shop)
    assert len(ids(laptop, "recalls", cwd=shop)) == 3
