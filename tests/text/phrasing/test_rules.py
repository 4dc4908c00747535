import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backstory.recall.earlier.past_turns import subject
from backstory.text.phrasing import rules
from backstory.text.phrasing.correction import corrects
from backstory.text.phrasing.rules import essence, statements
from benchmarks.recall.phrasing import DATA, TESTS, rows


@pytest.mark.parametrize(
    ("prompt", "rule"),
    [
        ("Looks good. Also, please never edit gen/api.py by hand.", "Never edit gen/api.py by hand."),
        ("- always use tabs, e.g. in Makefiles\n- fix the build", "Always use tabs, e.g. in Makefiles"),
        ("Don’t ever run `rm -rf. now` here", "Don’t ever run `rm -rf. now` here"),
        (
            "```\nNever use eval.\n```\nFrom now on, ask first about deploys",
            "From now on, ask first about deploys",
        ),
        ("好的，记住：以后提交前都要跑测试。谢谢", "以后提交前都要跑测试。"),
    ],
)
def test_the_rule_is_cut_from_its_prompt(prompt, rule):
    (found,) = statements(prompt)
    assert found.text == rule
    assert found.quotation in prompt


@pytest.mark.parametrize(
    "prompt",
    [
        'The guide says "Be careful. Never use var." Is it enforced?',
        "Here is the README:\nNever commit to main.",
        "> Never commit to main.",
        "<pasted>\nNever commit to main.\n</pasted>",
        "# Plan\nNever commit to main.",
        "Never commit to main. " + "And so on. " * 200,
        "Never do that again.",
        "Always use the cache for now.",
    ],
    ids=lambda prompt: prompt[:30],
)
def test_pasted_and_passing_words_are_no_rule(prompt):
    assert statements(prompt) == []


def test_wordings_meet_and_opposites_do_not():
    assert (
        essence("Never use npm here") == essence("stop using NPM in this repo") != essence("Always use npm")
    )
    assert essence("use pnpm instead of npm") == essence("Use pnpm, not npm") != essence("use npm, not pnpm")


@pytest.mark.parametrize("label", TESTS)
def test_most_labelled_prompts_are_found_and_few_others(label):
    prompts = rows(DATA / "phrasing" / "labelled.jsonl")
    right = [label in each["labels"] for each in prompts if TESTS[label](each["text"])]
    assert sum(right) >= 0.9 * len(right)
    assert sum(right) >= 0.65 * sum(label in each["labels"] for each in prompts)


_PIECES = ["never use ", "no, ", "last time ", "上次", "以后都用", "\n", '"', "```", "<a>", ". ", "İß", "_"]


@given(st.lists(st.sampled_from(_PIECES) | st.text(max_size=4), max_size=12).map("".join))
def test_any_text_is_read_and_a_quotation_is_never_made_up(prompt):
    assert corrects(prompt) in (True, False)
    assert all(word in prompt for word in subject(prompt))
    assert all(each.quotation in prompt for each in statements(prompt))


@settings(max_examples=10)
@given(st.tuples(*(st.from_regex(source, fullmatch=True) for _, _, source in rules._RULES)))
def test_the_words_that_spare_a_pattern_its_compiling_hide_no_match(sentences):
    for (_, words, _), sentence in zip(rules._RULES, sentences, strict=True):
        assert any(word in sentence for word in words.split())
