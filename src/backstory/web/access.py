"""Access to the UI: signing in, and the host names that it answers to."""

import hashlib
import secrets
import time
from collections.abc import Collection
from typing import NamedTuple, Protocol

_LINK_SECONDS = 15 * 60


class Door(Protocol):
    """A way of signing in to the UI: it exchanges tokens for cookies, and checks those."""

    def sign_in(self, token: str) -> str | None:
        """Exchanges a sign-in token for a browser's cookie; returns None if the token is refused."""

    def admits(self, cookie: str) -> bool: ...

    def sign_out(self, cookie: str) -> None: ...


class Access(NamedTuple):
    door: Door
    hosts: Collection[str] | None  # as the Host header gives them, with any port; None allows all
    advice: str  # how to get a token, in Markdown
    secure: bool = False  # browsers reach it over HTTPS only
    cookie: str = "backstory"
    cookie_seconds: int | None = None  # how long the sign-in outlasts the browser


class OneTimeLinks:
    """Sign-in for the local UI: each token signs one browser in, until the process ends."""

    def __init__(self) -> None:
        # Digests, so that the time a look-up takes tells nothing about a secret.
        self._tokens: dict[bytes, float] = {}
        self._cookies: set[bytes] = set()

    def new_token(self) -> str:
        token = secrets.token_urlsafe(24)
        self._tokens[_digest(token)] = time.time() + _LINK_SECONDS
        return token

    def sign_in(self, token: str) -> str | None:
        if self._tokens.pop(_digest(token), 0) < time.time():
            return None
        cookie = secrets.token_urlsafe(32)
        self._cookies.add(_digest(cookie))
        return cookie

    def admits(self, cookie: str) -> bool:
        return _digest(cookie) in self._cookies

    def sign_out(self, cookie: str) -> None:
        self._cookies.discard(_digest(cookie))


def on_loopback(door: Door, port: int) -> Access:
    hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}
    advice = "Open the link that `backstory ui` printed. Each link works once: press Enter there for another."
    # Browsers share cookies between ports, so two UIs need two names.
    return Access(door, hosts, advice, cookie=f"backstory-{port}")


def form_token(cookie: str) -> str:
    """The token that a form must carry against forgery: derived from the cookie, without revealing it."""
    return _digest(f"form/{cookie}").hex()


def _digest(secret: str) -> bytes:
    return hashlib.sha256(secret.encode("utf-8", "replace")).digest()
