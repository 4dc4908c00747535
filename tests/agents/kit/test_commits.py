import pytest

from backstory.agents.kit.commits import gist, made

BANNER = "[main 1a2b3c4] Round prices once\n 1 file changed, 2 insertions(+)\n"
LOG = "1a2b3c4 (HEAD -> main) Round prices once\n9f8e7d6 Add prices\n"
URL = "https://example.com/shop/till/pull/12"
COMMIT, PULL = ("commit", "1a2b3c4 Round prices once"), ("pull_request", URL)


@pytest.mark.parametrize(
    ("command", "output", "expected"),
    [
        ("git add -A && git commit -m 'Round prices once'", BANNER, [COMMIT]),
        ("git -C 'my shop' -c user.name=x commit --amend", BANNER.replace("\n", "\r\n"), [COMMIT]),
        ("git commit -m x", "[main (Root-Commit) 1a2b3c4] Round prices once", [COMMIT]),
        ("git cherry-pick 9f8e7d6", "[detached HEAD 1a2b3c4] Round prices once", [COMMIT]),
        ("git commit -qm x && git log --oneline -2", LOG, [COMMIT]),
        ("git commit -m x && git log --oneline -2", BANNER + LOG, [COMMIT]),
        ("git commit -m x && gh pr create --fill", f"{BANNER}Warning: 1 change\n{URL}\n", [COMMIT, PULL]),
        ("git commit -qm x; git log --oneline", "nothing to commit, working tree clean\n" + LOG, []),
        ("git log --oneline; git commit -qm x; git log --oneline", LOG, []),
        ("git commit -qm x && git log --oneline origin/main", LOG, []),
        ("cat commit.log", BANNER, []),
        ("git commit-graph write", BANNER, []),
        ("gh pr view 12", URL, []),
        ("gh pr create | tail", f"a pull request for branch x already exists:\n{URL}", []),
    ],
)
def test_commits_and_pull_requests_are_read_from_the_output(command, output, expected):
    actions = made("s", "k", command, output, 1)
    assert [(each.form, each.text) for each in actions] == expected
    assert len({each.key for each in actions} - {"k"}) == len(expected)
    assert made("s", "k", gist(command), output, 1) == actions


def test_a_failed_command_counts_only_what_git_confirmed():
    assert len(made("s", "k", "git commit -m x && git push", BANNER + "error: refused", 1, failed=True)) == 1
    assert not made("s", "k", "git commit -qm x; git log --oneline", LOG, 1, failed=True)


def test_a_gist_holds_none_of_the_commands_own_words():
    assert gist("git commit -m 'secret plan' && gh pr create -t secret") == "git commit; gh pr create"
