"""Which entries a brief shows and counts, and what that costs."""

import io
import json
import re

import pytest
from support.memory import ENTRY, PROMPT, save

from backstory import settings
from backstory.memory import entry_lines, topics, transfer
from backstory.memory.entries import amend, forget, restore
from backstory.model import EVERYWHERE, Scope
from backstory.recall import brief
from backstory.recall.ask import Ask, scope_of
from backstory.store import journal
from backstory.store.memory.topics import Bound
from backstory.store.records.erasures import Purge

WORDY = "and a good many more words about it " * 9


@pytest.fixture
def ask(user, store, shop):
    here = scope_of(store, None, str(shop), record=True)
    return Ask(store, settings.load(user.env), here, "claude-code", "s1", str(shop))


def fill(ask, name, count, words="", **fields):
    lines = (
        json.dumps({"text": f"{name} {each} {words}", "cwd": ask.cwd, **fields}) for each in range(count)
    )
    file = io.StringIO("\n".join(lines))
    return transfer.import_lines(ask.store, list(entry_lines.read(file, None, set()))).ids


def shown(ask):
    made = brief.compose(ask)
    assert made.tokens <= brief.BUDGET
    return re.findall(r"^- (ent_\w+)", made.text, re.MULTILINE)


@pytest.mark.parametrize("with_topic", [False, True])
def test_pinned_entries_are_first_and_never_left_out_for_others(ask, with_topic):
    fill(ask, "Rule", 60, WORDY, kind="boundary")
    fill(ask, "Glazing the kiln", 30, WORDY)
    if with_topic:
        topic = topics.create(ask.store, ask.here.project, "Glazing the kiln", WORDY * 5)
        topics.use(ask.store, topic, Bound("session", "s1"))
    pinned, crowded = set(), 0
    for number in range(14):
        kind = ("fact", "preference", "lesson")[number % 3]
        pinned |= {*fill(ask, f"Pin {number}", 1, WORDY, kind=kind, pinned=True, created_at="2001-01-01")}
        listed = shown(ask)
        assert set(listed[: len(pinned)]) <= pinned
        assert len(listed) >= min(len(pinned), 6)
        assert number > 1 or len(listed) > len(pinned)
        crowded += len(listed) < len(pinned)
    assert crowded


def test_an_entry_that_the_brief_cut_short_comes_whole_with_a_prompt_and_then_no_more(user, shop):
    end = "whose last words are about the okapi"
    (entry,) = save(user, shop, f"{ENTRY}, which is a table that nobody may write to by hand and {end}")
    given = user.hook("SessionStart", shop)
    assert entry in given
    assert end not in given
    assert end in user.hook("UserPromptSubmit", shop, prompt=PROMPT)
    assert entry not in user.hook("UserPromptSubmit", shop, prompt=PROMPT)


def test_the_counts_follow_every_change(user, ask, shop):
    def totals():
        return [section(ask).total for section in (brief._rules, brief._notes)]

    store, facts = ask.store, fill(ask, "Fact", 6)
    fill(ask, "Its own note", 2, imported_from="claude-code")
    fill(ask, "Another's rule", 1, imported_from="codex", kind="preference")
    assert totals() == [1, 6]
    for change, expected in (
        (lambda: forget(store, facts[0]), [1, 5]),
        (lambda: restore(store, facts[0]), [1, 6]),
        (lambda: amend(store, facts[1], pinned=True), [2, 5]),
        (lambda: amend(store, facts[2], scope=EVERYWHERE), [3, 4]),
        (lambda: amend(store, facts[3], scope=Scope(domain="go")), [3, 3]),
        (lambda: save(user, shop, "Now a rule", kind="boundary", supersedes=facts[4]), [4, 2]),
        (lambda: journal.append(store, facts[3], Purge()), [4, 2]),
        (lambda: journal.append(store, facts[5], Purge()), [4, 1]),
    ):
        change()
        assert totals() == expected
    assert not store.column("SELECT shelf FROM shelves WHERE shelf LIKE '%@go'")


def test_entries_that_it_does_not_show_cost_it_nothing(ask):
    def work():
        steps = []
        ask.store.connection.set_progress_handler(lambda: steps.append(1) or False, 10)
        brief.compose(ask)
        ask.store.connection.set_progress_handler(None)
        return len(steps)

    costs = []
    for name, count in (("First", 50), ("Later", 500)):
        fill(ask, f"{name} fact", count)
        fill(ask, f"{name} rule", count, kind="preference")
        fill(ask, f"{name} for all", count, cwd=None, everywhere=True)
        costs.append(work())
    assert costs[1] < costs[0] * 1.1
