"""Folders that have several spellings, as on the disks of macOS and Windows."""

import os
import sys
from unicodedata import normalize

import pytest
from support.memory import ENTRY, save

from backstory import settings
from backstory.projects import identity
from backstory.recall.action.subjects import within_repository
from backstory.system import paths

NAME = "Café"


@pytest.fixture(params=[NAME.lower(), normalize("NFD", NAME)], ids=["case", "accents"])
def spellings(request, user, monkeypatch):
    """A repository, and another name under which the disk opens it. On Linux a link plays that part."""
    repository = user.repository(NAME)
    other = repository.with_name(request.param)
    if sys.platform == "linux":
        other.symlink_to(repository)
        monkeypatch.setattr(os.path, "realpath", os.path.abspath)  # on macOS it sees no link there
        monkeypatch.setattr(paths, "_KEEPS_SPELLING", True)
        monkeypatch.setattr(paths, "_name_of", lambda folder: os.readlink(f"/proc/self/fd/{folder}"))
    elif not other.exists():
        pytest.skip("this disk tells the two apart")
    return repository, other


def test_they_are_one_project(user, spellings):
    repository, other = spellings
    assert identity.locate(str(other / "not" / "there")) == identity.locate(str(repository))
    assert not identity.has_left(str(repository), str(other))
    save(user, other, ENTRY)
    assert [each["paths"] for each in user.json("projects")["projects"]] == [[str(repository)]]


def test_a_file_is_in_its_repository_by_either(spellings):
    for folder, cwd in (spellings, reversed(spellings)):
        assert within_repository(str(folder / "New" / "a.py"), str(cwd)) == "New/a.py"


def test_on_windows_the_users_home_is_the_one_that_agents_use(monkeypatch):
    monkeypatch.setattr(settings, "IS_WINDOWS", True)
    assert settings.user_home({"HOME": "H:\\", "USERPROFILE": "C:\\Users\\Jo"}) == "C:\\Users\\Jo"


def test_on_windows_the_temporary_folder_is_no_other_project(monkeypatch):
    monkeypatch.setattr(identity, "IS_WINDOWS", True)
    monkeypatch.setenv("TEMP", os.path.abspath("/scratch"))
    notes, scratch, other = map(os.path.abspath, ("/notes", "/scratch/x", "/other"))
    assert (identity.has_left(notes, scratch), identity.has_left(notes, other)) == (False, True)


def test_on_windows_git_bashs_drives_are_understood(monkeypatch):
    monkeypatch.setattr(paths, "IS_WINDOWS", True)
    given = ["/c/code/a.py", "/d", "/tmp/x", "c/code", "/"]
    assert list(map(paths.native, given)) == ["c:/code/a.py", "d:/", "/tmp/x", "c/code", "/"]


@pytest.mark.parametrize(
    ("folder", "path", "shown"),
    [
        ("/code/shop", "/code/shop/src/a.py", "src/a.py"),
        ("/code/shop", "/code/shops/a.py", "/code/shops/a.py"),
        (r"C:\Code\shop", r"c:\code\shop\src\a.py", r"src\a.py"),
        (r"C:\Code\shop", "C:/Code/shop/a.py", "a.py"),
        (None, "/a.py", "/a.py"),
    ],
)
def test_a_file_is_shown_from_its_sessions_folder(folder, path, shown):
    assert identity.seen_from(folder, path) == shown


def test_on_windows_a_store_that_the_first_release_put_below_home_is_still_used(monkeypatch, tmp_path):
    monkeypatch.setattr(settings, "IS_WINDOWS", True)
    env = {"HOME": str(tmp_path / "drive"), "USERPROFILE": str(tmp_path / "profile")}
    assert settings.backstory_home(env) == str(tmp_path / "profile" / ".backstory")
    (former := tmp_path / "drive" / ".backstory").mkdir(parents=True)
    assert settings.backstory_home(env) == str(former)
