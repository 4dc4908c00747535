"""Signing in with a link or a pasted token, and out again."""

from starlette.responses import Response

from backstory.web.visit import Visit, get, post


def _sign_in(visit: Visit) -> Response:
    # A link checker's HEAD must not use the link up.
    token = visit.form.get("token") or (visit.query("token") if visit.request.method == "GET" else "")
    token = token.strip().rpartition("token=")[2]  # the whole link may be pasted
    cookie = visit.site.access.door.sign_in(token) if token else None
    if not (cookie or visit.signed_in):
        return visit.render("sign_in.html", 401 if token else 200, refused=bool(token))
    response = visit.redirect("/")
    if cookie:
        visit.set_cookie(response, visit.site.access.cookie, cookie, visit.site.access.cookie_seconds)
    return response


def _sign_out(visit: Visit) -> Response:
    visit.site.access.door.sign_out(visit.cookie)
    response = visit.redirect("/sign-in", "You are signed out.")
    response.delete_cookie(visit.site.access.cookie)
    return response


ROUTES = [
    get("/sign-in", _sign_in, public=True),
    post("/sign-in", _sign_in, public=True),
    post("/sign-out", _sign_out),
]
