"""What a prompt can bring besides entries."""

import pytest
from support.talk import talk

from backstory import settings
from backstory.memory.entries import Draft, remember
from backstory.recall import prompt
from backstory.recall.ask import Ask
from backstory.text.phrasing import correction

ANSWER = "The webhook retries came from a missing idempotency key, so I added one."
ASKED = "What did we decide about the webhook retries last time?"


@pytest.fixture
def here(store, user, shop):
    talk(
        store, user, user.repository("blog"), "s0", "Hello", ("reply", "The blog's webhook retries are off.")
    )
    talk(store, user, shop, "s1", "Orders are charged twice", ("reply", ANSWER))
    talk(store, user, shop, "s2", "数据库迁移一直失败", ("reply", "数据库迁移失败是因为缺少索引。"))
    return talk(store, user, shop, "s3", "Recolour the footer", ("reply", "It is teal now."), ASKED)


def brought(store, here, text, session="new", **env):
    """What a prompt brings when no session is handed over for its score."""
    chosen = settings.load({"HOME": ".", "BACKSTORY_EARLIER_MIN_SCORE": "1", **env})
    return prompt.compose(Ask(store, chosen, here, "claude-code", session), text)


def test_a_turn_is_quoted_once_and_recorded(user, shop, here):
    text = user.hook("UserPromptSubmit", shop, prompt=ASKED)
    assert ANSWER in text
    item = user.json("recalls", cwd=shop)["recalls"][0]["items"][0]
    assert item["id"] in text
    assert user.json("show", item["id"])["text"] == ANSWER
    assert user.hook("UserPromptSubmit", shop, prompt=ASKED) == ""


def test_a_question_that_is_quoted_comes_with_its_answer(store, user, shop, here):
    question, answer = "Why do Stripe invoices arrive in duplicate?", "Stripe resends them after a timeout."
    talk(
        store,
        user,
        shop,
        "s4",
        question,
        ("reply", "Let me look."),
        ("reply", answer),
        "Ok",
        ("reply", "Stripe!"),
    )
    lines = brought(store, here, "Last time, why were Stripe invoices in duplicate?").text.splitlines()[1:-1]
    assert [line.split('"')[1] for line in lines] == [question, answer]


def test_in_chinese(store, here):
    assert "缺少索引" in brought(store, here, "上次数据库迁移的问题是怎么解决的？").text


@pytest.mark.parametrize(
    "text",
    [
        "Why do the webhook retries happen so often?",
        "Do the same thing as last time, please",
        "What did we decide about the kubernetes autoscaler last time?",
        "Last time we discussed retries of the kubernetes autoscaler",
        "Try the webhook retries one last time",
        "Explain this\n```\n# as we discussed last time, webhook retries\n```",
    ],
)
def test_no_turn_without_a_reference_and_a_subject_that_was_spoken_of(store, here, text):
    assert brought(store, here, text).text == ""


def test_not_from_the_session_itself_nor_when_switched_off(store, here):
    assert brought(store, here, ASKED, session="s1").text == ""
    assert brought(store, here, ASKED, BACKSTORY_PROMPT_TURNS="off").text == ""


def test_entries_turns_and_advice_share_one_budget(store, user, shop, here):
    for number, more in enumerate(["backoff jitter", "dead letters", "signing secrets", "queue depth"]):
        talk(store, user, shop, f"long{number}", "Go on", ("reply", f"Webhook retries: {more}. " * 30))
        remember(store, Draft(f"Webhook retries and {more}\n" + f"{more}, " * 30), here, force=True)
    handover = brought(
        store, here, "No, that's wrong. We discussed webhook retries", BACKSTORY_PROMPT_MIN_SCORE="0.01"
    )
    assert {item.id[:3] for item in handover.items} == {"ent", "trn"}
    assert correction.ADVICE in handover.text
    assert handover.tokens <= handover.budget


def test_a_correction_brings_one_line(store, user, shop, here):
    assert user.hook("UserPromptSubmit", shop, prompt="No, that's wrong.").splitlines()[1:-1] == [
        correction.ADVICE
    ]
    assert brought(store, here, "No, the second option please").text == ""
    assert brought(store, here, "No, that's wrong.", BACKSTORY_DEPTH="fast").text == ""
