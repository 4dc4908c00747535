"""Checking what Backstory read from a sample against the sample's expected.json."""

import json

from backstory.app.sync.reading import sync
from backstory.store.archive import sessions, sources, steps
from backstory.store.database import open_store
from support.user import SAMPLES

_DIALOGUE = ("user", "assistant")


def synced(user, env=None):
    """The user's store, open and up to date. Use it in a `with` block."""
    store = open_store(str(user.data), durable=False)
    sync(store, user.env | (env or {}))
    return store


def dialogue(store, session, *, rewound=False):
    """A session's prompts, replies and plans as (role, text), either those that stand or those taken back."""
    found = steps.select(store, "WHERE number BETWEEN ? AND ? ORDER BY number", steps.span(session.number))
    plain = [step for step in found if step.role in _DIALOGUE and step.form in (None, "plan")]
    return [(step.role, step.text) for step in plain if step.rewound == rewound]


def assert_matches_expected(user, agent, file="expected.json"):
    """Syncs the user's home, to which the sample was added, and compares every session of the agent."""
    expected = json.loads((SAMPLES / agent / file).read_text(encoding="utf-8"))["sessions"]
    with synced(user) as store:
        problems = [(each.path, each.problem) for each in sources.troubled(store) if each.agent == agent]
        assert not problems, problems
        found = {
            each.id: each for each in sessions.listed(store, None, every_kind=True, agent=agent, limit=-1)
        }
        wanted = {each["id"] for each in expected if each["turns"] or each.get("forked_from")}
        _same("all", "session ids", sorted(found), sorted(wanted))
        for each in expected:
            if each["id"] in wanted:
                _compare(store, found[each["id"]], each)


def _compare(store, session, expected):
    name = session.id
    _same(name, "turns", dialogue(store, session), _pairs(expected["turns"]))
    for field in ("cwd", "kind", "parent"):
        _same(name, field, getattr(session, field), expected.get(field))
    if expected.get("title"):
        _same(name, "title", session.title, expected["title"])
    # Where a log does not name a fork's origin, the archive may still find it by the turns they share.
    if expected.get("forked_from") or not expected.get("inherited_turns"):
        _same(name, "forked_from", session.forked_from, expected.get("forked_from"))
    # A reader may mark rewound turns or never emit them.
    stray = set(dialogue(store, session, rewound=True)) - set(_pairs(expected.get("rewound_turns", ())))
    _same(name, "rewound turns that were not taken back", stray, set())
    arrived = steps.select(
        store, "WHERE number BETWEEN ? AND ? AND role = 'recall'", steps.span(session.number)
    )
    _same(name, "recall ids", sorted(step.text for step in arrived), sorted(expected.get("recall_ids", ())))


def _pairs(turns):
    return [(turn["role"], turn["text"].strip()) for turn in turns]


def _same(session, what, found, expected):
    assert found == expected, f"session {session}, {what}:\n   found: {found}\nexpected: {expected}"
