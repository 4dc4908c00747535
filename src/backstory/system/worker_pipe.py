"""The worker's transport on Windows: a named pipe. Every prompt loads this, so it imports only what is built in."""

import _winapi
import os
import sys

from backstory.system import worker_keys
from backstory.system.worker_keys import KEY_BYTES

assert sys.platform == "win32"

_PREFIX = "\\\\.\\pipe\\backstory-"
_BUFFER_BYTES = 64 << 10
_REJECT_REMOTE_CLIENTS = 0x8
_ANONYMOUS = 0x100000  # SECURITY_SQOS_PRESENT with no level: the pipe's owner cannot act as its client


class Link:
    """One end of a pipe, with the methods of a socket that the messages need."""

    def __init__(self, handle: int, seconds: float) -> None:
        self._handle, self._seconds = handle, seconds

    def sendall(self, data: bytes) -> None:
        _finish(_winapi.WriteFile(self._handle, data, overlapped=True)[0], self._seconds)

    def recv(self, size: int) -> bytes:
        reading = _winapi.ReadFile(self._handle, min(size, _BUFFER_BYTES), overlapped=True)[0]
        _finish(reading, self._seconds)
        return reading.getbuffer() or b""

    def close(self) -> None:
        _winapi.CloseHandle(self._handle)


def connect(home: str, seconds: float) -> Link:
    """Connects to the worker of this home; raises OSError if there is none."""
    keys = worker_keys.read(home)
    link = Link(_open(_PREFIX + keys.address, seconds), seconds)
    try:
        link.sendall(keys.client)
        worker_keys.check(link.recv(KEY_BYTES), keys.worker)
    except OSError:
        link.close()
        raise
    return link


def _open(name: str, seconds: float) -> int:
    access, flags = _winapi.GENERIC_READ | _winapi.GENERIC_WRITE, _winapi.FILE_FLAG_OVERLAPPED | _ANONYMOUS
    while True:
        try:
            return _winapi.CreateFile(
                name, access, 0, _winapi.NULL, _winapi.OPEN_EXISTING, flags, _winapi.NULL
            )
        except OSError as error:
            if error.winerror != _winapi.ERROR_PIPE_BUSY:
                raise
        _winapi.WaitNamedPipe(name, _milliseconds(seconds))


class Listener:
    """The worker's end of the pipe. Its keys are in the working directory."""

    def __init__(self, idle_seconds: float, client_seconds: float) -> None:
        self._idle_seconds, self._client_seconds = idle_seconds, client_seconds
        self._keys = worker_keys.create(os.curdir)
        self._waiting = self._instance(_winapi.FILE_FLAG_FIRST_PIPE_INSTANCE)

    def accept(self) -> Link:
        """The connection of the next client that has the key; raises TimeoutError after the idle time."""
        while True:
            try:  # noqa: SIM105  # contextlib is not built in
                _finish(_winapi.ConnectNamedPipe(self._waiting, overlapped=True), self._idle_seconds)
            except BrokenPipeError:  # the client has come and gone, as the first read will show
                pass
            link, self._waiting = Link(self._waiting, self._client_seconds), self._instance()
            try:
                worker_keys.check(link.recv(KEY_BYTES), self._keys.client)
                link.sendall(self._keys.worker)
                return link
            except OSError:
                link.close()

    def close(self) -> None:
        _winapi.CloseHandle(self._waiting)
        os.truncate(worker_keys.path(os.curdir), 0)  # it could not be removed while a hook reads it

    def _instance(self, flags: int = 0) -> int:
        return _winapi.CreateNamedPipe(
            _PREFIX + self._keys.address,
            _winapi.PIPE_ACCESS_DUPLEX | _winapi.FILE_FLAG_OVERLAPPED | flags,
            _REJECT_REMOTE_CLIENTS,
            _winapi.PIPE_UNLIMITED_INSTANCES,
            _BUFFER_BYTES,
            _BUFFER_BYTES,
            0,
            _winapi.NULL,
        )


def _finish(operation: "_winapi.Overlapped", seconds: float) -> None:
    """Waits for a read, a write or a client, and cancels it if that takes too long."""
    is_late = _winapi.WaitForMultipleObjects([operation.event], False, _milliseconds(seconds))
    if is_late:
        operation.cancel()
    operation.GetOverlappedResult(True)
    if is_late:
        raise TimeoutError("The other side is silent.")


def _milliseconds(seconds: float) -> int:
    return max(round(seconds * 1000), 1)
