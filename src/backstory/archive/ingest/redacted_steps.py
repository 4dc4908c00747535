"""Carrying redacted steps through a restore. Only what a redaction left of a step tells a fork's copy of it."""

from backstory.archive.ingest import batch
from backstory.archive.ingest.pending import Pending
from backstory.store.archive import sessions
from backstory.store.database import Store
from backstory.store.erasure import copies

_FACTS = ("project", "cwd", "kind", "parent", "forked_from")


def carry_over(source: Store, target: Store) -> None:
    """Stores in `target` the redacted steps that only `source` has, as if their logs had given them."""
    for number, lacking in copies.redacted_beyond(source, target).items():
        session = sessions.numbered(source, number)
        is_known = sessions.get(target, session.agent, session.id)
        facts = {name: value for name in _FACTS if not is_known and (value := getattr(session, name))}
        steps = {step.id: step for step in lacking}
        batch.save(target, [Pending(session.agent, session.id, session.last_at, facts, steps)])
