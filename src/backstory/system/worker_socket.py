"""The worker's Unix socket and its messages. Every prompt loads this, so it imports only what is built in.

A request is (version, kind, details) and its reply one value, each marshalled and led by its length.
"""

import _socket
import marshal
import os
import sys

from backstory.system import HAS_WORKER

_NAME = "worker.sock"
MAX_MESSAGE_BYTES = 32 << 20
_MAX_ADDRESS_BYTES = 100  # sockaddr_un holds 104 on macOS and 108 on Linux


def version() -> str:
    """A stamp that differs for every installation, so that a worker never answers a hook of other code."""
    stat = os.stat(__file__)
    return f"{sys.version} {os.path.realpath(__file__)} {stat.st_mtime_ns} {stat.st_ino}"


def connect(home: str, seconds: float) -> _socket.socket:
    """Connects to the worker of this home; raises OSError if there is none."""
    if not HAS_WORKER:
        raise OSError("This platform has no Unix sockets.")
    link, address = _socket.socket(_socket.AF_UNIX), os.path.join(home, _NAME)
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

    def __init__(self, idle_seconds: float) -> None:
        import socket

        _remove()
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.bind(_NAME)
        os.chmod(_NAME, 0o600)
        self._socket.listen(128)
        self._socket.settimeout(idle_seconds)

    def accept(self) -> _socket.socket:
        """The next client's connection; raises TimeoutError if none comes within the idle time."""
        return self._socket.accept()[0]

    def close(self) -> None:
        _remove()
        self._socket.close()


def _remove() -> None:
    if os.path.lexists(_NAME):
        os.remove(_NAME)


def send(link: _socket.socket, value: object) -> None:
    message = marshal.dumps(value)  # type: ignore[arg-type]  # callers pass only built-in types
    link.sendall(len(message).to_bytes(4) + message)


def receive(link: _socket.socket) -> object:
    size = int.from_bytes(_exactly(link, 4))
    if size > MAX_MESSAGE_BYTES:
        raise OSError("The message is too long.")
    return marshal.loads(_exactly(link, size))


def _exactly(link: _socket.socket, size: int) -> bytes:
    message = bytearray()
    while len(message) < size:
        if not (chunk := link.recv(size - len(message))):
            raise ConnectionResetError("The other side hung up.")
        message += chunk
    return bytes(message)
