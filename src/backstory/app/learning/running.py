"""A run: what it would send, and sending it digest by digest."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from backstory.app.learning.programs import INSIDE_A_RUN
from backstory.app.learning.readers import Reader
from backstory.errors import InvalidInputError
from backstory.memory.learn import digest as digesting
from backstory.memory.learn import proposals
from backstory.memory.learn.digest import Digest
from backstory.memory.learn.proposals import Run
from backstory.model import Env
from backstory.settings import Settings
from backstory.store.database import Store
from backstory.store.memory.learning import Wanted
from backstory.system.locks import holding

LOCK = "learning"
USUAL_BUDGET = 60_000
USUAL_TIMEOUT = 600


class Order(NamedTuple):
    """What to read, in digests of `size` tokens and `budget` tokens in all."""

    wanted: Wanted
    size: int
    budget: int


class Estimate(NamedTuple):
    sessions: int = 0
    projects: int = 0
    digests: int = 0
    tokens: int = 0
    sessions_left: int = 0  # that the budget does not cover, or not whole


def estimate(store: Store, settings: Settings, order: Order) -> Estimate:
    """What a run would send. It grows a little as the run's own proposals join what is known."""
    sessions, projects, found = set[str](), set[str](), Estimate()
    for count, digest in enumerate(digesting.digests(store, settings, *order), 1):
        sessions.update(each.session for each in digest.contents.bookmarks)
        projects.add(digest.contents.project)
        found = Estimate(
            len(sessions), len(projects), count, found.tokens + digest.tokens, digest.sessions_left
        )
    return found


@contextmanager
def alone(home: str, env: Env) -> Iterator[None]:
    """Refuses a run that another started, and a second one at the same time, which would pay for the same digests."""
    if env.get(INSIDE_A_RUN):
        raise InvalidInputError("A learning run cannot start another.")
    with holding(home, LOCK, wait=0) as held:
        if not held:
            raise InvalidInputError("Another learning run is under way.")
        yield


def read(
    store: Store,
    settings: Settings,
    order: Order,
    reader: Reader,
    run: Run,
    sending: Callable[[Digest], None],
) -> None:
    """Has the reader read each digest, after telling `sending`. Each reply is stored before the next is asked for."""
    for digest in digesting.digests(store, settings, *order):
        sending(digest)
        run.tokens += digest.tokens
        proposals.take(store, run, digest.contents, reader.ask(digest.text))
