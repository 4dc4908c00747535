"""What an open page asks for, again and again, to say how fresh it is."""

from starlette.responses import HTMLResponse, Response

from backstory.web.visit import Visit, get


def _parts(visit: Visit) -> Response:
    # Not `visit.render`, which would use up a notice that is meant for the next page.
    return HTMLResponse(visit.site.templates.get_template("freshness.html").render())


ROUTES = [get("/freshness", _parts)]
