"""Which commands and paths a trigger matches, and that the sieve never hides one that does."""

import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backstory.model import ToolCall, Triggers
from backstory.recall.action import sieve, subjects, triggers
from backstory.text.command_lines import simple_commands


def matches(home, call, cwd=None, **patterns):
    wanted = Triggers(**{name: (pattern,) for name, pattern in patterns.items()})
    matched = triggers.matches(wanted, subjects.of_call(call, cwd))
    sieve.write(str(home), [], [each.replace('"', "") for each in wanted.patterns])
    assert not matched or sieve.may_match(sieve.rules(str(home), []), call)
    return matched


@pytest.mark.parametrize(
    "line",
    [
        "git push",
        "git -C . push origin main",
        "git -C api -c user.name=a --no-pager --git-dir=.git push",
        "git  'push' origin main 2>&1 | tail -3",
        "cd api && make test || true; git push --force",
        "GIT_TRACE=1 sudo -u deploy timeout 30s /usr/bin/git push",
        "if true; then git push; fi",
        "(git \\\n push) &",
        'echo "pushed: $(git push)"',
        "bash -lc 'make && git push'",
        r"& 'C:\Program Files\Git\cmd\git.exe' push",
        'powershell.exe -NoProfile -Command "make; git push"',
        "cmd /c git push",
        "# don't wait\ngit push",
        'git commit -m "$(cat <<\'EOF\'\nIt\'s a "fix"\nEOF\n)" && git push',
    ],
)
def test_a_pattern_is_compared_with_each_simple_command(tmp_path, line):
    assert matches(tmp_path, ToolCall("Bash", line), on_command="git push")


@pytest.mark.parametrize(
    "line",
    [
        "git pushed",
        "git -C api stash push",
        "git --no-pager grep push",
        "git commit -m push",
        "echo git push",
        "pwsh -File git push",
        "git commit -m 'then; git push'",
        'grep "a | git push" notes',
        "make # && git push",
        "cat > notes <<EOF\ngit push\nEOF",
        "echo '$(git push)'",
    ],
)
def test_text_is_no_command(tmp_path, line):
    assert not matches(tmp_path, ToolCall("Bash", line), on_command="git push")


@pytest.mark.parametrize(
    ("pattern", "line"),
    [
        ("terraform apply", "terraform -chdir=infra apply"),
        ("kubectl delete*", "kubectl -n shop delete pod web"),
        ("docker compose down -v", "docker --debug compose -f ci.yml down -v"),
    ],
)
def test_options_before_a_subcommand_are_passed_over(tmp_path, pattern, line):
    assert matches(tmp_path, ToolCall("Bash", line), on_command=pattern)


@pytest.mark.parametrize(
    ("glob", "path", "expected"),
    [
        ("*.sql", "db/a/b.sql", True),
        ("db/*.sql", "db/b.sql", True),
        ("db/*.sql", "db/a/b.sql", False),
        ("db/**/*.sql", "db/b.sql", True),
        ("db/**/*.sql", "db/a/b/c.sql", True),
        ("db/", "db/a/b.sql", True),
        ("db/a", "api/db/a/b.sql", False),
        ("db", "dbs/b.sql", False),
        ("*.sql", "../other/b.sql", False),
    ],
)
def test_a_path_is_relative_to_the_repository(user, glob, path, expected):
    project = user.repository("acme")
    call = ToolCall("Read", paths=(os.path.normpath(project / path),))
    assert matches(user.home, call, str(project / "api"), on_path=glob) == expected


def test_paths_are_found_in_commands_and_in_worktrees(user):
    project = user.repository("acme")
    (project / "db").mkdir()
    (project / "db" / "a.sql").touch()
    user.git(project, "worktree", "add", project / "trees" / "one")

    def paths(command="", *named):
        return subjects.of_call(ToolCall("Bash", command, named, str(project)), str(project)).paths

    assert paths("cd db && sed -n 1p a.sql > out.txt; git log origin/main") == [
        "db",
        "db/out.txt",
        "db/a.sql",
    ]
    assert paths("", str(project / "trees/one/db/new.sql")) == ["db/new.sql"]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text("ab1 -*?[]", min_size=1, max_size=8), st.text("ab1 -'\"\\;$(<\n#`", max_size=14))
def test_any_line_is_taken_apart_and_passes_the_sieve_if_it_matches(tmp_path_factory, pattern, line):
    home = tmp_path_factory.getbasetemp()
    matches(home, ToolCall("Bash", line), on_command=pattern)
    if typed := " ".join(pattern.replace("*", "ba").replace("?", "b").split()):
        assert [each.words for each in simple_commands(typed)] == [typed.split()]
        matches(home, ToolCall("Bash", typed), on_command=pattern)
