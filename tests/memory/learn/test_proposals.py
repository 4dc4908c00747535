import pytest
from support.learning import digests, entry, learn, reply_to
from support.talk import talk

from backstory.errors import NotFoundError
from backstory.memory import suggestions
from backstory.memory.entries import Draft, amend, forget, remember
from backstory.memory.learn import proposals
from backstory.memory.learn.undoing import undo
from backstory.model import DAY, LEARNT, USER, Triggers
from backstory.store import journal
from backstory.store.database import open_store
from backstory.store.erasure import purges
from backstory.store.memory import entries
from backstory.store.records import history

RULE, OPPOSITE = "Squash the okapi commits before merging.", "Don't squash the okapi commits before merging."


def waiting(store):
    return suggestions.waiting(store, None, limit=50)


def active(store):
    return [(each.text, each.author) for each in entries.listed(store, None, limit=50)]


def test_a_proposal_waits_with_its_cues_sources_and_count(store, user, shop):
    talk(store, user, shop, "s1", RULE, age=DAY)
    talk(store, user, shop, "s2", "again, squash them", "unrelated words")
    learn(store, entry(RULE, cites=["quash", "unrelated"]))
    (found,) = waiting(store)
    assert (found.cues, suggestions.why(found)) == (("a cue",), "learnt: you said this 2 times")
    assert active(store) == []
    saved = suggestions.accept(store, found.id)
    assert (saved.author, saved.cues, saved.sources) == (USER, found.cues, found.turns)


def test_repeats_are_merged_by_their_words_or_on_the_models_word(store, user, shop):
    talk(store, user, shop, "s1", RULE)
    (first,) = learn(store, entry(RULE)).proposed
    talk(
        store, user, shop, "s2", "Please squash okapi commits before merging", "Squash this branch into one."
    )
    run = learn(
        store,
        entry("Squash okapi commits before merging", quotation="squash okapi commits before merging"),
        entry("Squash this branch into one.", repeats=first.id),
    )
    assert (run.proposed, run.repeated) == ([], 2)
    assert [len(each.turns) for each in waiting(store)] == [3]


def test_a_sentence_that_was_noticed_without_a_model_is_not_suggested_twice(store, user, shop):
    talk(store, user, shop, "s1", "No, never use npm here!")
    assert len(waiting(store)) == 1
    learn(store, entry("Never use npm in this repository.", "boundary", "never use npm here"))
    assert [(each.reason, len(each.turns)) for each in waiting(store)] == [("learnt", 1)]


@pytest.mark.parametrize("fate", ["rejected", "saved", "forgotten"])
def test_what_the_user_decided_is_not_proposed_again(store, user, shop, fate):
    talk(store, user, shop, "s1", RULE)
    made = learn(store, entry(RULE)).proposed[0]
    decided = (suggestions.reject if fate == "rejected" else suggestions.accept)(store, made.id)
    if fate == "forgotten":
        forget(store, decided.id)
    talk(store, user, shop, "s2", "squash okapi commits before merging")
    run = learn(store, entry("squash okapi commits before merging"), accept=True)
    assert (waiting(store), run.accepted, run.repeated) == ([], 0, fate == "saved")


def test_a_later_contradiction_is_a_replacement_and_an_earlier_one_is_refused(store, user, shop):
    talk(store, user, shop, "s1", RULE, age=2 * DAY)
    old = suggestions.accept(store, learn(store, entry(RULE)).proposed[0].id)
    talk(store, user, shop, "s2", OPPOSITE, age=3 * DAY)
    assert "is later" in learn(store, entry(OPPOSITE)).refusals[0].reason
    talk(store, user, shop, "s3", OPPOSITE, age=DAY)
    run = learn(store, entry(OPPOSITE), accept=True)
    assert active(store) == [(RULE, USER)], "the user's own entry is never replaced unasked"
    assert [each.entry for each in run.proposed] == [old.id]
    assert suggestions.accept(store, run.proposed[0].id).supersedes == old.id


def test_a_later_contradiction_takes_a_waiting_proposals_place_until_its_run_is_taken_back(store, user, shop):
    talk(store, user, shop, "s1", RULE, age=DAY)
    learn(store, entry(RULE))
    talk(store, user, shop, "s2", OPPOSITE)
    learn(store, entry(OPPOSITE))
    assert RULE not in [each.text for each in waiting(store)]
    undo(store)
    assert [each.text for each in waiting(store) if each.reason == "learnt"] == [RULE]


def test_the_agents_words_cannot_replace_a_rule(store, user, shop):
    here = talk(
        store,
        user,
        shop,
        "s1",
        "Why?",
        ("reply", said := "Okapi commits stay apart because bisect needs them."),
    )
    rule = remember(store, Draft(RULE, "preference", author="codex", at=1), here).entry
    run = learn(store, entry(said, "fact", supersedes=rule.id), accept=True)
    assert "only the user's own words" in run.refusals[0].reason


def test_accepted_entries_are_marked_and_a_run_can_be_taken_back(store, user, shop):
    here = talk(
        store, user, shop, "s1", OPPOSITE, "Write changelogs in the past tense.", "Sign each release tag."
    )
    remember(store, Draft(RULE, "preference", author="codex", at=1), here)
    said = [OPPOSITE, "Write changelogs in the past tense.", "Sign each release tag."]
    run = learn(store, *map(entry, said), accept=True)
    assert (sorted(active(store)), waiting(store)) == (sorted((text, LEARNT) for text in said), [])
    amend(store, entries.with_text(store, said[2], here)[0].id, pinned=True)
    assert undo(store) == (run.id, 0, 2)
    assert sorted(active(store)) == [(said[2], LEARNT), (RULE, "codex")]
    assert len(digests(store)) == 1
    with pytest.raises(NotFoundError):
        undo(store)


@pytest.mark.parametrize("accept", [False, True])
@pytest.mark.parametrize("target", ["turn", "session", "project"])
def test_a_purge_takes_along_what_was_learnt(store, user, shop, target, accept):
    here = talk(store, user, shop, "s1", RULE)
    (made,) = learn(
        store, entry("Okapi commits are squashed before merging", quotation=RULE), accept=accept
    ).proposed
    purges.purge(store, {"turn": made.turns[0], "session": "claude-code/s1", "project": here.project}[target])
    purges.wipe(store)
    assert b"okapi" not in user.stored_bytes().lower()


def test_a_turn_that_is_purged_while_the_model_reads_gives_no_proposal(store, user, shop):
    talk(store, user, shop, "s1", RULE, "Go on")
    (digest,), run = digests(store), proposals.Run("a script")
    purges.purge(store, digest.contents.turns[0])
    proposals.take(store, run, digest.contents, reply_to(digest.text, entry(RULE)))
    assert (len(run.refusals), waiting(store)) == (1, [])


@pytest.mark.parametrize("order", [list, reversed])
def test_another_device_gets_the_same_proposals_in_any_order(store, user, shop, tmp_path, order):
    for age, text in ((2 * DAY, RULE), (DAY, OPPOSITE)):
        talk(store, user, shop, f"s{age}", text, age=age)
        learn(store, entry(text))
    undo(store)
    with open_store(str(tmp_path / "other"), durable=False) as other:
        journal.merge(other, order(history.everything(store)))
        assert waiting(other) == [each for each in waiting(store) if each.reason == "learnt"] != []
        assert other.rows("SELECT * FROM learnt") == store.rows("SELECT * FROM learnt")


@pytest.mark.parametrize("accept", [False, True])
def test_triggers_reach_the_entry_but_no_hold_or_wider_scope_does(store, user, shop, accept):
    here = talk(store, user, shop, "s1", RULE)
    given = {"on_command": ["gh pr merge*", "*", "a && b"], "on_path": ["/etc/passwd", "./docs/*"]}
    run = learn(store, entry(RULE, **given, hold=True, scope="everywhere", pinned=True), accept=accept)
    if not accept:
        suggestions.accept(store, run.proposed[0].id)
    (saved,) = entries.listed(store, None, limit=50)
    assert (saved.triggers, saved.scope, saved.pinned) == (
        Triggers(("gh pr merge*",), ("docs/*",)),
        here,
        False,
    )


def test_taking_a_replacement_back_drops_its_triggers(store, user, shop):
    here = talk(store, user, shop, "s1", OPPOSITE)
    own = Triggers(("git merge*",))
    remember(store, Draft(RULE, "preference", author="codex", at=1, triggers=own), here)
    assert learn(store, entry(OPPOSITE, on_command=["git merge*", "git rebase*"]), accept=True).accepted
    undo(store)
    assert [(each.text, each.triggers) for each in entries.listed(store, None, limit=50)] == [(RULE, own)]


def test_what_was_taken_back_can_be_learnt_again_until_the_user_forgets_it(store, user, shop):
    talk(store, user, shop, "s1", RULE)
    for _ in range(2):
        assert learn(store, entry(RULE), accept=True).accepted == 1
        assert undo(store)[1:] == (0, 1)
    assert learn(store, entry(RULE)).refusals == []
    (found,) = waiting(store)
    saved = suggestions.accept(store, found.id)
    assert active(store) == [(RULE, USER)]
    forget(store, saved.id)
    undo(store)
    assert "forgotten" in learn(store, entry(RULE), accept=True).refusals[0].reason


def test_taking_back_counts_only_the_proposals_that_still_wait(store, user, shop):
    said = [RULE, "Write changelogs in the past tense.", "Sign each release tag."]
    talk(store, user, shop, "s1", *said)
    accepted, rejected, _ = learn(store, *map(entry, said)).proposed
    suggestions.accept(store, accepted.id)
    suggestions.reject(store, rejected.id)
    assert (undo(store)[1:], active(store)) == ((1, 0), [(accepted.text, USER)])
