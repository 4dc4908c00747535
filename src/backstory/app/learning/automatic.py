"""Learning by itself after a background sync, if the user's settings ask for it, within a daily budget."""

import re

from backstory import log
from backstory.app.learning import readers, running
from backstory.app.learning.programs import INSIDE_A_RUN
from backstory.app.learning.running import Order
from backstory.memory.learn.digest import SMALLEST_SIZE, USUAL_SIZE, Digest
from backstory.memory.learn.proposals import Run
from backstory.model import Env
from backstory.settings import Settings
from backstory.store.database import Store, open_store
from backstory.store.memory import learning
from backstory.store.memory.learning import Wanted
from backstory.system.locks import holding
from backstory.text import times

# No agent reliably says that a session has ended, so one that is quiet for this long counts as ended.
_QUIET = 30 * 60_000
_PAUSE_AFTER_FAILURE = 60 * 60_000


def learn_if_due(settings: Settings, env: Env) -> None:
    """Proposes from the ended sessions of all projects. It accepts nothing, and a failure goes to the log."""
    if not settings.learn_daily_tokens or env.get(INSIDE_A_RUN):
        return
    with holding(settings.home, running.LOCK, wait=0) as held, open_store(settings.home) as store:
        if not held or times.now() < learning.paused_until(store):
            return
        try:
            _learn(store, settings, env)
        except Exception as error:  # nobody is there to be told
            # What a model or its program said may quote a prompt, which the log never holds.
            cause = re.split(r"[.:] ", log.cause(error))[0].rstrip(".")
            log.write(settings.home, "error", "learn", f"{cause}. Run `backstory learn --global` for more.")
            learning.pause(store, times.now() + _PAUSE_AFTER_FAILURE)


def _learn(store: Store, settings: Settings, env: Env) -> None:
    today = times.day(times.now())
    if (left := settings.learn_daily_tokens - learning.spent(store, today)) < SMALLEST_SIZE:
        return
    reader = readers.chosen(readers.configured(settings), env, running.USUAL_TIMEOUT)
    # What the user took back is not read again unasked.
    wanted = Wanted(None, ended_by=times.now() - _QUIET, again=False)

    def sending(digest: Digest) -> None:
        learning.spend(store, today, digest.tokens)  # beforehand, since a failed request may be billed too

    running.read(store, settings, Order(wanted, USUAL_SIZE, left), reader, Run(reader.name), sending)
