import os
import shutil

import pytest
from support.claude_log import ClaudeLog
from support.user import IS_WINDOWS

from backstory.projects.remotes import normal_remote, respelled
from backstory.store import projects
from backstory.store.database import open_store


@pytest.fixture
def same(user):
    """Whether a folder is the project that another was when it was first seen."""
    seen = {}
    with open_store(str(user.data), durable=False) as store:

        def same(folder, earlier):
            seen.setdefault(
                earlier, projects.of_directory(store, str(earlier)).id if earlier not in seen else ""
            )
            return projects.of_directory(store, str(folder)).id == projects.get(store, seen[earlier]).id

        yield same


def test_subfolders_worktrees_and_links_are_their_repository(user, same):
    repo = user.repository("acme")
    (repo / "src").mkdir()
    user.git(repo, "worktree", "add", user.home / "feature")
    for folder in (repo / "src", user.home / "feature", repo / "deleted" / "since"):
        assert same(folder, repo), folder
    if not IS_WINDOWS:  # where a link needs a privilege
        (user.home / "link").symlink_to(repo)
        assert same(user.home / "link", repo)


@pytest.mark.parametrize("remote", [None, "git@example.com:org/acme.git"])
def test_a_renamed_repository_stays_itself(user, same, remote):
    repo = user.repository("acme", remote)
    assert same(repo, repo)
    assert same(repo.rename(repo.with_name("renamed")), repo)


def test_two_folders_of_one_name_stay_apart(user, same):
    assert not same(user.repository("one/acme"), user.repository("two/acme"))
    assert not same(user.home / "a" / "notes", user.home / "b" / "notes")


def test_clones_of_one_remote_are_one(user, same):
    first = user.repository("first", "git@example.com:Org/acme.git")
    assert same(user.repository("second", "https://me:pw@example.com/org/acme/"), first)


def test_repositories_from_one_template_stay_apart(user, same):
    first = user.repository("first", "git@example.com:org/first.git")
    second = shutil.copytree(first, first.with_name("second"))
    user.git(second, "remote", "set-url", "origin", "git@example.com:org/second.git")
    assert not same(second, first)


@pytest.mark.parametrize("before", [None, "git@example.com:old/acme.git"])
def test_a_new_or_changed_remote_keeps_the_project(user, same, before):
    repo = user.repository("acme", before)
    assert same(repo, repo)
    user.git(repo, "remote", "set-url" if before else "add", "origin", "git@example.com:new/acme.git")
    assert same(repo, repo)
    assert same(user.repository("clone", "https://example.com/new/acme"), repo)


def test_another_repository_in_the_same_folder_is_another_project(user, same):
    repo = user.repository("acme", "git@example.com:org/acme.git")
    assert same(repo, repo)
    repo.rename(user.home / "trash")
    user.repository("other", "git@example.com:org/other.git").rename(repo)
    assert not same(repo, repo)


def test_a_repository_of_dotfiles_does_not_swallow_the_home_folder(user, same):
    user.git(user.home, "init")
    assert not same(user.home / "notes", user.home / "scratch")


@pytest.mark.parametrize("bare", ["kiln/.bare", "kiln.git"])
def test_the_worktrees_of_a_bare_clone_are_one(user, same, bare):
    bare, first, second = user.home / bare, user.home / "kiln/first", user.home / "second"
    user.git(user.home, "clone", "--bare", user.repository("seed"), bare)
    user.git(bare, "remote", "remove", "origin")
    for folder in (first, second):
        user.git(bare, "worktree", "add", folder)
    assert same(second, first)


@pytest.mark.parametrize(
    ("expected", "spellings"),
    {
        "dev.azure.com/studio/old pots/kiln": [
            "https://studio@dev.azure.com/Studio/Old%20Pots/_git/kiln",
            "git@ssh.dev.azure.com:v3/studio/Old%20Pots/kiln",
            "studio@vs-ssh.visualstudio.com:v3/studio/old pots/kiln",
            "https://studio.visualstudio.com/DefaultCollection/Old%20Pots/_git/kiln",
            "ssh://studio@studio.visualstudio.com:22/Old%20Pots/_ssh/kiln",
        ],
        "dev.azure.com/studio/kiln/kiln": ["https://dev.azure.com/studio/_git/kiln"],
        "gitlab.com/a/b/kiln": [
            "ssh://git@altssh.gitlab.com:443/a/b/kiln.git",
            "https://www.gitlab.com/a/b/kiln/",
        ],
        "git.example.com/pot/kiln": [
            "ssh://git@git.example.com:7999/pot/kiln.git",
            "https://git.example.com:8443/scm/POT/kiln.git",
        ],
    }.items(),
)
def test_a_remote_has_one_spelling(expected, spellings):
    assert set(map(normal_remote, spellings)) == {expected} == {respelled(expected)}


@pytest.mark.skipif(not shutil.which("ssh", path=os.defpath), reason="needs ssh")
def test_aliases_are_looked_up_but_tunnels_stay_apart(user, same):
    (user.home / ".ssh").mkdir()
    hosts = "Host work github.com-*\n HostName github.com\nHost tunnel-*\n HostName localhost\n"
    (user.home / ".ssh/config").write_text(hosts)
    (user.home / ".gitconfig").write_text('[url "git@work:"]\n insteadOf = gh:\n')
    first = user.repository("first", "https://github.com/org/acme")
    for number, host in enumerate(("git@work", "github.com-me", "gh")):
        assert same(user.repository(f"clone{number}", f"{host}:org/acme.git"), first), host
    assert not same(*(user.repository(name, f"git@tunnel-{name}:org/acme") for name in "ab"))


def test_a_windows_path_is_one_place_in_any_letter_case(same):
    assert same("c:/users/zoë/CODE/kiln/", "C:\\Users\\ZOË\\code\\Kiln")
    assert IS_WINDOWS or not same("/gone/Kiln", "/gone/kiln")


def test_a_remote_keeps_no_credentials():
    assert normal_remote("https://me:s3cret@Example.com:8443/org/acme.git?token=x") == "example.com/org/acme"


def test_projects_are_listed_and_merged(user):
    one, two = user.repository("one/acme"), user.repository("two/acme")
    ClaudeLog(user, "s1", one).talk("A deadlock")
    ClaudeLog(user, "s2", "/gone/legacy").talk("Another deadlock")
    user.remember("Deadlocks are retried", cwd=two)
    user.run("sync")
    listed = user.json("projects")["projects"]
    assert sorted((each["name"], each["sessions"], each["entries"]) for each in listed) == [
        ("acme", 0, 1),
        ("acme", 1, 0),
        ("legacy", 1, 0),
    ]
    assert "fits several projects" in user.fails("projects", "merge", "acme", "legacy")
    assert "No project has" in user.fails("projects", "merge", one, "nothing")
    user.run("projects", "merge", one, two)
    merged = user.json("projects", "merge", "legacy", listed[0]["id"][:10])
    assert [(each["id"], each["name"]) for each in user.json("projects")["projects"]] == [
        (merged["id"], "acme")
    ]
    found = user.json("search", "deadlock", cwd=two)
    assert (len(found["entries"]), len(found["sessions"])) == (1, 2)
