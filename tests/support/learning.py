"""A scripted reader of digests."""

import json
import re

from backstory.memory.entries import Draft, remember
from backstory.memory.learn import digest, proposals
from backstory.model import DAY
from backstory.settings import Settings
from backstory.store.memory.learning import Wanted
from backstory.text import times
from support.talk import talk


def digests(store, size=digest.USUAL_SIZE, budget=None, wanted=None, **settings):
    return list(digest.digests(store, Settings(store.home, **settings), wanted or Wanted(None), size, budget))


def citing(text, *pieces):
    """The ids of the digest's turns that hold any of the pieces."""
    lines = re.findall(r"(?m)^(trn_\w+) (.*)", text)
    return [turn for turn, line in lines if any(piece in line for piece in pieces)]


def entry(text, kind="preference", quotation=None, **fields):
    """An entry of a reply. `learn` finds its sources by its quotation, or by the pieces in `cites`."""
    return {"text": text, "kind": kind, "cues": ["a cue"], "quotation": quotation or text, **fields}


def reply_to(text, *entries):
    sourced = [{"sources": citing(text, *each.get("cites", [each["quotation"]])), **each} for each in entries]
    return json.dumps({"entries": sourced})


def learn(store, *entries, accept=False):
    """Answers the next digest with these entries, and returns the run."""
    first, run = digests(store)[0], proposals.Run("a script", accept)
    proposals.take(store, run, first.contents, reply_to(first.text, *entries))
    return run


SQUASH = "Squash the commits before merging."
# A program that answers a digest on stdin, and adds a letter to the file `asked`.
SCRIPTED_MODEL = f"""
import json, re, sys
digest = sys.stdin.read()
open("asked", "a").write("x")
sources = re.findall(r"(trn_\\w+) user: Squash", digest)
print("Sure:", json.dumps({{"entries": [dict({entry(SQUASH)!r}, sources=sources)]}}))
"""
RULES_TO_REVIEW = (
    SQUASH,
    "Write changelog lines in the past tense.",
    "Keep <b>migrations</b> reversible.",
    "Name branches after their ticket.",
)


def to_review(store, user, cwd):
    """Has four rules proposed and, last, a replacement for the user's entry. Returns that entry's text and its own."""
    own, new = "Invoices are numbered per tenant", "Invoices are numbered per calendar year from now."
    here = talk(store, user, cwd, "s1", new, *RULES_TO_REVIEW)
    old = remember(store, Draft(own, at=times.now() - DAY), here).entry
    run = learn(store, entry(new, "decision", supersedes=old.id), *map(entry, RULES_TO_REVIEW))
    assert not run.refusals
    return own, new
