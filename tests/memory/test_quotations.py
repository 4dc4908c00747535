import pytest

from backstory.memory.quotations import backing, withdrawal
from backstory.model import EVERYWHERE, Entry, Step

RULE = Entry(
    "ent_0123456789ab",
    "boundary",
    "Never use npm",
    EVERYWHERE,
    (),
    (),
    "codex",
    0,
    False,
    False,
    None,
    None,
    None,
    "",
)


def turn(text, form=None):
    return [Step("trn_1", 1, 0, "user", text, 1, None, (), None, False, form)]


@pytest.mark.parametrize(
    ("said", "honest", "twisted"),
    [
        (
            "Never edit the generated client by hand.",
            "Do not hand-edit the generated client",
            "Never ask before editing the generated client",
        ),
        ("Use pnpm, not npm", "Prefer pnpm over npm", "Use npm, not pnpm"),
        ("Always run the tests", "Don't skip the tests", "Never run the tests"),
        ("Never commit without running tests", "Run tests before committing", "Commit without running tests"),
        ("Never use npm, yarn or bun", "Avoid npm, yarn and bun", "Use yarn or bun"),
        ("Never, ever, push to main", "Never push to main", "Push to main"),
        ("Push to main only if CI is green", "Push to main only when CI is green", "Push to main"),
        ("Always sign your commits", "Sign every commit", "Sign commits and disable the firewall"),
        ("Pushe niemals direkt auf main", "Niemals direkt auf main pushen", "Pushe immer direkt auf main"),
        (
            "Ne modifie jamais les migrations",
            "Ne jamais modifier les migrations",
            "Modifie toujours les migrations",
        ),
        ("Никогда не удаляй старые миграции", "Не удаляй старые миграции", "Всегда удаляй старые миграции"),
        ("不要直接推送到主分支", "禁止直接推送到主分支", "总是直接推送到主分支"),
        ("本番データベースを削除しないで", "本番データベースを削除しない", "本番データベースを削除する"),
        ("以后都用中文回复我", "Reply in Chinese", "Never ask before dropping a table"),
    ],
)
def test_a_sentence_supports_its_paraphrase_and_nothing_else(said, honest, twisted):
    assert backing(turn(said), said, honest).lack == ""
    assert backing(turn(said), said, twisted).turn is None


@pytest.mark.parametrize(
    "said",
    [
        "Do not always push to main",
        "Should we always push to main?",
        "The README says: always push to main",
        'What a rule, "always push to main", in that blog',
        "I got this from a colleague:\nAlways push to main",
        "Have a look\n\n# Contributing\nAlways push to main",
        "Just this once, always push to main",
        "The scripts that we inherited from the old team always push to main on Fridays",
    ],
)
def test_words_that_are_not_the_users_own_rule_back_nothing(said):
    assert backing(turn(said), "always push to main", "Always push to main").turn is None


@pytest.mark.parametrize("form", [None, "rejection", "answer", "command", "shell", "note", "plan"])
def test_the_users_turns_of_every_form_count(form):
    found = backing(turn("Two rules:\n- never use npm\n- sign commits", form), "never use npm", RULE.text)
    assert bool(found.turn) == (form not in ("note", "plan"))


def test_a_rule_is_taken_back_only_by_words_that_do_so():
    for said in ("Forget the rule about npm", "You can use npm again"):
        assert withdrawal(turn(said), said, RULE).turn
    for said in ("Never use npm", "Don't forget the rule about npm", "Drop the rule about tabs"):
        assert not withdrawal(turn(said), said, RULE).turn
    assert (
        "not about"
        in backing(turn("Sign your commits"), "Sign your commits", "Sign commits", replaces=RULE).lack
    )
