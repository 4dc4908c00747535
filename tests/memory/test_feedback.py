"""An entry that is marked as not relevant stays away from prompts like that one."""

import pytest
from support.memory import ENTRY, PROMPT, save

ALIKE = "Are Paddlewick invoice webhooks ever retried?"
DIFFERENT = "a customer was charged twice for one order"


@pytest.fixture
def marked(user, shop):
    (entry,) = save(user, shop, ENTRY, kind="preference", cues=["customer charged twice"])
    assert ENTRY in user.hook("UserPromptSubmit", shop, prompt=PROMPT)
    recall = user.json("recalls", cwd=shop)["recalls"][0]["id"]
    user.run("feedback", recall, entry)
    return recall, entry


def gate(user, cwd, prompt):
    return user.json("recall", "--prompt", prompt, "--explain", cwd=cwd)["candidates"][0]["stopped_by"]


def test_it_holds_for_like_prompts_in_that_project_until_it_is_undone(user, shop, marked):
    assert user.hook("UserPromptSubmit", shop, prompt=PROMPT, session="next") == ""
    assert gate(user, shop, ALIKE) == "marked as not relevant"
    assert gate(user, shop, DIFFERENT) is None
    assert gate(user, user.repository("blog"), PROMPT) is None
    user.run("feedback", *marked, "--undo")
    assert gate(user, shop, PROMPT) is None


def test_only_what_a_recall_handed_over_can_be_marked(user, marked):
    recall, entry = marked
    assert f"It handed over {entry}" in user.fails("feedback", recall, "ent_zz")


def test_it_follows_the_entry_through_a_correction(user, shop, marked):
    user.run("remember", f"{ENTRY}, at most twice", "--supersedes", marked[1], cwd=shop)
    assert gate(user, shop, PROMPT) == "marked as not relevant"
    assert gate(user, shop, DIFFERENT) is None
    user.run("feedback", *marked, "--undo")
    assert gate(user, shop, PROMPT) is None
