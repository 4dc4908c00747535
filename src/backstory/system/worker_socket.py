"""Messages to and from the worker. Every prompt loads this, so it imports only what is built in.

A request is (version, kind, details) and its reply one value, each marshalled and led by its length.
"""

import marshal
import os
import sys

if sys.platform == "win32":
    from backstory.system.worker_pipe import Link, Listener, connect
else:
    from backstory.system.worker_unix import Link, Listener, connect

__all__ = ["Link", "Listener", "connect", "receive", "send", "version"]

MAX_MESSAGE_BYTES = 32 << 20


def version() -> str:
    """A stamp that differs for every installation, so that a worker never answers a hook of other code."""
    stat = os.stat(__file__)
    return f"{sys.version} {os.path.realpath(__file__)} {stat.st_mtime_ns} {stat.st_ino}"


def send(link: Link, value: object) -> None:
    message = marshal.dumps(value)  # type: ignore[arg-type]  # callers pass only built-in types
    link.sendall(len(message).to_bytes(4) + message)


def receive(link: Link) -> object:
    size = int.from_bytes(_exactly(link, 4))
    if size > MAX_MESSAGE_BYTES:
        raise OSError("The message is too long.")
    return marshal.loads(_exactly(link, size))


def _exactly(link: Link, size: int) -> bytes:
    message = bytearray()
    while len(message) < size:
        if not (chunk := link.recv(size - len(message))):
            raise ConnectionResetError("The other side hung up.")
        message += chunk
    return bytes(message)
