import random

import pytest
from support.claude_log import ClaudeLog
from support.searching import ids

FULL = "3fa9c1e07b5d42aa86c1d09e77f3b2a6c4d5e8f1"
URL = "https://github.com/acme/shop/pull/240"


def commit(log, name):
    log.call("Bash", command="git commit -m 'Round the totals'").result(f"[main {name}] Round the totals")


@pytest.mark.parametrize(
    "query",
    [FULL[:4], FULL[:7], FULL[:12], FULL, FULL.upper(), f"https://github.com/acme/shop/commit/{FULL}"],
)
def test_a_hash_of_any_length_finds_its_maker_first_and_then_who_named_it(user, find, query):
    commit(ClaudeLog(user, "maker").ask("Round the totals"), FULL[:8])
    ClaudeLog(user, "reader").talk("What broke the totals?", f"It came in with {FULL}, last week.")
    ClaudeLog(user, "other").talk("See 3fa0000 and a3fa9c1e")
    assert ids(find(query)) == ["maker", "reader"]


def test_a_hash_is_found_whatever_the_index_takes_for_its_ending(user, find):
    chance = random.Random(1)
    names = {"1234567", "abcdefa", "12abdded", "a1beeed", "1a2bbed"}
    names |= {"".join(chance.choices("abdef1", k=chance.randint(7, 9))) for _ in range(30)}
    log = ClaudeLog(user, "maker").ask("Round the totals")
    for name in sorted(names):
        commit(log, name)
    for name in names:
        for query in (name[:5], name[:7], name.ljust(40, "0")):
            assert ids(find(query)) == ["maker"], (name, query)


def test_another_hash_with_the_same_start_is_no_partial_match(user, find):
    commit(ClaudeLog(user, "maker").ask("Round the totals"), FULL[:10])
    assert ids(find(FULL[:7] + "ffff")) == []


def test_words_and_numbers_that_look_like_hashes_stay_words(user, find):
    commit(ClaudeLog(user, "maker").ask("Use the port"), "8080abc")
    ClaudeLog(user, "port").talk("The port 8080 was added, and 12345678 too")
    assert ids(find("port 8080")) == ids(find("added")) == ["port"]
    assert ids(find("1234567")) == []


@pytest.mark.parametrize("query", ["#240", "PR 240", "pr#240", "pull request #240", URL, f"{URL}/files?w=1"])
def test_a_pull_request_is_found_in_each_spelling(user, shop, find, query):
    ClaudeLog(user, "maker", shop).ask("Ship it").call("Bash", command="gh pr create --fill").result(URL)
    ClaudeLog(user, "viewer", shop).ask("Any comments?").call("Bash", command="gh pr view 240").result("None")
    ClaudeLog(user, "talker", shop).talk("What is left?", "Only the review of PR 240 is left.")
    ClaudeLog(user, "other", shop).talk("The PR takes 240 seconds to pull, and #2401 is a request")
    found = ids(find(query, cwd=str(shop)))
    assert (found[0], set(found)) == ("maker", {"maker", "viewer", "talker"})


def test_the_url_of_another_repository_does_not_find_this_ones_number(user, shop, find):
    ClaudeLog(user, "talker", shop).talk("Review #240")
    assert ids(find("https://github.com/acme/kiln/pull/240", cwd=str(shop))) == []


def test_a_branch_finds_the_sessions_on_it_though_they_never_name_it(user, shop, find):
    ClaudeLog(user, "on", shop, gitBranch="fix/Rounding").talk("The totals are off")
    ClaudeLog(user, "word", shop, gitBranch="kiosk").talk("The totals are late")
    ClaudeLog(user, "trunk", shop, gitBranch="main").talk("Merge fix/rounding")
    assert set(ids(find("fix/rounding"))) == {"on", "trunk"}
    assert ids(find("origin/fix/rounding totals")) == ["on"]
    assert ids(find("kiosk")) == ["word"]
    assert ids(find("main")) == []
    ClaudeLog(user, "review", shop, gitBranch="pr-64").talk("Look it over")
    assert ids(find("pr-64")) == ["review"]
    assert find("kiosk totals")["partial"]
    assert "branch: kiosk" in user.run("search", "kiosk", cwd=shop).stdout


def test_context_and_entries_know_hashes_too(user, shop, find):
    ClaudeLog(user, "reader", shop).talk("What broke?", f"It was {FULL[:9]}.")
    entry = user.remember(f"Never revert {FULL[:8]}", cwd=shop)
    assert [each["id"] for each in find(FULL)["entries"]] == [entry]
    assert user.json("context", "reader", "--grep", FULL)["hits"] == 1
