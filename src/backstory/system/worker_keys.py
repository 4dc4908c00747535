"""How a hook and the worker know each other where the worker's address is public, as a named pipe's is.

Each worker makes up its address and two keys, and leaves them in Backstory's private home. The hook shows one key
and the worker then shows the other. So a stranger gets no answer, and one who takes over a dead worker's address
gets no prompt. Every prompt on Windows loads this, so it imports only what is built in.
"""

import os
from _operator import _compare_digest as is_equal

_NAME = "worker.key"
KEY_BYTES = 32


class Keys:
    """One worker's address, the key that its clients show, and the key that it shows."""

    def __init__(self, content: bytes) -> None:
        if len(content) != 3 * KEY_BYTES:
            raise ConnectionRefusedError("The worker is only starting.")
        self.address = content[:KEY_BYTES].hex()
        self.client, self.worker = content[KEY_BYTES:-KEY_BYTES], content[-KEY_BYTES:]


def create(home: str) -> Keys:
    content = os.urandom(3 * KEY_BYTES)
    with open(path(home), "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(content)
    return Keys(content)


def read(home: str) -> Keys:
    with open(path(home), "rb") as file:
        return Keys(file.read(3 * KEY_BYTES + 1))


def check(shown: bytes, key: bytes) -> None:
    if not is_equal(shown, key):
        raise PermissionError("The other side does not have the worker's key.")


def path(home: str) -> str:
    return os.path.join(home, _NAME)
