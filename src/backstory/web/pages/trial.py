"""The page for trying a prompt, a command or a path. They are posted, to keep them out of addresses."""

import os
import threading
from contextlib import nullcontext
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from starlette.background import BackgroundTask
from starlette.responses import Response

from backstory import settings as configuration
from backstory.agents import AGENTS
from backstory.app.hooks.call_preview import preview_call
from backstory.app.hooks.preview import load_meaning, preview
from backstory.errors import InvalidInputError
from backstory.model import Scope
from backstory.projects import identity
from backstory.recall import ledger
from backstory.recall.account import account, of_preview
from backstory.recall.ask import Ask, Handover
from backstory.recall.reasons import Occasion
from backstory.settings import Settings
from backstory.store import ids, projects
from backstory.store.archive import sessions
from backstory.store.listings import browsing
from backstory.store.memory import entries
from backstory.text.embedding import model_folder
from backstory.web.visit import Visit, get, post

if TYPE_CHECKING:
    from backstory.recall.match.meaning import Meaning

# Typing sends several requests at once; they share one model, and take turns.
_TURN = threading.Lock()


class _Form(NamedTuple):
    place: str = ""  # a project's id, or "domain:" and a name
    agent: str = ""
    what: str = "prompt"  # or "command" or "path": which of the fields below is tried
    prompt: str = ""
    command: str = ""
    error: str = ""  # what the command fails with
    path: str = ""

    @property
    def occasion(self) -> Occasion:
        if self.what == "path":
            return Occasion(paths=[self.path.strip()] if self.path.strip() else [])
        if self.what == "command":
            return Occasion(self.command.strip(), failure=self.error.strip())
        return Occasion(self.prompt.strip())


@lru_cache(maxsize=1)
def _loaded(settings: Settings, _folder: str | None) -> "Meaning | None":
    return load_meaning(settings)


def _meaning(settings: Settings) -> "Meaning | None":
    with _TURN:
        return _loaded(settings, model_folder(settings))


def _form(visit: Visit) -> _Form:
    """The fields as posted, else those of the recall that is tried again, else the latest session's place."""
    if visit.query("recall"):
        recall, session, prompt, _, call = account(
            visit.store, ids.recall(visit.store, visit.query("recall"))
        )
        form = _Form(recall.project or "", recall.agent, prompt=prompt.text if prompt else "")
        if call and call.paths:
            return form._replace(
                what="path", path=identity.seen_from(session.cwd if session else None, call.paths[0])
            )
        # A log has a held call as a failed one.
        error = call.failure if call and recall.kind != "hold" else ""
        return form._replace(what="command", command=call.text, error=error or "") if call else form
    latest = sessions.listed(visit.store, None, limit=1)
    form = _Form(latest[0].project or "", latest[0].agent) if latest else _Form()
    sent = {name: visit.form[name].replace("\r\n", "\n") for name in _Form._fields if name in visit.form}
    return form._replace(**sent)


def _handovers(ask: Ask, form: _Form) -> list[Handover]:
    occasion = form.occasion
    if form.what in ("command", "path"):
        return preview_call(ask, occasion) if occasion.text or occasion.paths else []
    meaning = _meaning(ask.settings) if occasion.text else None
    with _TURN if occasion.text else nullcontext():
        text = occasion.text or None
        return [
            preview(
                ask.store, ask.settings, ask.here, agent=ask.agent, cwd=ask.cwd, text=text, meaning=meaning
            )
        ]


def _try(visit: Visit) -> Response:
    """Shows what the posted prompt, command or path would bring. An empty prompt shows the brief."""
    store, form = visit.store, _form(visit)
    settings = configuration.load({**visit.site.env, "BACKSTORY_HOME": visit.site.home})
    is_domain = form.place.startswith("domain:")
    here = Scope(domain=form.place.removeprefix("domain:")) if is_domain else Scope(form.place or None)
    agent = next((each.name for each in AGENTS if each.name == form.agent), None)
    checkouts = filter(os.path.isdir, projects.places_here(store, here.project) if here.project else ())
    ask = Ask(store, settings, here, agent, cwd=next(checkouts, None))
    try:
        handovers, problem = _handovers(ask, form), ""
    except InvalidInputError as error:
        handovers, problem = [], str(error)
    handed = {item.id for each in handovers for item in each.items}
    domains = [(f"domain:{name}", f"Domain: {name}") for name in browsing.domains(store)]
    response = visit.render(
        "try.html",
        form=form,
        places=[*visit.projects, *domains, ("", "No project")],
        problem=problem,
        handovers=[
            (each, of_preview(store, ledger.draft(ask, each, "hook"), form.occasion)) for each in handovers
        ],
        untriggered=[each for each in entries.with_triggers(store, here) if each.id not in handed],
        settings=settings,
        by_meaning=form.what == "prompt" and bool(form.occasion.text and _meaning(settings)),
    )
    response.background = BackgroundTask(_meaning, settings)  # loaded while the user types
    return response


ROUTES = [get("/try", _try), post("/try", _try)]
