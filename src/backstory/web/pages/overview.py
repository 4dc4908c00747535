"""The overview page."""

from starlette.responses import Response

from backstory.app.health.overview import overview
from backstory.web.visit import Visit, get

_PERIODS = ("14", "30", "90")


def _overview(visit: Visit) -> Response:
    days = visit.query("days") if visit.query("days") in _PERIODS else _PERIODS[0]
    found = overview(visit.store, visit.site.env if visit.site.local_agents else None, int(days))
    return visit.render("overview.html", overview=found, days=days, periods=_PERIODS)


ROUTES = [get("/", _overview)]
