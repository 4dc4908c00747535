"""Files as people and Windows save them give what a clean file gives."""

import json
import os

import pytest
from support.expected import synced

from backstory import settings
from backstory.errors import InvalidInputError
from backstory.memory.entries import domain_scope
from backstory.store.archive import sources
from backstory.store.memory import entries

SAVED = {
    "plain": lambda text: text,
    "notepad": lambda text: "\ufeff" + text.replace("\n", "\r\n").rstrip(),
    "loose": lambda text: "\n\n" + text.replace("\n", "  \n") + "\n\n",
}
ways = pytest.mark.parametrize("way", SAVED)


def save(user, name, text, way="plain"):
    path = user.home / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(SAVED[way](text).encode())
    return path


def imported(user):
    with synced(user) as store:
        assert sources.troubled(store) == []
        return sorted((each.text, each.kind) for each in entries.listed(store, None, limit=100))


@ways
def test_settings(user, way):
    save(
        user,
        ".backstory/config.toml",
        'Depth = "Deep"\nrecall = "OFF"\nexclude_directories = ["/café"]\n',
        way,
    )
    found = settings.load(user.env)
    assert (found.depth.name, found.recall, found.exclude_directories) == (
        "deep",
        False,
        (os.path.normpath("/café"),),
    )


@ways
def test_memory_files(user, way):
    project = "".join(each if each.isalnum() else "-" for each in str(user.home))
    save(user, f".claude/projects/{project}/memory/a.md", "---\nType: Feedback\n---\nNo café\nEver\n", way)
    save(user, ".codex/memories/MEMORY.md", "# Group\napplies_to: cwd=/srv/shop\n\n- Tuesdays\n", way)
    save(user, ".hermes/memories/MEMORY.md", "Oslo\n§\nTea\n", way)
    assert imported(user) == [
        ("No café\nEver", "preference"),
        *((text, "fact") for text in ("Oslo", "Tea", "Tuesdays")),
    ]


@pytest.mark.parametrize(
    "heading", ["gemini added memories:", "Gemini\xa0Added\xa0Memories", "Gemini Added Memories ##"]
)
def test_a_heading_as_it_is_typed_or_pasted(user, heading):
    save(user, ".gemini/GEMINI.md", f"Be brief.\n\n## {heading}\n- Tuesdays\n")
    assert imported(user) == [("Tuesdays", "fact")]


@ways
@pytest.mark.parametrize(
    ("agent", "name", "text"),
    [
        ("claude-code", ".claude/settings.json", json.dumps({"model": "café"}, indent=2, ensure_ascii=False)),
        ("codex", ".codex/config.toml", '# Mine\nmodel = "café"\n'),
        ("hermes", ".hermes/config.yaml", "# Mine\nmodel: café\n"),
    ],
    ids=["json", "toml", "yaml"],
)
def test_an_agents_settings_are_edited_and_restored(user, agent, name, text, way):
    path = save(user, name, text, way)
    before = path.read_bytes()
    user.run("agents", "connect", agent, "--yes")
    after = path.read_bytes()
    assert b"backstory" in after
    assert "café".encode() in after
    assert after.count(b"\r\n") == (after.count(b"\n") if way == "notepad" else 0)
    user.run("agents", "disconnect", agent, "--yes")
    assert path.read_bytes() == before


def test_a_note_of_which_nothing_is_left_costs_no_other(user):
    save(user, ".codex/memories/MEMORY.md", "- Tuesdays\n- \x01\n")
    assert imported(user) == [("Tuesdays", "fact")]


def test_a_domain_typed_another_way_does_not_become_another_domain():
    assert domain_scope(" Ｐｙｔｈｏｎ") == domain_scope("python")
    assert domain_scope("C#").domain == "c#"
    with pytest.raises(InvalidInputError, match="not a domain"):
        domain_scope("python.")
