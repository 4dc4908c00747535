"""Rules that differ in little are kept apart, and those that go against each other are told."""

import pytest
from support.learning import entry, learn
from support.talk import talk

from backstory.memory import agent_writes, suggestions
from backstory.memory.conflicts import contradict
from backstory.memory.entries import Draft, remember
from backstory.model import DAY, EVERYWHERE
from backstory.store.memory import entries

TWO, FOUR = (f"Always indent with {count} spaces." for count in (2, 4))
TUESDAYS = "Deploy the billing service to staging only on Tuesday mornings"


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("In this repo, always indent with 2 spaces", "Going forward, indent with 4 spaces", True),
        ("Always use Python 3.11", "Always use Python 3.12", True),
        ("Use tabs, not spaces", "Use spaces instead of tabs", True),
        ("Always squash commits", "Never squash commits", True),
        ("以后缩进一律用2个空格", "以后缩进一律用4个空格", True),
        ("Indent YAML with 2 spaces", "Indent Python with 4 spaces", False),
        ("Wrap lines at 100 columns", "Always wrap lines at 100 columns", False),
        ("Wrap long lines", "Wrap long lines at 100", False),
        ("Never use npm", "Use pnpm, not npm", False),
        ("Never push to main", "Never push to the release branch", False),
    ],
)
def test_what_contradicts(one, other, expected):
    assert contradict(one, other) == contradict(other, one) == expected


@pytest.mark.parametrize(
    "pair",
    [
        (TWO, FOUR),
        ("Never run rm with -f.", "Never run rm with -r."),
        ("以后一律用2个空格缩进。", "以后一律用4个空格缩进。"),
    ],
)
def test_rules_that_differ_in_one_character_are_two_even_in_one_prompt(store, user, shop, pair):
    talk(store, user, shop, "s1", " ".join(pair))
    assert {each.text for each in suggestions.waiting(store, None, limit=9)} == set(pair)


def test_the_command_names_a_conflict_and_can_replace_the_entry(store, user, shop):
    old = remember(store, Draft(TWO, cues=["tabs"], at=1), talk(store, user, shop, "s1", FOUR)).entry
    assert f"in conflict with the older {old.id}: {TWO}" in user.run("suggestions", cwd=shop).stdout
    (said,) = suggestions.waiting(store, None, limit=9)
    user.run("suggestions", "accept", said.id, "--supersedes", old.id)
    assert [(each.text, each.cues) for each in entries.listed(store, None, limit=9)] == [(FOUR, ("tabs",))]


def test_a_learnt_rule_with_another_number_is_no_repeat(store, user, shop):
    talk(store, user, shop, "s1", TWO, age=DAY)
    old = suggestions.accept(store, learn(store, entry(TWO)).proposed[0].id)
    talk(store, user, shop, "s2", FOUR)
    assert [(each.text, each.entry) for each in learn(store, entry(FOUR)).proposed] == [(FOUR, old.id)]


def test_a_rewording_keeps_the_cues_and_a_correction_names_those_it_leaves(store, user):
    old = remember(store, Draft(TUESDAYS, cues=["ship it"]), EVERYWHERE).entry
    new = remember(store, Draft(f"{TUESDAYS}, please", cues=["release"], supersedes=old.id), EVERYWHERE).entry
    assert new.cues == ("release", "ship it")
    told = user.run("remember", "Deploy daily", "--supersedes", new.id, "--cue", "release").stderr
    assert "These cues stayed with the earlier version: ship it." in told


def test_an_agent_is_told_when_its_correction_merges_two_entries(store, user, shop):
    here = talk(store, user, shop, "s1", "hello")
    kept, merged = (
        remember(store, Draft(text, cues=[cue], author="codex"), here).entry
        for text, cue in ((TUESDAYS, "ship it"), ("Staging is quiet", "quiet"))
    )
    draft = Draft(TUESDAYS, cues=["release"], supersedes=merged.id, author="codex")
    result = agent_writes.remember(store, draft, here)
    assert result.message.startswith(f"Already saved as {kept.id}, which takes the place of {merged.id}")
    assert set(result.entry.cues) == {"ship it", "quiet", "release"}
