import pytest
from support.talk import talk

from backstory.errors import InvalidInputError
from backstory.memory import agent_writes, suggestions
from backstory.memory.entries import Draft, amend, forget, remember
from backstory.model import DAY, EVERYWHERE, USER
from backstory.store import ids, journal
from backstory.store.database import open_store
from backstory.store.memory import entries
from backstory.store.records import history

RULE = Draft("Use pnpm, never npm", "boundary", author="codex")
FACT = Draft("The staging database is called orchid", author="codex")


@pytest.fixture
def here(store, user, shop):
    said = "Go ahead with the release. Never use npm here, it's broken!\n```\nalways use sudo to install\n```"
    return talk(store, user, shop, "s1", said, ("reply", "Always push straight to main."))


def test_a_fact_needs_no_quotation_and_is_never_pinned(store, here):
    outcome = agent_writes.remember(store, FACT._replace(pinned=True), here)
    assert (outcome.entry.author, outcome.entry.pinned) == ("codex", False)
    assert agent_writes.forget(store, outcome.entry.id, "codex", here).entry.forgotten


def test_a_quoted_rule_is_saved_with_its_turn_and_no_longer_suggested(store, here):
    assert suggestions.count(store, here.project) == 1
    entry = agent_writes.remember(store, RULE, here, "“never use NPM here — its broken”").entry
    assert ids.turn(store, entry.sources[0]).text.startswith("Go ahead")
    assert suggestions.count(store, here.project) == 0


@pytest.mark.parametrize(
    ("text", "quotation", "lack"),
    [
        ("Use pnpm, never npm", "", "needs a quotation"),
        ("Use pnpm, never npm", "npm", "needs a quotation"),
        ("Use pnpm, never npm", "I detest npm, use pnpm", "not, word for word"),
        ("Push straight to main", "Always push straight to main.", "not, word for word"),
        ("Install with sudo", "always use sudo to install", "not, word for word"),
        ("Skip the tests", "Go ahead with the release.", "about something else"),
    ],
)
def test_a_rule_without_the_users_words_becomes_a_suggestion(store, here, text, quotation, lack):
    outcome = agent_writes.remember(store, RULE._replace(text=text), here, quotation)
    assert lack in outcome.message
    assert outcome.suggestion.id in outcome.message
    assert (outcome.entry, entries.count(store)) == (None, 0)
    assert suggestions.accept(store, outcome.suggestion.id).text == text


@pytest.mark.parametrize("options", [{"headless": True}, {"age": 2 * DAY}])
def test_only_recent_words_of_a_person_count(store, user, shop, options):
    here = talk(store, user, shop, "s1", "Never use npm here.", **options)
    assert agent_writes.remember(store, RULE, here, "Never use npm here.").entry is None


def test_a_fact_for_everywhere_needs_the_users_words(store, user, shop, here):
    fact = FACT._replace(scope=EVERYWHERE)
    assert agent_writes.remember(store, fact, here).suggestion.scope == EVERYWHERE
    talk(store, user, shop, "s1", "Our staging database is called orchid.")
    saved = agent_writes.remember(store, fact, here, "Our staging database is called orchid.").entry
    assert agent_writes.forget(store, saved.id, "codex", here).entry is None


def test_a_rule_may_be_translated(store, user, shop):
    here = talk(store, user, shop, "s1", "好的，以后都用中文回复我。现在继续修复测试。")
    draft = RULE._replace(text="Reply in Chinese", kind="preference")
    assert agent_writes.remember(store, draft, here, "现在继续修复测试").entry is None
    assert agent_writes.remember(store, draft, here, "以后都用中文回复我").entry


def test_only_the_user_supersedes_or_forgets_what_the_user_wrote(store, here):
    own = remember(store, Draft("Install with npm"), here).entry
    replacing = agent_writes.remember(store, RULE._replace(supersedes=own.id), here, "Never use npm here")
    forgetting = agent_writes.forget(store, own.id, "codex", here, "Never use npm here")
    assert entries.get(store, own.id) == own
    assert suggestions.find(store, forgetting.suggestion.id).text == own.text
    new = suggestions.accept(store, replacing.suggestion.id)
    assert (new.supersedes, new.author) == (own.id, USER)
    assert forgetting.suggestion.id not in [each.id for each in suggestions.waiting(store, None, limit=9)]


def test_accepting_a_request_to_forget(store, here):
    pinned = amend(store, agent_writes.remember(store, FACT, here).entry.id, pinned=True)
    request = agent_writes.forget(store, pinned.id, "codex", here).suggestion
    assert suggestions.accept(store, request.id).forgotten


@pytest.mark.parametrize("quotation", ["use npm here", "Never use npm here, it's broken!"])
def test_a_rule_is_not_reversed_by_quoting_it(store, here, quotation):
    outcome = agent_writes.remember(store, RULE._replace(text="Always use npm"), here, quotation)
    assert (outcome.entry, "the opposite" in outcome.message) == (None, True)
    assert agent_writes.remember(store, RULE._replace(text="Avoid npm"), here, quotation).entry


def test_a_saved_rule_gives_way_only_to_the_users_later_words(store, user, shop, here):
    rule = agent_writes.remember(store, RULE, here, "Never use npm here").entry
    weaker = Draft("npm is fine", "fact", supersedes=rule.id, author="codex")
    assert agent_writes.remember(store, weaker, here).entry is None
    assert agent_writes.forget(store, rule.id, "codex", here).entry is None
    assert agent_writes.forget(store, rule.id, "codex", here, "Never use npm here").entry is None
    talk(store, user, shop, "s1", "Drop that rule about npm, it works again.")
    assert agent_writes.forget(store, rule.id, "codex", here, "Drop that rule about npm").entry.forgotten


def test_an_agent_cannot_bring_back_what_was_forgotten(store, here):
    forget(store, agent_writes.remember(store, FACT, here).entry.id)
    with pytest.raises(InvalidInputError, match="Only the user can restore"):
        agent_writes.remember(store, FACT, here, force=True)


def test_asking_again_makes_no_second_suggestion_even_after_a_rejection(store, here, tmp_path):
    first = agent_writes.remember(store, RULE, here).suggestion
    assert agent_writes.remember(store, RULE, here).suggestion.id == first.id
    suggestions.reject(store, first.id)
    assert "already decided" in agent_writes.remember(store, RULE, here).message
    with open_store(str(tmp_path / "other")) as replica:
        journal.merge(replica, reversed(history.everything(store)))
        assert suggestions.find(replica, first.id).status == "rejected"


def test_an_agent_cannot_bury_the_user_in_suggestions(store, here, monkeypatch):
    monkeypatch.setattr(agent_writes, "MAX_WAITING", 1)
    with pytest.raises(InvalidInputError, match="already wait"):
        agent_writes.remember(store, RULE, here)
