"""What the trials share: a history to read, and a store's contents in a form that two stores can agree on."""

import random
from typing import Any

from support.claude_log import ClaudeLog
from support.user import User

from backstory.store import database
from backstory.store.upkeep import integrity

PRIVATE = b"okapi"  # only the session `private` has this word

_CONTENTS = (
    "SELECT agent, id, kind, cwd, title, opening, turns, steps, started_at, last_at FROM sessions ORDER BY 1, 2",
    """SELECT s.id, t.id, role, text, failure FROM steps t JOIN sessions s ON s.number = t.session
       WHERE role != 'recall' ORDER BY s.id, t.number""",
    "SELECT term, count(*) FROM step_word_uses GROUP BY term",
    "SELECT * FROM prompt_terms",
    "SELECT text FROM entries WHERE imported_from IS NOT NULL ORDER BY text",
    "SELECT id, text FROM suggestions ORDER BY id",
    "SELECT path FROM checkouts ORDER BY path",
)


def write_history(user: User, sessions: int, name: str = "s") -> None:
    rng = random.Random(name)
    for number in range(sessions):
        log = ClaudeLog(user, f"{name}{number}", user.home / f"project-{number % 3}")
        for _ in range(20):
            log.talk(*(" ".join(f"w{rng.randrange(2000)}" for _ in range(words)) for words in (15, 60)))
            log.call("Bash", command=f"make t{number}").result("error: no rule", failed=rng.random() < 0.2)
        log.ask(f"Never use tool{number} in this repo.")
        (log.path.parent / "memory").mkdir(exist_ok=True)
        (log.path.parent / "memory" / f"{name}{number}.md").write_text(f"Service {name}{number} is fragile")
    if name == "s":
        ClaudeLog(user, "private", user.home / "project-0").talk(*["About the okapi contract"] * 40)


def contents(user: User) -> list[Any]:
    """Fails unless the store opens and is sound."""
    with database.open_store(str(user.data)) as store:
        faults = list(integrity.faults(store))
        assert not faults, faults
        return [store.rows(sql) for sql in _CONTENTS]


def entry_ids(user: User) -> set[str]:
    with database.open_store(str(user.data)) as store:
        return set(store.column("SELECT id FROM entries WHERE active"))


def has_private_session(user: User) -> bool:
    with database.open_store(str(user.data)) as store:
        return bool(store.value("SELECT 1 FROM sessions WHERE id = 'private'"))
