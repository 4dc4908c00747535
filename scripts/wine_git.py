#!python -IS
"""Stands in for git.exe under Wine, by having Linux's git do the work. See try_windows.py.

Backstory gives git little time, so this imports only what Python starts with.
"""

import _winapi
import os
import sys
import time

# Wine starts a Linux program, but can neither wait for it nor hand it a pipe.
_SCRIPT = 'f=$1 HOME=$2 PATH=/usr/bin:/bin; export HOME; shift 2; git "$@" <"$f.0" >"$f.1" 2>"$f.2"; echo $? >"$f.3"'


def _for_linux(word: str) -> str:
    word = word[2:].replace("\\", "/") if word[:3].upper() in ("Z:\\", "Z:/") else word
    return '"' + word.replace('"', '\\"') + '"'


def _take(path: str) -> bytes:
    with open(path, "rb") as file:
        content = file.read()
    os.remove(path)
    return content


files = os.path.join(os.path.dirname(sys.argv[0]), os.urandom(8).hex())
with open(f"{files}.0", "wb") as given, open(f"{files}.3", "wb"):
    given.write(sys.stdin.buffer.read())
line = " ".join(map(_for_linux, ["sh", "-c", _SCRIPT, "sh", files, os.path.expanduser("~"), *sys.argv[1:]]))
_winapi.CreateProcess("Z:\\bin\\sh", line, None, None, False, 0, None, None, None)
deadline = time.monotonic() + 60
while not os.path.getsize(f"{files}.3") and time.monotonic() < deadline:
    time.sleep(0.005)
_, output, errors, status = (_take(f"{files}.{number}") for number in range(4))
sys.stdout.buffer.write(output)
sys.stderr.buffer.write(errors)
sys.exit(int(status))
