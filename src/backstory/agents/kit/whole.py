"""Reading a JSON file that its agent rewrites as a whole."""

import json
import os
from typing import TypeVar

import msgspec

from backstory.errors import InvalidInputError

MAX_FILE_BYTES = 256 << 20

Shape = TypeVar("Shape")


def load(path: str, shape: type[Shape]) -> Shape:
    with open(path, "rb") as file:
        if os.fstat(file.fileno()).st_size > MAX_FILE_BYTES:
            raise InvalidInputError(f"it is larger than {MAX_FILE_BYTES >> 20} MiB")
        return decode(file.read(), shape)


def decode(data: bytes | msgspec.Raw, shape: type[Shape]) -> Shape:
    try:
        try:
            return msgspec.json.decode(data, type=shape)
        except ValueError:
            # JavaScript writes the lone surrogate of a string cut in two, which only `json` accepts.
            value = json.loads(bytes(data).decode("utf-8-sig", "replace"))
            mended = json.dumps(value, ensure_ascii=False).encode("utf-8", "replace")
            return msgspec.json.decode(mended, type=shape)
    except msgspec.ValidationError:
        raise InvalidInputError("it has an unexpected shape") from None
    except (ValueError, RecursionError):
        raise InvalidInputError("it is not valid JSON") from None
