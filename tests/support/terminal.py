"""Running a command on a real terminal."""

import os
import pty
import subprocess
import termios
from contextlib import suppress

from support.user import PROGRAM

_QUESTIONS = 10  # so many are answered with no, ahead of time


def on_a_terminal(user, cwd, arguments, columns=80, env=None):
    """Returns all that the command printed to a terminal of 24 lines."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, columns))
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    os.write(ours, b"n\n" * _QUESTIONS)
    env = user.env | {"TERM": "xterm"} | (env or {})
    with subprocess.Popen([PROGRAM, *arguments], cwd=cwd, env=env, **streams):
        os.close(theirs)
        output = b""
        with suppress(OSError):  # how Linux reports the end
            while chunk := os.read(ours, 65536):
                output += chunk
    os.close(ours)
    return output.decode().removeprefix("n\r\n" * _QUESTIONS)
