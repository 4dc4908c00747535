"""The limit on failed sign-ins."""

import time

MAX_FAILURES = 20
WINDOW_SECONDS = 60
_MAX_ADDRESSES = 100_000


class Failures:
    """Counts by address, afresh each minute."""

    def __init__(self) -> None:
        self._counts: dict[str, int] = {}
        self._since = time.monotonic()

    def too_many(self, address: str) -> bool:
        if time.monotonic() - self._since > WINDOW_SECONDS:
            self._counts, self._since = {}, time.monotonic()
        return self._counts.get(address, 0) >= MAX_FAILURES or len(self._counts) >= _MAX_ADDRESSES

    def add(self, address: str) -> None:
        self._counts[address] = self._counts.get(address, 0) + 1
