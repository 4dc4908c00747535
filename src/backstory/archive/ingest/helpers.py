"""Reading logs in other processes while this one stores them. A helper ends when its parent's pipe closes."""

import gc
import os
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from queue import Queue
from typing import IO

from msgspec import msgpack

from backstory.archive.ingest.parcels import Job, ReadParcel, parcels
from backstory.system import processes
from backstory.text.secrets import custom_patterns

# One process stores about as fast as two read.
_MOST_HELPERS = 2
_SIZE_BYTES = 8
# A helper gets this far ahead, at most 8 MiB, so that it works on while its parent commits.
_PIECE_BYTES, _PIECES_AHEAD = 32 << 10, 256
# How soon a helper sees new redact_patterns. What it has read waits longer than this to be stored.
_RECHECK_SECONDS = 0.1


def shared_out(jobs: Sequence[Job]) -> Iterator[ReadParcel]:
    """The same parcels, in the same order, as reading here would give. If a helper fails, that is what happens."""
    count, done = min(_MOST_HELPERS, len(jobs)), 0
    decode = msgpack.Decoder(ReadParcel).decode
    try:
        with ExitStack() as stack:
            # All start before any is given its jobs, which may have to wait for its imports.
            helpers = [_start(stack) for _ in range(count)]
            pipes = [_given(helper, jobs[index::count]) for index, helper in enumerate(helpers)]
            while done < len(jobs):
                pipe = pipes[done % count]
                parcel = decode(pipe.read(int.from_bytes(pipe.read(_SIZE_BYTES))))
                done += parcel.last
                yield parcel
    except (OSError, ValueError):
        for job in jobs[done:]:
            yield from parcels(job)


def _start(stack: ExitStack) -> "subprocess.Popen[bytes]":
    program = f"import sys; sys.path[:] = {sys.path!r}; from {__name__} import serve; serve()"
    helper = stack.enter_context(
        subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", program],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
    )
    stack.callback(helper.kill)
    return helper


def _given(helper: "subprocess.Popen[bytes]", jobs: Sequence[Job]) -> IO[bytes]:
    """Gives a helper its jobs, and returns the pipe on which their parcels come."""
    assert helper.stdin
    assert helper.stdout
    helper.stdin.write(msgpack.encode(jobs))
    helper.stdin.close()
    return helper.stdout


def serve() -> None:
    gc.set_threshold(50_000)  # reading makes many objects and no cycles
    custom_patterns.configured.recheck_seconds = _RECHECK_SECONDS
    processes.give_way()  # storing cannot be shared out, so it should have a core to itself
    pieces: Queue[bytes] = Queue(_PIECES_AHEAD)
    sender = threading.Thread(target=_send, args=(pieces,), daemon=True)
    sender.start()
    for job in msgpack.decode(sys.stdin.buffer.read(), type=list[Job]):
        for parcel in parcels(job):
            data = msgpack.encode(parcel)
            data = len(data).to_bytes(_SIZE_BYTES) + data
            for start in range(0, len(data), _PIECE_BYTES):
                pieces.put(data[start : start + _PIECE_BYTES])
    pieces.put(b"")
    sender.join()


def _send(pieces: Queue[bytes]) -> None:
    try:
        while piece := pieces.get():
            sys.stdout.buffer.write(piece)
            sys.stdout.buffer.flush()
    except OSError:
        os._exit(1)
