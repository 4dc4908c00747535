"""Learning in two steps, for the agent that the user is talking to: it is given a digest, and submits its reply."""

import msgspec

from backstory.errors import NotFoundError
from backstory.memory.learn import proposals
from backstory.memory.learn.digest import Contents, Digest, digests
from backstory.memory.learn.proposals import Run
from backstory.settings import Settings
from backstory.store.database import Store
from backstory.store.memory import learning
from backstory.store.memory.learning import Wanted
from backstory.text import times

_READER = "an agent, through `learn submit`"
# Replies that follow each other within this time are one run.
_PAUSE = 30 * 60_000


def next_digest(store: Store, settings: Settings, wanted: Wanted, size: int) -> Digest | None:
    """The digest to read next. It stays the next until a reply to it is submitted."""
    if digest := next(digests(store, settings, wanted, size), None):
        learning.keep_printed(store, digest.contents.id, msgspec.json.encode(digest.contents).decode())
    return digest


def submit(store: Store, digest: str | None, reply: str, *, accept: bool) -> Run:
    """Takes in a reply to a printed digest, by default the latest. A corrected reply may follow it."""
    if not (contents := learning.printed(store, digest)):
        raise NotFoundError(
            f"No digest {digest + ' ' if digest else ''}was printed. Run `backstory learn next`."
        )
    run = Run(_READER, accept)
    for last in learning.runs(store)[:1]:
        if last.reader == _READER and times.now() - last.at < _PAUSE:
            run.id = last.id
    proposals.take(store, run, msgspec.json.decode(contents, type=Contents), reply)
    return run
