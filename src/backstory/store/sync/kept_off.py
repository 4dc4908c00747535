"""Projects that this device keeps off the hub, and telling what belongs to them."""

from backstory.store import records
from backstory.store.database import Store
from backstory.store.projects import FAMILY, root_of


def add(store: Store, name: str) -> None:
    """Takes a project's id or, on a relay, `agent/id` of a session."""
    store.run("INSERT OR IGNORE INTO kept_off VALUES (?)", (name,))


def remove(store: Store, project: str) -> None:
    with store.writing():
        store.run(f"DELETE FROM kept_off WHERE id IN {FAMILY} OR instr(id, '/')", {"project": project})
        store.run("UPDATE outbox SET held = 0")


def projects(store: Store) -> list[str]:
    return store.column(f"SELECT DISTINCT {root_of('kept_off.id')} FROM kept_off WHERE NOT instr(id, '/')")


def release_entry(store: Store, entry: str) -> None:
    """An entry that may be sent needs its earlier records, which were held if it has just left such a project."""
    store.run(
        "UPDATE outbox SET held = 0 WHERE held AND id IN (SELECT id FROM records WHERE target = ?)", (entry,)
    )


class Projects:
    def __init__(self, store: Store) -> None:
        self._store = store
        sql = """SELECT id FROM kept_off UNION SELECT id FROM projects
                 WHERE root IN (SELECT root FROM projects JOIN kept_off USING (id))"""
        self.ids = set(store.column(sql))

    def cover(self, type_: str, name: str) -> bool:
        """Whether a record, session or recall belongs to one of them."""
        if not self.ids:
            return False
        project_of = {"record": self._of_record, "session": self._of_session, "recall": self._of_recall}[
            type_
        ]
        return project_of(name) in self.ids

    def _of_record(self, record: str) -> str | None:
        # Erasures hold no text, and must reach what was sent before the project was kept off.
        sql = "SELECT target FROM records WHERE id = ? AND kind NOT IN ('purge', 'redaction')"
        target: str | None = self._store.value(sql, (record,))
        if not target or target.startswith("prj_"):
            return target
        # Whatever the kind, the latest record that names a project says where its target is.
        named = [
            each.body["project"] for each in records.of_target(self._store, target) if "project" in each.body
        ]
        return named[-1] if named else self._of_session(target)

    def _of_session(self, session: str) -> str | None:
        agent, _, name = session.partition("/")
        sql = """SELECT coalesce(s.project, (SELECT project FROM sessions WHERE id = s.parent AND agent = s.agent))
                 FROM sessions s WHERE id = ? AND agent = ?"""
        return next(iter(self._store.column(sql, (name, agent))), None)

    def _of_recall(self, recall: str) -> str | None:
        return next(iter(self._store.column("SELECT project FROM recalls WHERE id = ?", (recall,))), None)
