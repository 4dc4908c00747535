"""`backstory suggestions review`, on a real terminal."""

import os
import select
import subprocess
import time

import pytest
from support.learning import RULES_TO_REVIEW, to_review
from support.user import PROGRAM, wait_until

termios = pytest.importorskip("termios")


def review(user, cwd, keys):
    """Presses each key once the command waits for one, and returns the screen."""
    ours, theirs = os.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    screen, deadline = b"", time.monotonic() + 60
    with subprocess.Popen([PROGRAM, "suggestions", "review"], env=user.env, cwd=cwd, **streams) as process:
        try:
            for key in keys:
                wait_until(lambda: not termios.tcgetattr(theirs)[3] & termios.ICANON)
                while select.select([ours], [], [], 0)[0]:
                    screen += os.read(ours, 1 << 16)
                os.write(ours, key.encode())
                while process.poll() is None and not select.select([ours], [], [], 0.05)[0]:
                    assert time.monotonic() < deadline, screen
            process.wait(60)
        finally:
            process.kill()
    while select.select([ours], [], [], 0)[0]:
        screen += os.read(ours, 1 << 16)
    os.close(ours)
    os.close(theirs)
    return screen.decode()


def texts(user, shop, command):
    return [each["text"] for each in user.json(command, cwd=shop)[command]]


def test_keys_decide_undo_and_accept_all_but_a_replacement(user, store, shop):
    own, replacement = to_review(store, user, shop)
    first, _, *rest = texts(user, shop, "suggestions")
    assert rest[-1] == replacement
    screen = review(user, shop, "a?urAusA\r")
    assert "Accepted 2 and rejected 1. 2 suggestions wait." in screen
    assert "needs a key of its own" in screen
    assert set(texts(user, shop, "entries")) == {own, *rest[:-1]}
    assert first not in texts(user, shop, "suggestions")
    assert f": {own}" in review(user, shop, "saq")
    assert own not in texts(user, shop, "entries")


def test_nothing_is_saved_without_a_terminal_or_after_an_interrupt(user, store, shop):
    to_review(store, user, shop)
    assert "needs a terminal" in user.fails("suggestions", "review", cwd=shop, stdin="A\n")
    review(user, shop, "ar\x03")
    assert len(texts(user, shop, "suggestions")) == len(RULES_TO_REVIEW) + 1
