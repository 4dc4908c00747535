"""Talking to the worker. Every prompt comes through here, so it imports only what Python has built in.

A request is (version, kind, details) and its reply one value, each marshalled and led by its length.
"""

import _socket
import marshal
import os
import sys

SOCKET = "worker.sock"
MAX_MESSAGE_BYTES = 32 << 20
_MAX_ADDRESS_BYTES = 100  # sockaddr_un holds 104 on macOS and 108 on Linux


def version() -> str:
    """Changes with every installation, so that a worker never answers for other code than the hook's."""
    stat = os.stat(__file__)
    return f"{sys.version} {os.path.realpath(__file__)} {stat.st_mtime_ns} {stat.st_ino}"


def connect(home: str, seconds: float) -> _socket.socket:
    """Raises OSError where there is no worker."""
    if not hasattr(_socket, "AF_UNIX"):
        raise OSError("This platform has no Unix sockets.")
    link, address = _socket.socket(_socket.AF_UNIX), os.path.join(home, SOCKET)
    link.settimeout(seconds)
    if len(os.fsencode(address)) <= _MAX_ADDRESS_BYTES:
        link.connect(address)
        return link
    before = os.open(".", os.O_RDONLY)
    try:
        os.chdir(home)
        link.connect(SOCKET)
    finally:
        os.fchdir(before)
        os.close(before)
    return link


def send(link: _socket.socket, value: object) -> None:
    data = marshal.dumps(value)  # type: ignore[arg-type]  # callers pass only built-in types
    link.sendall(len(data).to_bytes(4) + data)


def receive(link: _socket.socket) -> object:
    size = int.from_bytes(_exactly(link, 4))
    if size > MAX_MESSAGE_BYTES:
        raise OSError("The message is too long.")
    return marshal.loads(_exactly(link, size))


def _exactly(link: _socket.socket, size: int) -> bytes:
    data = bytearray()
    while len(data) < size:
        if not (chunk := link.recv(size - len(data))):
            raise ConnectionResetError("The other side hung up.")
        data += chunk
    return bytes(data)


def request(home: str, kind: str, seconds: float = 5) -> object:
    """The worker's reply, or None if there is no worker of this version."""
    try:
        link = connect(home, seconds)
        try:
            send(link, (version(), kind, None))
            return receive(link)
        finally:
            link.close()
    except OSError:
        return None


def announce_entries(home: str) -> None:
    """Has a running worker embed new entries before the next prompt comes."""
    request(home, "refresh", seconds=0.2)
