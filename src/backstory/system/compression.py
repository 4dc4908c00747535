"""Zstandard, from the standard library or, before Python 3.14, from its backport."""

import sys
from typing import IO, cast

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ZstdError = zstd.ZstdError


class OverLimitError(Exception):
    """The data would decompress to more bytes than the caller allows."""


def compress(content: bytes) -> bytes:
    """One frame at the fastest level, with the content's size in its header."""
    return zstd.compress(content, 1)


def decompress(frame: bytes, max_bytes: int) -> bytes:
    """The content of the first frame. At most `max_bytes` are unpacked, whatever its header claims."""
    if (zstd.get_frame_info(frame).decompressed_size or 0) > max_bytes:
        raise OverLimitError
    decompressor = zstd.ZstdDecompressor()
    content = decompressor.decompress(frame, max_bytes + 1)
    if len(content) > max_bytes:
        raise OverLimitError
    if not decompressor.eof:
        raise ZstdError("the compressed data is cut short")
    return content


class _Lines(zstd.ZstdFile):
    def readline(self, size: int | None = -1) -> bytes:
        try:
            return super().readline(size)
        except EOFError:  # the last frame is still being written
            return b""


def open_lines(path: str) -> IO[bytes]:
    """Opens a file of any number of frames for `readline`, which ends quietly at an unfinished frame."""
    return cast(IO[bytes], _Lines(path))
