"""Filling a user's store in process, which is quicker than a command for each entry."""

from backstory.memory.entries import Draft, remember
from backstory.model import DAY, Scope
from backstory.store import projects
from backstory.store.database import open_store
from backstory.text import times

ENTRY = "Invoice webhooks from Paddlewick are retried with an idempotency key from ledger_outbox"
PROMPT = "Why are the Paddlewick invoice webhooks retried with that idempotency key?"
UNRELATED = "Please center the logo on the landing page and make it bigger"
PREFERENCE = "Write commit subjects in the imperative"


def save(user, cwd, *texts, days_old=0, **fields):
    with open_store(str(user.data), durable=False) as store:
        here = Scope(projects.of_directory(store, str(cwd)).id)
        drafts = (Draft(text, at=times.now() - days_old * DAY, **fields) for text in texts)
        return [remember(store, draft, here, keep_similar=True).entry.id for draft in drafts]


def save_beyond_the_brief(user, cwd):
    """ENTRY, with so many newer ones that only a prompt brings it."""
    (entry,) = save(user, cwd, ENTRY, days_old=9)
    save(user, cwd, *(f"Server number {number} logs to syslog" for number in range(10)))
    return entry
