"""The worker's transport on this system, and the keys that guard it on Windows."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from backstory.system import worker_keys, worker_socket


@pytest.fixture
def home(tmp_path, monkeypatch):
    """Too deep for a socket's address."""
    (folder := tmp_path / ("deep 主页" * 10)).mkdir()
    monkeypatch.chdir(folder)
    return str(folder)


def test_clients_are_answered_in_turn_whatever_their_size(home):
    def ask(message):
        with closing(worker_socket.connect(home, 60)) as link:
            worker_socket.send(link, message)
            return worker_socket.receive(link)

    messages = ["", "发票", os.urandom(1 << 20), *range(5)]
    with closing(worker_socket.Listener(60, 60)) as listener, ThreadPoolExecutor(8) as pool:
        replies = pool.map(ask, messages)
        for _ in messages:
            with closing(listener.accept()) as link:
                worker_socket.send(link, [worker_socket.receive(link)])
        assert list(replies) == [[each] for each in messages]


def test_nobody_waits_for_ever(home):
    with closing(worker_socket.Listener(0.05, 0.05)) as listener, pytest.raises(TimeoutError):
        listener.accept()
    with closing(worker_socket.Listener(60, 60)), pytest.raises(TimeoutError):
        worker_socket.receive(worker_socket.connect(home, 0.05))
    with pytest.raises((FileNotFoundError, ConnectionRefusedError)):
        worker_socket.connect(home, 60)


def test_each_worker_has_keys_of_its_own_and_shows_another_than_it_is_shown(home):
    former, now = worker_keys.create(home), worker_keys.create(home)
    known = worker_keys.read(home)
    assert known.address == now.address != former.address
    worker_keys.check(known.client, now.client)
    for shown in (b"", former.worker, now.client, now.worker[:-1]):
        with pytest.raises(PermissionError):
            worker_keys.check(shown, known.worker)


if os.name == "nt":

    @pytest.mark.parametrize(
        ("place", "error"), [(1, BrokenPipeError), (2, PermissionError)], ids=["hook", "worker"]
    )
    def test_a_side_with_the_wrong_key_is_told_nothing(home, place, error):
        with closing(worker_socket.Listener(2, 60)) as listener, ThreadPoolExecutor(1) as pool:
            with open(worker_keys.path(home), "r+b") as file:
                file.seek(place * worker_keys.KEY_BYTES)
                file.write(bytes(worker_keys.KEY_BYTES))
            accepted = pool.submit(listener.accept)
            with pytest.raises(error):
                worker_socket.connect(home, 60)
            with pytest.raises((TimeoutError, BrokenPipeError)):
                worker_socket.receive(accepted.result())
