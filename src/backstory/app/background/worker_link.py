"""Short requests to the worker, from commands that should not load the rest of `worker_control`."""

from contextlib import closing

from backstory.system import worker_socket


def request(home: str, kind: str, seconds: float = 5) -> object:
    """Sends the worker a request; returns its reply, or None if no worker of this version runs."""
    try:
        with closing(worker_socket.connect(home, seconds)) as link:
            worker_socket.send(link, (worker_socket.version(), kind, None))
            return worker_socket.receive(link)
    except OSError:
        return None


def announce_entries(home: str) -> None:
    """Has a running worker embed new entries before the next prompt comes."""
    request(home, "refresh", seconds=0.2)
