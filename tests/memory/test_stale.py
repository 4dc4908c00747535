"""Entries that name a path which has left the repository."""

import pytest
from support.mcp_client import mcp_tools
from support.memory import save

from backstory.memory import stale
from backstory.model import Triggers
from backstory.projects import git
from backstory.store.database import open_store
from backstory.store.memory import entries

FILES = ("src/pay.py", "src/tax.py", "db/old/a.sql", "db/old/b.sql", "Makefile", ".env", "kept.py")


@pytest.fixture
def project(user):
    project = user.repository("acme")
    for name in FILES:
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(f"The content of {name}\n")
    user.git(project, "add", ".")
    user.git(project, "commit", "-m", "Add")
    return project


def commit(user, project, *arguments):
    user.git(project, *arguments)
    user.git(project, "commit", "-m", "Change")


def staleness(user, *ids, cwd=None):
    with open_store(str(user.data)) as store:
        found = stale.marked(store, [entries.get(store, each) for each in ids], cwd and str(cwd), 60)
    return [entry.staleness for entry in found]


def test_removals_and_renames_are_followed_and_other_words_are_left_alone(user, project):
    expected = {
        "Charges are in src/pay.py:12.": "src/pay.py has moved to lib/charge.py",
        f"见{project}/src/tax.py文件": "src/tax.py is gone",
        "Keep `db/old/*.sql` sorted": "db/old has moved to db/new",
        "Build with the Makefile": "Makefile is gone",
        "Never commit .env": "",
        "Use Node.js and/or kept.py, see https://example.com/src/tax.py or plans/next.md": "",
    }
    ids = save(user, project, *expected, days_old=1)
    ids += save(user, project, "Mind the rates", days_old=1, triggers=Triggers(on_path=("src/tax.py",)))
    assert not any(staleness(user, *ids))
    (project / "lib").mkdir()
    (project / ".gitignore").write_text(".env\n")
    commit(user, project, "mv", "src/pay.py", "lib/pay.py")
    commit(user, project, "mv", "lib/pay.py", "lib/charge.py")
    commit(user, project, "mv", "db/old", "db/new")
    commit(user, project, "rm", "src/tax.py", ".env")
    (project / "Makefile").unlink()
    assert staleness(user, *ids) == [*expected.values(), "src/tax.py is gone"]
    assert staleness(user, *save(user, project, "We dropped src/tax.py", days_old=-1)) == [""]


def test_git_is_asked_again_only_when_a_commit_may_change_the_answer(user, project, monkeypatch):
    (entry,) = save(user, project, "The plan is in plans/next.md", days_old=1)
    assert staleness(user, entry) == [""]
    with monkeypatch.context() as patch:
        patch.delattr(git, "output")
        assert staleness(user, entry) == [""]
    (project / "plans").mkdir()
    (project / "plans" / "next.md").write_text("Soon")
    commit(user, project, "add", ".")
    commit(user, project, "rm", "plans/next.md")
    assert staleness(user, entry) == ["plans/next.md is gone"]


def test_each_worktree_is_judged_by_itself(user, project):
    (entry,) = save(user, project, "Charges are in src/pay.py", days_old=1)
    user.git(project, "worktree", "add", tree := user.home / "tree")
    user.git(tree, "mv", "src/pay.py", "src/charge.py")
    assert staleness(user, entry, cwd=tree) == ["src/pay.py has moved to src/charge.py"]
    assert staleness(user, entry, cwd=project) == [""]


def test_it_is_said_wherever_the_entry_is_shown_and_nothing_is_forgotten(user, project):
    entry, _ = save(user, project, "Okapi rates are in src/tax.py", "All is well", days_old=1)
    commit(user, project, "rm", "src/tax.py")
    (listed,) = user.json("entries", "--stale", cwd=project)["entries"]
    assert (listed["status"], listed["stale"]) == ("active", [{"path": "src/tax.py", "moved_to": None}])
    for command in (["entries"], ["show", entry], ["search", "okapi"], ["recall"]):
        assert "src/tax.py is gone" in user.run(*command, cwd=project).stdout, command
    with mcp_tools(user, project) as tools:
        assert "src/tax.py is gone" in tools.call("get", id=entry)


def test_a_trigger_follows_a_rename_also_past_the_sieve(user, project):
    save(user, project, "Charges need a review", triggers=Triggers(on_path=("src/pay.py",), hold=True))
    save(user, project, "These are generated", triggers=Triggers(on_path=("db/old/*.sql",)))
    user.git(project, "mv", "src/pay.py", "src/charge.py")
    commit(user, project, "mv", "db/old", "db/archive")
    for _ in range(2):  # the second finds the sieve written
        assert user.tool(project, "Read", file_path="src/tax.py") == ("", "")
    assert "Charges need a review" in user.tool(project, "Edit", file_path="src/charge.py")[1]
    assert "These are generated" in user.tool(project, command="cat db/archive/a.sql")[0]
