"""Carrying out a form once, although a double click or a resend posts it twice."""

import threading
import time
from collections.abc import Callable, Hashable
from typing import NamedTuple
from weakref import WeakValueDictionary

from starlette.responses import Response

_SECONDS = 30


class _Done(NamedTuple):
    form: Hashable
    response: Response
    until: float


class Repeats:
    """The last form that went through from each browser, and its answer."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._turns: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._done: dict[str, _Done] = {}

    def once(self, browser: str, form: Hashable, carry_out: Callable[[], Response]) -> Response:
        """Answers a form. One that has just gone through, or is on its way through, gets the same answer again."""
        with self._lock:
            turn = self._turns.setdefault(browser, threading.Lock())
        with turn:
            last = self._done.get(browser)
            if last and last.form == form and time.monotonic() < last.until:
                return last.response
            response = carry_out()
            if response.status_code == 303:
                with self._lock:
                    now = time.monotonic()
                    self._done = {name: each for name, each in self._done.items() if now < each.until}
                    self._done[browser] = _Done(form, response, now + _SECONDS)
            return response
