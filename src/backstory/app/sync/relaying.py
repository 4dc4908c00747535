"""What a relay does in place of keeping sessions: it sends its logs up, and lets the hub answer."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from backstory import log, settings
from backstory.app.sync import hub, reading
from backstory.app.views.json_forms import Json
from backstory.archive.ingest.batch import Pending
from backstory.archive.search.finding import SearchRequest
from backstory.errors import InvalidInputError, StoreError
from backstory.model import Env
from backstory.replication import exchange, membership, relay
from backstory.replication.client import Client
from backstory.replication.protocol import HubError, Question
from backstory.store import projects
from backstory.store.archive import sources
from backstory.store.database import Store, open_for_reading
from backstory.system.locks import holding
from backstory.text.secrets.redact import redact


def send_logs(
    store: Store, env: Env, *, wait: float = -1, progress: reading.Progress = reading.unseen
) -> reading.Report:
    """A read position moves on only once the hub has all that came before it. Memory files are not read."""
    if not reading.backlog(store, env).logs:
        return reading.Report()
    with holding(store.home, "sync", wait) as held:
        if not held:
            return reading.Report(busy=True)
        with hub.talking(store), Client(membership.load(store.home)) as client:
            exchange.run(store, client.exchange, relay=True)
            return _send(store, client, env, progress)


def _send(store: Store, client: Client, env: Env, progress: reading.Progress) -> reading.Report:
    from backstory.archive.ingest.logs import ingest

    logs, done = reading.backlog(store, env).logs, 0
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
    return reading.Report(
        len(logs), 0, len(sent), tuple(each for each in sources.troubled(store) if each.path in paths)
    )


def call_tool(
    env: Env, name: str, arguments: Mapping[str, Any], caller: tuple[str | None, str | None]
) -> str:
    values = dict(arguments)
    if name == "remember":  # here, because the hub does not know this user's own patterns
        values |= {key: redact(values[key]) for key in ("text", "quotation")}
        values["cues"] = list(map(redact, values["cues"]))
    cwd = values.pop("cwd", "") or env.get("CLAUDE_PROJECT_DIR") or os.getcwd()
    if not os.path.isabs(cwd):
        raise InvalidInputError(f"cwd must be an absolute path, not {cwd!r}.")
    domain = settings.load(env).domain
    with open_for_reading(settings.backstory_home(env), create=True) as store:
        project = None if domain else _project(store, cwd)
        behind = _catch_up(store, env)
        with Client(membership.load(store.home)) as client:
            text = client.post("tool", Question(store.device, name, values, project, domain, *caller), str)
    return f"{text}\nThe index is partial. {behind}" if behind and name == "search" else text


def search(store: Store, env: Env, request: SearchRequest) -> Json:
    """The same object as `search.result_json` gives."""
    project = _project(store, os.path.abspath(request.cwd)) if request.cwd else None
    behind = _catch_up(store, env)
    with Client(membership.load(store.home)) as client:
        found = client.post("search", Question(store.device, "search", request._asdict(), project), Json)
    return found | {"index_partial": behind}


def _project(store: Store, directory: str) -> str:
    """What the hub knows a directory's project by."""
    from backstory.store.sync import kept_off

    project = projects.of_directory(store, directory)
    if project.id in kept_off.Projects(store).ids:
        raise InvalidInputError(f"{project.name} is kept off the hub, and a relay has no memory of its own.")
    return project.remote or project.id


def _catch_up(store: Store, env: Env) -> str | None:
    """Sends what is new. Returns why the hub may still lack some of it, if it may."""
    from backstory.store.sync import outbox

    if not store.writable:
        return "The store cannot be written here, so new log lines were not sent."
    try:
        if send_logs(store, env, wait=1).busy:
            return "A sync is still sending the logs."
    except (StoreError, OSError) as error:
        return f"What is new in the logs was not sent: {log.cause(error)}"
    return hub.exchange(store).error if outbox.count(store) else None
