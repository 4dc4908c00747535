"""The checks on every request to the UI, and the security headers of every response."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from backstory.web.access import Access

# Several times the longest entry, were each of its characters four bytes and percent-encoded.
MAX_FORM_BYTES = 1 << 20

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    # With no-referrer, browsers would send our own forms with the origin "null".
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
}


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers["Cache-Control"] = "no-cache" if "etag" in headers else "no-store"
            await send(message)

        await (self._refusal(scope) or self._app)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> PlainTextResponse | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        if self._access.hosts is not None and host not in self._access.hosts:
            return PlainTextResponse("Backstory does not answer under this host name.", 421)
        reads = scope["method"] in ("GET", "HEAD")
        own = {f"https://{host}", f"https://{host}" if self._access.secure else f"http://{host}"}
        if headers.get("origin") not in own and not (reads and "origin" not in headers):
            return PlainTextResponse("This request did not come from Backstory's own pages.", 403)
        if reads:
            return None
        if not (length := headers.get("content-length", "")).isdecimal() or "transfer-encoding" in headers:
            return PlainTextResponse("A form must state its length.", 411)
        if int(length) > MAX_FORM_BYTES:
            return PlainTextResponse(f"A form holds at most {MAX_FORM_BYTES:,} bytes.", 413)
        return None
