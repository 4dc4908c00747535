from support.memory import ENTRY, PROMPT
from support.model import model  # noqa: F401
from support.talk import log


def test_setup_shows_what_it_found_and_changes_agents_only_when_told(user, model):  # noqa: F811
    project = user.repository("acme")
    log(
        user,
        project,
        "first",
        "Move the nightly export to Parquet",
        ("reply", "Done."),
        "Never use npm in this repo.",
    )
    env = {"BACKSTORY_WORKER": "on", "BACKSTORY_MODEL": model}
    settings = user.home / ".claude" / "settings.json"

    first = user.run("setup", env=env)
    assert "Claude Code  1 session" in first.stdout
    assert "Move the nightly export to Parquet" in first.stdout
    assert "sug_" in first.stdout
    assert model in first.stderr
    assert len([line for line in first.stdout.splitlines() if str(settings) in line]) == 1
    assert "recall --hook" not in first.stdout
    assert "recall --hook claude-code" in user.run("setup", "--diff", env=env).stdout
    assert not settings.exists()

    user.run("setup", "--yes", env=env)
    assert "recall --hook claude-code" in settings.read_text()
    assert user.json("entries", "--global")["entries"] == [], "only the user accepts a suggestion"


def test_without_the_models_libraries_it_says_so_once_and_matches_on_words(user, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys\nsys.modules['tokenizers'] = None\n")
    env = {"BACKSTORY_WORKER": "on", "PYTHONPATH": str(tmp_path)}
    assert user.run("setup", "--yes", env=env).stderr.count("words alone") == 1
    assert not (user.data / "model").exists()
    assert user.json("doctor", env=env)["findings"] == []
    user.remember(ENTRY)
    assert ENTRY in user.run("recall", "--prompt", PROMPT, env=env).stdout
