import itertools

import pytest
from support.talk import talk
from support.user import User

from backstory.errors import InvalidInputError
from backstory.memory import suggestions
from backstory.memory.entries import Draft, remember
from backstory.memory.noticing import notice
from backstory.model import EVERYWHERE, USER
from backstory.store import ids, journal
from backstory.store.database import open_store
from backstory.store.memory import entries
from backstory.store.records import history
from backstory.store.records.erasures import Purge
from backstory.store.records.projects import Merge

REMOTE = "git@example.com:acme/shop.git"


@pytest.fixture
def shop(user):
    return user.repository("shop", REMOTE)


def waiting(store, project=None):
    return suggestions.waiting(store, project, limit=50)


def test_a_rule_waits_with_its_quotation_and_is_no_entry(store, user, shop):
    here = talk(
        store, user, shop, "s1", "Fix the build. No, never use npm here!", ("reply", "Always use yarn.")
    )
    (found,) = waiting(store, here.project)
    assert (found.text, found.kind, found.scope) == ("Never use npm here", "boundary", here)
    assert found.quotation == "No, never use npm here!"
    assert ids.turn(store, found.turns[0]).role == "user"
    assert entries.count(store) == 0
    assert suggestions.count(store, here.project) == 1
    assert suggestions.count(store, "prj_other") == 0


def test_a_script_is_not_the_user(store, user, shop):
    talk(store, user, shop, "s1", "Never use npm here.", headless=True)
    assert waiting(store) == []


def test_a_correction_waits_only_once_it_is_repeated_in_another_session(store, user, shop):
    talk(store, user, shop, "s1", "don't add docstrings", ("reply", "OK"), "no, don't add docstrings")
    assert waiting(store) == []
    talk(store, user, shop, "s2", "Stop adding docstrings.")
    (found,) = waiting(store)
    assert (found.reason, len(found.turns)) == ("correction", 3)


def test_what_is_said_most_often_comes_first(store, user, shop):
    talk(store, user, shop, "s1", "Never use npm here.", ("reply", "OK"), "don't use npm")
    talk(store, user, shop, "s2", "Always run the linter before a commit.")
    assert [each.text for each in waiting(store)] == [
        "Never use npm here.",
        "Always run the linter before a commit.",
    ]


def test_turns_added_to_a_session_are_noticed(store, user, shop):
    talk(store, user, shop, "s1", "Never use npm here.", ("reply", "OK"))
    talk(store, user, shop, "s1", "以后所有项目都用中文回复我。")
    assert {each.scope.kind for each in waiting(store)} == {"project", "everywhere"}


def test_accepting_saves_the_users_entry_with_its_source(store, user, shop):
    talk(store, user, shop, "s1", "Never use npm here.")
    (found,) = waiting(store)
    entry = suggestions.accept(
        store, found.id[:8], text="Use pnpm, never npm", scope=EVERYWHERE, cues=["install"]
    )
    assert (entry.text, entry.author, entry.kind) == ("Use pnpm, never npm", USER, "boundary")
    assert (entry.scope, entry.cues, entry.sources) == (EVERYWHERE, ("install",), found.turns)
    assert waiting(store) == []
    with pytest.raises(InvalidInputError, match="already accepted"):
        suggestions.reject(store, found.id)


def test_what_the_user_saved_is_not_suggested(store, user, shop):
    here = talk(store, user, shop, "s1", "Never use npm here.")
    remember(store, Draft("Never use npm here."), here)
    assert waiting(store) == []


def test_a_rejection_outlasts_rereading_and_rewording_but_stays_in_its_project(store, user, shop):
    here = talk(store, user, shop, "s1", "Never use npm here.")
    suggestions.reject(store, waiting(store)[0].id)
    store.run("DELETE FROM sources; DELETE FROM noticed; DELETE FROM suggestions")
    talk(store, user, shop, "s2", "From now on, don't use npm.")
    assert waiting(store, here.project) == []
    other = talk(store, user, user.repository("blog"), "s3", "Never use npm here.")
    assert [each.scope for each in waiting(store)] == [other]


def test_a_rejection_reaches_another_device_in_any_order(store, user, shop, tmp_path):
    here = talk(store, user, shop, "s1", "Never use npm here.")
    suggestions.reject(store, waiting(store)[0].id)
    for number, order in enumerate(itertools.permutations(history.everything(store))):
        other = User(tmp_path / f"device{number}")
        with open_store(str(other.data)) as replica:
            there = talk(replica, other, other.repository("shop", REMOTE), "s2", "never use npm")
            assert len(waiting(replica)) == 1
            journal.merge(replica, order)
            journal.append(replica, there.project, Merge(here.project))
            assert waiting(replica) == []


@pytest.mark.parametrize("what", ["turn", "session"])
def test_purging_what_it_quotes_erases_a_suggestion(store, user, shop, what):
    talk(store, user, shop, "s1", "Never use zanzibar here.")
    journal.append(store, waiting(store)[0].turns[0] if what == "turn" else "claude-code/s1", Purge())
    notice(store)
    assert waiting(store) == []
    assert "zanzibar" not in str(
        store.rows("SELECT * FROM suggestions") + store.rows("SELECT * FROM records")
    )


def test_the_commands(store, user, shop):
    talk(store, user, shop, "s1", "Never use npm here. Always run the linter before a commit.")
    listing = user.json("suggestions", cwd=shop)
    npm, linter = sorted(listing["suggestions"], key=lambda each: "linter" in each["text"])
    assert user.json("suggestions", "--limit", 1, "--global")["more"]
    assert user.json("suggestions")["suggestions"] == []
    assert '"Never use npm here."' in user.run("suggestions", "--cwd", shop).stdout
    assert "No suggestion has" in user.fails("suggestions", "accept", npm["id"], "sug_none")
    assert entries.count(store) == 0
    (saved,) = user.json("suggestions", "accept", npm["id"], "--pin")["entries"]
    assert entries.get(store, saved["id"]).pinned
    assert "Rejected" in user.run("suggestions", "reject", linter["id"]).stdout
    assert "No suggestion waits" in user.run("suggestions", cwd=shop).stderr
