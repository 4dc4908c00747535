"""Projects that this device keeps off the hub, and telling what belongs to them."""

from backstory.store import kinds
from backstory.store.database import Store
from backstory.store.families import FAMILY, root_of
from backstory.store.records import history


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
    """The projects that are kept off the hub, with those merged into them."""

    def __init__(self, store: Store) -> None:
        self._store = store
        sql = """SELECT id FROM kept_off UNION SELECT id FROM projects
                 WHERE root IN (SELECT root FROM projects JOIN kept_off USING (id))"""
        self.ids = set(store.column(sql))

    def cover(self, type_: str, name: str) -> bool:
        """Whether a change in the outbox belongs to one of them."""
        if not self.ids:
            return False
        project_of = {
            "record": self._of_record,
            "session": self._of_session,
            "recall": self._of_recall,
            "unknown": self._of_unknown,
        }
        return project_of[type_](name) in self.ids

    def _of_record(self, record: str) -> str | None:
        for kind, target in self._store.rows("SELECT kind, target FROM records WHERE id = ?", (record,)):
            if kinds.named(kind).kept_off is kinds.KeptOff.BY_TARGET:
                return self._of_target(target)
        return None

    def _of_unknown(self, change: str) -> str | None:
        return self._of_target(
            self._store.value("SELECT subject FROM unknown_parts WHERE id = ?", (change,)) or ""
        )

    def _of_target(self, target: str) -> str | None:
        if target.startswith("prj_"):
            return target
        # An entry may have been moved by a record of another of its versions.
        placed: list[str | None] = self._store.column("SELECT project FROM entries WHERE id = ?", (target,))
        if placed:
            return placed[0]
        # Whatever the kind, the latest record that names a project says where its target is.
        records = history.select(self._store, "WHERE target = ? ORDER BY clock, device", (target,))
        named = [
            each.body["project"] for each in records if isinstance(each.body.get("project", 0), str | None)
        ]
        return named[-1] if named else self._of_session(target)

    def _of_session(self, session: str) -> str | None:
        agent, _, name = session.partition("/")
        sql = """SELECT coalesce(s.project, (SELECT project FROM sessions WHERE id = s.parent AND agent = s.agent))
                 FROM sessions s WHERE id = ? AND agent = ?"""
        return next(iter(self._store.column(sql, (name, agent))), None)

    def _of_recall(self, recall: str) -> str | None:
        return next(iter(self._store.column("SELECT project FROM recalls WHERE id = ?", (recall,))), None)
