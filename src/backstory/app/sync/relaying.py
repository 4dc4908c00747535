"""What a relay does in place of keeping sessions: it sends its logs to the hub."""

from collections.abc import Sequence

from backstory import settings
from backstory.app.background.turns import Turn
from backstory.app.sync import hub
from backstory.app.sync.backlog import Progress, Report, backlog, unseen
from backstory.archive.ingest.batch import Pending
from backstory.model import Env
from backstory.replication import exchange, membership, relay
from backstory.replication.client import Client
from backstory.replication.protocol import HubError
from backstory.store.archive import sources
from backstory.store.database import Store
from backstory.system.locks import holding


def send_logs(
    store: Store, env: Env, turns: Sequence[Turn] = (), *, wait: float = -1, progress: Progress = unseen
) -> Report:
    """A read position moves on only once the hub has all that came before it. Memory files are not read."""
    if not backlog(store, env, turns).logs:
        return Report()
    with holding(store.home, "sync", wait) as held:
        if not held:
            return Report(busy=True)
        with hub.talking(store), Client(membership.load(store.home)) as client:
            restored = exchange.run(store, client.exchange, relay=True).restored
            return _send(store, client, env, () if restored else turns, progress)


def _send(store: Store, client: Client, env: Env, turns: Sequence[Turn], progress: Progress) -> Report:
    from backstory.archive.ingest.logs import ingest

    logs, done = backlog(store, env, turns).logs, 0
    total = sum(source.size for _, source in logs)
    sent: set[tuple[str, str]] = set()

    def advance(size: int) -> None:
        nonlocal done
        done += size
        progress(done, total)

    def deliver(store: Store, pendings: Sequence[Pending]) -> set[int]:
        for delivery in relay.deliveries(store, pendings):
            client.post("relay", delivery, bool)
            sent.update((each.agent, each.session) for each in delivery.sessions)
        # Sends the projects that were found, and fetches the witness by which a restored hub is noticed.
        if exchange.run(store, client.exchange, relay=True).restored:
            raise HubError("The hub was restored just now. Run `backstory sync` again.")
        return set()

    ingest(store, settings.of_home(store.home, env), logs, advance, deliver)
    paths = {sources.name(source.path) for _, source in logs}
    return Report(
        len(logs), 0, len(sent), tuple(each for each in sources.troubled(store) if each.path in paths)
    )
