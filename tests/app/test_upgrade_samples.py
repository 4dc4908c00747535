"""A store that the first release made of every agent's samples ends up as a new store does."""

from contextlib import closing

import apsw
from support.claude_log import ClaudeLog
from support.user import SAMPLES

from backstory.app.refresh import refresh
from backstory.store.database import open_store

DATABASES = {
    ".hermes/state.db": ("hermes/schema.sql", "hermes/rows.sql"),
    ".config/Cursor/User/globalStorage/state.vscdb": ("cursor/editor.sql",),
}
STEPS = """SELECT t.id, s.agent, s.id, role, label, paths, text, failure, rewound
           FROM steps t JOIN sessions s ON s.number = t.session ORDER BY s.agent, s.id, t.number"""


def add_all_samples(user):
    for home in sorted(SAMPLES.glob("*/home*")):
        user.add_sample(home.parent.name, home.name)
    for path, scripts in DATABASES.items():
        (user.home / path).parent.mkdir(parents=True, exist_ok=True)
        with closing(apsw.Connection(str(user.home / path))) as database:
            for script in scripts:
                database.execute((SAMPLES / script).read_text(encoding="utf-8")).fetchall()


def add_what_is_read_differently(user):
    """The samples only gain steps, so this has some whose role, text or key changes."""
    log = ClaudeLog(user, "reworded")
    log.ask("Implement the following plan:\n\n# Fix the kiln chart", planContent="# Fix the kiln chart")
    log.call("Bash", command="make").result("Exit code 2\nBuilding\nerror: no kiln", failed=True)
    log.ask("Review the chart", promptSource="system").reply("Done")
    # Some models number their calls anew in each reply.
    numbered = ClaudeLog(user, "numbered").ask("List the glazes")
    for command in ("ls glazes", "ls kilns"):
        call = {"type": "tool_use", "id": "call_1", "name": "Bash", "input": {"command": command}}
        numbered.write(numbered.line("assistant", [call]))


def steps_after_sync(user, data):
    with open_store(str(data), durable=False) as store:
        refresh(store, user.env)
        return store.rows(STEPS)


def test_an_upgrade_rewords_steps_in_place_and_doubles_none(user, first_release, tmp_path):
    add_all_samples(user)
    add_what_is_read_differently(user)
    user.program = first_release
    user.run("sync")
    with open_store(str(user.data), durable=False) as store:
        before = store.rows(STEPS)
    assert {agent for _, agent, *_ in before} == {each.name for each in SAMPLES.iterdir()}
    after, fresh = steps_after_sync(user, user.data), steps_after_sync(user, tmp_path / "fresh")

    assert [step[1:] for step in after] == [step[1:] for step in fresh]
    now = {step[0]: step for step in after}
    changed = [now[step[0]] for step in before if step != now[step[0]] and step[2] != "numbered"]
    assert [(role, label, text, failure) for *_, role, label, _, text, failure, _ in changed] == [
        ("assistant", "form:plan", "# Fix the kiln chart", None),
        ("marker", "form:note", "Review the chart", None),
    ]
