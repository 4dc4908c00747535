from support.expected import assert_matches_expected

from backstory.system.compression import compress


def test_the_sample_reads_as_expected(user):
    user.add_sample("codex")
    assert_matches_expected(user, "codex")


def test_an_encrypted_task_is_reported_in_place_of_its_text(user):
    user.add_sample("codex")
    result = user.json("context", "01a2ae09-df65")
    assert any("encrypted" in marker for marker in result["markers"])
    assert "encrypted" in user.run("show", "01a2ae09-df65").stdout


def test_archiving_and_compressing_a_log_adds_nothing(user):
    user.add_sample("codex")
    assert_matches_expected(user, "codex")
    for log in sorted((user.home / ".codex" / "sessions").rglob("*.jsonl")):
        moved = user.home / ".codex" / "archived_sessions" / f"{log.name}.zst"
        moved.write_bytes(compress(log.read_bytes()))
        log.unlink()
    assert_matches_expected(user, "codex")


def test_the_home_override_is_followed(user):
    user.add_sample("codex")
    moved = (user.home / ".codex").rename(user.home / "elsewhere")
    found = user.json("search", "Alembic", "--global", env={"CODEX_HOME": str(moved)})["sessions"]
    assert found[0]["resume"].endswith("codex resume 01a2ae09-9e91-78e1-947f-df7a9eb83f9b")
