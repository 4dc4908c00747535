"""A small store with every kind of record, and what the command line says of it."""

import json
import re

from backstory.archive import correcting
from backstory.store import ids
from backstory.store.database import open_store
from support.claude_log import ClaudeLog
from support.mcp_client import mcp_tools

ERASED = ("okapi", "TICKET-4711")


def fill(user):
    shop, old_shop, blog = folders = [user.home / "code" / name for name in ("shop", "shop-old", "blog")]
    for folder in folders:
        folder.mkdir(parents=True)
    _sessions(user, *folders)
    here = ("--cwd", shop)
    first = user.remember("Invoices are numbered per tenant", "--kind", "decision", *here)
    turn = user.json("show", "billing")["turns"][0]["id"]
    current = user.remember(
        "Invoices are numbered per tenant and year\nThe tax office asks for it (TICKET-4711).",
        *("--supersedes", first, "--source", turn, "--cue", "invoice numbers", *here),
    )
    user.run("amend", current, "--pin", "--cue", "发票编号")
    user.remember("Never push to main", "--kind", "boundary", "--everywhere", "--on-command", "git push*")
    user.remember("Prefer pathlib", "--kind", "preference", "--domain", "python")
    user.run("forget", user.remember("The blog runs on Jekyll", "--kind", "lesson", "--cwd", blog))
    user.run("topic", "new", "refunds", "--spec", "Refund by card", *here)
    user.run("topic", "use", "refunds", "--session", "billing", *here)
    user.run("preamble", "--set", "I am new to Rust.")
    user.run("pause", "--cwd", blog)
    user.run("projects", "merge", shop, old_shop)
    for folder in (drafts := [user.home / "drafts", user.home / "sketches"]):
        folder.mkdir()
        user.run("pause", "--cwd", folder)
    user.run("projects", "merge", *drafts)
    user.run("projects", "split", drafts[0], "--yes")

    user.run("suggestions", "reject", user.json("suggestions", *here)["suggestions"][0]["id"])
    user.run("learn", "next", *here)
    user.run("learn", "submit", stdin='{"entries": []}')
    user.run("learn", "undo")
    digest = user.run("learn", "next", *here).stdout
    turn, words = re.search(r"(?m)^(trn_\w+) user: (Set up[^.\n]*)", digest).groups()
    entry = {"text": words, "kind": "fact", "sources": [turn], "quotation": words}
    user.run("learn", "submit", stdin=json.dumps({"entries": [entry]}))
    with mcp_tools(user, shop) as tools:
        tools.call("remember", text="Always squash merges", kind="preference")
    assert current in user.hook("UserPromptSubmit", shop, prompt="how are invoices numbered per tenant?")
    user.run("feedback", user.json("recalls", "--global")["recalls"][0]["id"], current)

    with open_store(str(user.data)) as store:
        correcting.mark(store, ids.session(store, "earlier"), text="The checkout page was never finished.")

    user.run("purge", user.remember("The okapi contract ends in May", *here), "--yes")
    user.run("purge", "contract", "--yes")
    user.run("redact", "--yes", env={"BACKSTORY_REDACT_PATTERNS": r"TICKET-\d+"})


def _sessions(user, shop, old_shop, blog):
    log = ClaudeLog(user, "billing", shop, gitBranch="main").title("Invoice numbering")
    log.talk("Number the invoices per tenant, see TICKET-4711. Größe: 发票", "I will add a sequence.")
    log.call("Bash", command="pytest tests/billing").result("error: no such table", failed=True)
    log.call("Edit", file_path=f"{shop}/billing.py").result("ok")
    log.talk(
        "Never use npm in this repo.", "Understood.", "Always run the linter before you commit.", "I will."
    )
    (log.path.parent / "memory").mkdir()
    (log.path.parent / "memory" / "ports.md").write_text("The shop listens on port 8443")
    ClaudeLog(user, "earlier", old_shop).talk("Set up the checkout page", "Done.")
    ClaudeLog(user, "nightly", blog, entrypoint="sdk-cli").talk("Build the site", "Built.")
    ClaudeLog(user, "contract", shop).talk("Summarise the okapi contract", "It ends in May.")
    user.run("sync")


def questions(user):
    """Commands whose answers, together, cover all that `fill` stores."""
    listings = [
        ["entries", "--global", "--all"],
        ["sessions", "--global", "--all"],
        ["recalls", "--global", "--all"],
    ]
    ids = [each["id"] for listing in listings for each in user.json(*listing)[listing[0]]]
    return [
        *listings,
        *(["show", each] for each in ids),
        ["projects"],
        ["worklog", "billing"],
        ["topic", "list", "--global"],
        ["suggestions", "--global"],
        ["preamble"],
    ]


def answers(user):
    return [[question, user.json(*question)] for question in questions(user)]


def assert_whole(user, expected):
    """Later versions may add keys to the JSON, and nothing else."""
    for question, answer in expected:
        assert _known_part(user.json(*question), answer) == answer, question
    shop, old_shop, blog = (user.json("show", each)["cwd"] for each in ("billing", "earlier", "nightly"))
    found = user.json("search", "发票", "--cwd", old_shop)
    assert (len(found["entries"]), [each["id"] for each in found["sessions"]]) == (1, ["billing"])
    assert "Never push to main" in user.json("recall", "--cwd", shop)["text"]
    assert user.json("recall", "--cwd", blog)["text"] == "", "it is paused"


def _known_part(found, known):
    if isinstance(found, dict) and isinstance(known, dict):
        return {key: _known_part(value, known[key]) for key, value in found.items() if key in known}
    if isinstance(found, list) and isinstance(known, list) and len(found) == len(known):
        return list(map(_known_part, found, known))
    return found
