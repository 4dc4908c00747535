"""The worker's transport on POSIX: a Unix socket. Every prompt loads this, so it imports only what is built in."""

import _socket
import os
import sys

assert sys.platform != "win32"

Link = _socket.socket

_NAME = "worker.sock"
_MAX_ADDRESS_BYTES = 100  # sockaddr_un holds 104 on macOS and 108 on Linux


def connect(home: str, seconds: float) -> Link:
    """Connects to the worker of this home; raises OSError if there is none."""
    link, address = Link(_socket.AF_UNIX), os.path.join(home, _NAME)
    link.settimeout(seconds)
    if len(os.fsencode(address)) <= _MAX_ADDRESS_BYTES:
        link.connect(address)
        return link
    before = os.open(".", os.O_RDONLY)
    try:
        os.chdir(home)
        link.connect(_NAME)
    finally:
        os.fchdir(before)
        os.close(before)
    return link


class Listener:
    """The worker's end of the socket, in the working directory: an address is too short for a deep home."""

    def __init__(self, idle_seconds: float, client_seconds: float) -> None:
        import socket

        _remove()
        self._client_seconds = client_seconds
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.bind(_NAME)
        os.chmod(_NAME, 0o600)
        self._socket.listen(128)
        self._socket.settimeout(idle_seconds)

    def accept(self) -> Link:
        """The next client's connection; raises TimeoutError if none comes within the idle time."""
        link = self._socket.accept()[0]
        link.settimeout(self._client_seconds)
        return link

    def close(self) -> None:
        _remove()
        self._socket.close()


def _remove() -> None:
    if os.path.lexists(_NAME):
        os.remove(_NAME)
