"""Matching prompts against a real store, on words alone and with the model."""

import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.matching import Memory
from support.memory import ENTRY, PROMPT, UNRELATED, save
from support.talk import talk

from backstory.memory import entries
from backstory.model import Scope
from backstory.recall.match import calibration
from backstory.recall.match.meaning import Meaning
from backstory.recall.match.scoring import evidence, match
from backstory.settings import DEPTHS, Settings

PASTED = "".join(f"12:0{n % 10}:11 INFO compiled chunk {n} without warnings\n" for n in range(40))


def test_it_is_right_or_silent(memory):
    assert memory.candidates(PROMPT) == []
    entry = memory.save(ENTRY)
    assert memory.handed(PROMPT) == [entry]
    assert memory.handed(UNRELATED) == []
    assert memory.handed("Which key opens the settings menu in this editor?") == []


@pytest.mark.parametrize(
    ("text", "cues", "prompt"),
    [
        (
            "Stay on the pinned compiler\nThe newer linker drops the vector table.",
            [],
            "why does the linker drop our vector table",
        ),
        ("Auth is Clerk", ["sign in with Google"], "let people sign in with Google"),
        ("Call formatDistance for display only", [], "where is format_distance called for display"),
        ("Kubernetes secrets come from Vault", [], "where do the kuberentes secrets come from"),
        ("数据库迁移必须先在预发环境演练", [], "数据库迁移要在预发环境演练吗"),
        ("La facturación usa céntimos enteros", [], "LA FACTURACION USA CENTIMOS O EUROS?"),
        (ENTRY, [], f"{PROMPT}\n\n{PASTED}"),
        (ENTRY, [], f"{PASTED}\n{PROMPT}"),
        (ENTRY, [], f"{PASTED}\n{PROMPT}".replace("\n", "\r\n")),
    ],
    ids=["body", "cue", "identifier", "typo", "cjk", "accents", "head", "tail", "crlf"],
)
def test_what_matches(memory, text, cues, prompt):
    entry = memory.save(text, cues=cues)
    memory.save("The footer is teal on every page")
    assert memory.handed(prompt) == [entry]


def test_words_are_given_as_typed_and_a_repaired_one_as_meant(memory):
    memory.save("Kubernetes secrets are rotated by Vault")
    assert memory.candidates("who rotates the kuberentes Secrets")[0].words == (
        "kubernetes",
        "rotates",
        "Secrets",
    )


def test_a_real_word_is_not_repaired(memory):
    memory.save("The batch runs at midnight")
    assert not any(each.words for each in memory.candidates("please watch the patch"))


def test_a_deeper_depth_reads_more_of_a_prompt(memory):
    entry = memory.save(ENTRY)
    prompt = f"{PASTED[:350]} {PROMPT} {PASTED}"
    assert memory.handed(prompt, prompt_min_score=0.5) == []
    assert memory.handed(prompt, prompt_min_score=0.5, depth=DEPTHS["deep"]) == [entry]


def test_a_cue_added_later_counts(memory):
    entry, prompt = memory.save(ENTRY), "a customer was charged twice for one order"
    assert memory.handed(prompt) == []
    entries.amend(memory.store, entry, add_cues=["customer charged twice"])
    assert memory.handed(prompt) == [entry]


def test_superseded_and_forgotten_entries_are_no_candidates(memory):
    old = memory.save(ENTRY)
    assert memory.handed(PROMPT) == [old]
    new = memory.save(f"{ENTRY}, five times", supersedes=old)
    assert [each.entry.id for each in memory.candidates(PROMPT)] == [new]
    entries.forget(memory.store, new)
    assert memory.candidates(PROMPT) == []


def test_of_another_project_only_preferences_match_unless_all_are_let_in(memory):
    fact = memory.save(ENTRY, scope=memory.elsewhere)
    preference = memory.save(
        "Sort imports with isort, never by hand", kind="preference", scope=memory.elsewhere
    )
    assert fact not in [each.entry.id for each in memory.candidates(PROMPT)]
    assert memory.handed(PROMPT, prompt_foreign=True) == [fact]
    assert memory.handed("sort the imports with isort") == [preference]


def test_a_domain_entry_matches_in_any_project(memory):
    entry = memory.save(ENTRY, scope=Scope(domain="payments"))
    assert memory.handed(PROMPT) == [entry]


def test_an_agent_is_not_handed_its_own_memory_file(memory):
    entry = memory.save(ENTRY, imported_from="codex")
    assert memory.candidates(PROMPT, agent="codex") == []
    assert memory.handed(PROMPT, agent="pi") == [entry]


def test_better_matches_out_of_scope_do_not_crowd_it_out(memory):
    entry = memory.save(ENTRY)
    for number in range(40):
        memory.save(f"{PROMPT} {number}", scope=memory.elsewhere)
    assert memory.handed(PROMPT) == [entry]


def test_many_entries_on_one_subject_do_not_silence_each_other(memory):
    for ending in ["hourly", "by cron", "with jitter", "from Dublin", "over TLS", "in batches", "on Sundays"]:
        memory.save(f"Paddlewick invoice webhooks are retried {ending}")
    assert len(memory.candidates(PROMPT)) == 6
    assert len(memory.handed(PROMPT)) == 3
    assert len(memory.handed(PROMPT, depth=DEPTHS["deep"])) == 5


def test_a_word_that_the_user_always_types_counts_for_less(memory, user, shop):
    memory.save("Paddlewick sandbox keys expire monthly")
    prompt = "open the Paddlewick sandbox in a browser"
    before = memory.candidates(prompt)[0].score
    talk(memory.store, user, shop, "s", *(f"Paddlewick sandbox task {number}" for number in range(40)))
    assert memory.candidates(prompt)[0].score < min(before * 0.7, Settings("").prompt_min_score)


def test_any_prompt_gets_scores_between_0_and_1(memory):
    memory.save(ENTRY, cues=["重复扣款", "?!"])
    pieces = st.sampled_from([*PROMPT.split(), '"', "NEAR(", "*", "\n\n", "_", "重复", "ﬁ", "İ", " " * 300])

    @given(st.lists(pieces | st.text(max_size=8), max_size=60).map("".join))
    def check(prompt):
        assert all(0 < each.score < 1 for each in memory.candidates(prompt))

    check()


def test_the_weights_are_those_of_the_features(memory):
    memory.save(ENTRY)
    memory.candidates(PROMPT)
    _, (found,) = evidence(memory.store, PROMPT, memory.here, None, Settings(""), memory.meaning)
    assert {"bias", *found.features} == set(calibration.weights()["meaning" if memory.meaning else "words"])


def test_meaning_finds_an_entry_among_many_but_does_not_hand_it_over_alone(store, user, embedder):
    memory = Memory(store, user.home, Meaning(embedder))
    entry = memory.save("Automobiles need fuel")
    with store.writing():
        for number in range(250):
            memory.save(f"Ticket {number} closed")
    best = memory.candidates("cars require gasoline", prompt_min_score=0)[0]
    assert (best.entry.id, best.stopped_by) == (entry, "no shared word")


def test_an_entry_that_waits_for_its_vectors_is_scored_on_words(store, user, embedder):
    memory = Memory(store, user.home, None)
    memory.save(ENTRY)
    unrefreshed = match(store, PROMPT, memory.here, None, Settings(""), (), Meaning(embedder))
    assert unrefreshed == memory.candidates(PROMPT)


def test_explain_names_score_words_and_gate(user, shop):
    handed, weak = save(user, shop, ENTRY, "Invoice numbers have no gaps")
    lines = user.run("recall", "--prompt", PROMPT, "--explain", cwd=shop).stdout.splitlines()
    assert any(handed in line and "handed over" in line and "idempotency" in line for line in lines)
    assert any(weak in line and "below the floor" in line for line in lines)


def test_a_hook_on_words_loads_no_heavy_library(user, shop):
    save(user, shop, ENTRY)
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": str(shop), "prompt": PROMPT}
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "backstory", "recall", "--hook", "claude-code"],
        input=json.dumps(payload),
        env=user.env,
        capture_output=True,
        text=True,
        check=True,
    )
    assert ENTRY in result.stdout
    assert "backstory.recall.match.features" in result.stderr
    assert not [name for name in ("numpy", "tokenizers", "rapidfuzz") if name in result.stderr]
