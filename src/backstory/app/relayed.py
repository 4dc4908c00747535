"""A relay's searches and tool calls, which its hub answers."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from backstory import log, settings
from backstory.app.sync import hub
from backstory.app.sync.relaying import send_logs
from backstory.app.views.json_forms import Json
from backstory.archive.search.finding import SearchRequest
from backstory.errors import InvalidInputError, StoreError
from backstory.memory import triggers
from backstory.model import Env, Triggers
from backstory.replication import membership
from backstory.replication.client import Client
from backstory.replication.protocol import Question
from backstory.store import projects
from backstory.store.database import Store, open_for_reading
from backstory.text.secrets.redact import redact

if TYPE_CHECKING:
    from backstory.app.tools.calling import Caller


def call_tool(env: Env, name: str, arguments: Mapping[str, Any], caller: "Caller") -> str:
    values = dict(arguments)
    if name == "remember":  # here, because the hub does not know this user's own patterns
        values |= {key: redact(values[key]) for key in ("text", "quotation")}
        values["cues"] = list(map(redact, values["cues"]))
        # An older hub would refuse these, so they go only if they are set.
        given = triggers.cleaned(Triggers(values.pop("on_command", ()), values.pop("on_path", ())))
        values |= {key: patterns for key, patterns in given._asdict().items() if patterns}
    cwd = values.pop("cwd", "") or os.getcwd()
    if not os.path.isabs(cwd):
        raise InvalidInputError(f"cwd must be an absolute path, not {cwd!r}.")
    domain = settings.load(env).domain
    with open_for_reading(settings.backstory_home(env), create=True) as store:
        project = None if domain else _project(store, cwd)
        behind = _catch_up(store, env)
        with Client(membership.load(store.home)) as client:
            text = client.post(
                "tool",
                Question(store.device, name, values, project, domain, caller.agent, caller.session),
                str,
            )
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
