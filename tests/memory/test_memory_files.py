import shutil

import pytest
from support.claude_log import ClaudeLog
from support.expected import synced

from backstory.app import backup
from backstory.memory.entries import forget
from backstory.store import projects
from backstory.store.archive import sources
from backstory.store.memory import entries


@pytest.fixture
def memory(user):
    folder = ClaudeLog(user, "s", user.repository("acme")).talk("Hello").path.with_name("memory")
    folder.mkdir()
    return folder


def note(text, kind="project"):
    return f"---\nname: n\ndescription: {text}\nmetadata:\n  type: {kind}\n---\n\n{text}\n"


def active(user):
    with synced(user) as store:
        return entries.listed(store, None, limit=100)


def test_an_entry_follows_its_file_through_an_edit_a_deletion_and_a_return(user, memory):
    file = memory / "deploy.md"
    file.write_text(note("Deploy on Tuesdays"))
    (memory / "MEMORY.md").write_text("- [deploy](deploy.md) — Deploy on Tuesdays\n")
    (first,) = active(user)
    assert (first.text, first.kind, first.imported_from) == ("Deploy on Tuesdays", "fact", "claude-code")
    with synced(user) as store:
        assert projects.get(store, first.scope.project).name == "acme"
    file.write_text(note("Deploy on Fridays"))
    (second,) = active(user)
    assert (second.text, second.supersedes) == ("Deploy on Fridays", first.id)
    file.unlink()
    assert active(user) == []
    file.write_text(note("Deploy on Fridays"))
    assert active(user) == [second]


def test_a_renamed_or_resaved_file_keeps_its_entry(user, memory):
    (memory / "a.md").write_text(note("Prefer tabs", "feedback"))
    before = active(user)
    assert before[0].kind == "preference"
    renamed = (memory / "a.md").rename(memory / "b.md")
    assert active(user) == before
    renamed.write_bytes(b"\xef\xbb\xbf" + renamed.read_bytes().replace(b"\n", b"\r\n"))
    assert active(user) == before


def test_a_forgotten_note_stays_forgotten_when_it_is_edited(user, memory):
    (memory / "deploy.md").write_text(note("Deploy on Tuesdays"))
    (first,) = active(user)
    user.run("forget", first.id)
    (memory / "deploy.md").write_text(note("Deploy on Tuesday mornings"))
    assert active(user) == []
    user.run("restore", first.id)
    assert [each.text for each in active(user)] == ["Deploy on Tuesday mornings"]


def test_what_the_user_forgot_stays_forgotten(user, memory):
    (memory / "MEMORY.md").write_text("- The API is on port 8123\n")
    with synced(user) as store:
        forget(store, entries.listed(store, None, limit=1)[0].id, "user")
    (memory / "MEMORY.md").write_text("- The API is on port 8123\n- Tests need Docker\n")
    assert [each.text for each in active(user)] == ["Tests need Docker"]


def test_an_unreadable_file_is_reported_and_its_entry_stays(user, memory):
    (memory / "a.md").write_text(note("Use the café API"))
    before = active(user)
    (memory / "a.md").write_text(note("Use the café API"), encoding="utf-16")
    assert active(user) == before
    with synced(user) as store:
        assert "not UTF-8" in sources.troubled(store)[0].problem


def test_codex_memories_go_to_the_directory_they_name(user):
    repo = user.repository("acme")
    file = user.home / ".codex" / "memories" / "MEMORY.md"
    file.parent.mkdir(parents=True)
    file.write_text(
        f"# Task Group: billing\napplies_to: cwd={repo}; reuse_rule=here\n\n## Reusable knowledge\n"
        "- Invoices round half up [Task 1]\n\n### keywords\n- invoice, rounding\n"
    )
    (entry,) = active(user)
    with synced(user) as store:
        assert (entry.text, entry.scope.project) == (
            "Invoices round half up",
            projects.of_directory(store, str(repo)).id,
        )


@pytest.mark.parametrize("way", ["restored", "copied"])
@pytest.mark.parametrize("own_notes", [[], ["Tests need Docker"]])
def test_a_file_that_a_new_machine_never_had_is_no_deletion(user, memory, tmp_path, way, own_notes):
    file = memory / "MEMORY.md"
    file.write_text("- The API is on port 8123\n")
    assert active(user)
    if way == "restored":
        backup.take(str(user.data), str(tmp_path / "backup"))
        backup.restore(str(user.data), str(tmp_path / "backup"))
    else:
        shutil.copytree(user.data.rename(tmp_path / "old"), user.data)
    file.unlink()
    for text in own_notes:
        file.write_text(f"- {text}\n")
    assert {each.text for each in active(user)} == {"The API is on port 8123", *own_notes}
    file.unlink(missing_ok=True)
    assert [each.text for each in active(user)] == ["The API is on port 8123"]


def test_removing_the_agent_deletes_no_note(user, memory):
    (memory / "MEMORY.md").write_text("- The API is on port 8123\n")
    before = active(user)
    shutil.rmtree(user.home / ".claude")
    assert active(user) == before != []
