"""Taking back the verdict on a suggestion."""

import pytest
from support.learning import entry, learn
from support.talk import talk

from backstory.errors import InvalidInputError
from backstory.memory import agent_writes, suggestions, verdicts
from backstory.memory.entries import Draft, remember
from backstory.model import DAY, NO_TRIGGERS, Triggers
from backstory.store import journal
from backstory.store.database import open_store
from backstory.store.memory import entries
from backstory.store.records import history
from backstory.text import times

RULE = "Never push to the release branch."


def waiting(store):
    return suggestions.waiting(store, None, limit=9)


def active(store):
    return entries.listed(store, None, limit=9)


def test_the_command_undoes_either_verdict_and_doing_so_twice_changes_nothing(store, user, shop):
    talk(store, user, shop, "s1", RULE)
    (said,) = waiting(store)
    suggestions.reject(store, said.id)
    assert verdicts.undo(store, said.id) == verdicts.undo(store, said.id) == said
    suggestions.accept(store, said.id, pinned=True, triggers=Triggers(("git push",), hold=True))
    assert [each["status"] for each in user.json("suggestions", "--decided", cwd=shop)["suggestions"]] == [
        "accepted"
    ]
    assert "Waiting again" in user.run("suggestions", "undo", said.id).stdout
    assert (waiting(store), active(store)) == ([said], [])
    again = suggestions.accept(store, said.id)
    assert (again.status, again.pinned, again.triggers, waiting(store)) == ("active", False, NO_TRIGGERS, [])


@pytest.mark.parametrize("author", ["user", "codex"])
def test_a_replacement_is_taken_back_with_its_cues_and_triggers_and_can_be_accepted_again(
    store, user, shop, author
):
    new = "Invoices are numbered per calendar year from now."
    here = talk(store, user, shop, "s1", new)
    draft = Draft("Invoices are numbered per tenant", cues=["numbering"], author=author, at=times.now() - DAY)
    old = remember(store, draft, here).entry
    (proposed,) = learn(store, entry(new, "decision", supersedes=old.id, on_path=["billing/"])).proposed
    for _ in range(2):
        assert suggestions.accept(store, proposed.id, pinned=True).cues == ("a cue", "numbering")
        verdicts.undo(store, proposed.id)
        (back,) = active(store)
        assert back._replace(id=old.id, supersedes=None) == old
        assert [each.entry for each in waiting(store)] == [back.id]


def test_a_request_to_forget_is_taken_back(store, user, shop):
    here = talk(store, user, shop, "s1", "hello")
    saved = remember(store, Draft(RULE), here).entry
    request = agent_writes.forget(store, saved.id, "codex", here).suggestion
    suggestions.accept(store, request.id)
    verdicts.undo(store, request.id)
    assert (active(store), [each.id for each in waiting(store)]) == ([saved], [request.id])


def test_what_the_user_edited_or_had_before_is_not_taken_back(store, user, shop):
    here = talk(store, user, shop, "s1", RULE, "Always run the linter first.")
    first, second = waiting(store)
    edited = remember(store, Draft("Reworded", supersedes=suggestions.accept(store, first.id).id), here).entry
    suggestions.accept(store, second.id, text=edited.text)
    for each, cause in ((first, "was edited since"), (second, "nothing to undo")):
        with pytest.raises(InvalidInputError, match=cause):
            verdicts.undo(store, each.id)
    assert active(store) == [edited]


@pytest.mark.parametrize("order", [list, reversed])
def test_another_device_follows_in_any_order(store, user, shop, tmp_path, order):
    talk(store, user, shop, "s1", RULE)
    (proposed,) = learn(store, entry(RULE)).proposed
    suggestions.accept(store, proposed.id)
    verdicts.undo(store, proposed.id)
    with open_store(str(tmp_path / "other"), durable=False) as other:
        for record in order(history.everything(store)):
            journal.merge(other, [record])
        assert ([each.text for each in waiting(other)], active(other)) == ([RULE], [])
