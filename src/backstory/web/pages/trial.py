"""The page for trying a prompt. The prompt is posted, to keep it out of addresses and browser history."""

import threading
from contextlib import nullcontext
from functools import lru_cache
from typing import TYPE_CHECKING

from starlette.background import BackgroundTask
from starlette.responses import Response

from backstory import settings as configuration
from backstory.agents import named
from backstory.app.hooks.preview import load_meaning, preview
from backstory.model import Scope
from backstory.recall.account import subject_of
from backstory.settings import Settings
from backstory.store.archive import sessions
from backstory.store.listings import browsing
from backstory.text.embedding import model_folder
from backstory.web.visit import Visit, get, post

if TYPE_CHECKING:
    from backstory.recall.match.meaning import Meaning

# Typing sends several requests at once; they share one model, and take turns.
_TURN = threading.Lock()


@lru_cache(maxsize=1)
def _loaded(settings: Settings, _folder: str | None) -> "Meaning | None":
    return load_meaning(settings)


def _meaning(settings: Settings) -> "Meaning | None":
    with _TURN:
        return _loaded(settings, model_folder(settings))


def _try(visit: Visit) -> Response:
    """Shows the recall for the posted prompt, or the brief if there is none."""
    store = visit.store
    settings = configuration.load({**visit.site.env, "BACKSTORY_HOME": visit.site.home})
    latest = sessions.listed(store, None, limit=1)
    form = {"place": "", "agent": "", "prompt": ""}
    form |= {"place": latest[0].project or "", "agent": latest[0].agent} if latest else {}
    form |= visit.form
    place, text = form["place"], form["prompt"].strip()
    here = (
        Scope(domain=place.removeprefix("domain:")) if place.startswith("domain:") else Scope(place or None)
    )
    agent = named(form["agent"]).name if form["agent"] else None
    meaning = _meaning(settings) if text else None
    with _TURN if text else nullcontext():
        handover = preview(store, settings, here, agent=agent, text=text or None, meaning=meaning)
    domains = [(f"domain:{name}", f"Domain: {name}") for name in browsing.domains(store)]
    response = visit.render(
        "try.html",
        form=form,
        places=[*visit.projects, *domains, ("", "No project")],
        handover=handover,
        turns=[
            (subject_of(store, item.id), item.score) for item in handover.items if item.id.startswith("trn_")
        ],
        settings=settings,
        by_meaning=bool(meaning),
    )
    response.background = BackgroundTask(_meaning, settings)  # loaded while the user types
    return response


ROUTES = [get("/try", _try), post("/try", _try)]
