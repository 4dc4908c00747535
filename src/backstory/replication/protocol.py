"""What a device and its hub say to each other: JSON, compressed with Zstandard, under /api/v1."""

from collections.abc import Iterable
from typing import Annotated, Any, Generic, TypeVar

import msgspec

from backstory.errors import InvalidInputError, StoreError
from backstory.store.sync import changes, faults
from backstory.store.sync.changes import Change, DeviceId, Number
from backstory.system import compression

VERSION = 1
PREFIX = f"/api/v{VERSION}"
MEDIA_TYPE = "application/zstd"

MAX_BODY_BYTES = 32 << 20  # compressed or not
# A hub of the first release lets in changes that make a page longer than a request may be.
MAX_REPLY_BYTES = 16 * MAX_BODY_BYTES
MAX_CHANGES = 5000
# Later than every clock.
ALWAYS = 1 << 62

_Message = TypeVar("_Message")
_Change = TypeVar("_Change")


class HubError(StoreError):
    """The hub cannot be reached, or refuses."""


class RefusedError(HubError):
    """The hub, or a proxy before it, finds a message malformed or too large."""


class DeniedError(HubError):
    """The hub knows the token, but does not let this device do that with it."""


class ForbiddenError(InvalidInputError):
    """The token is good, but not for this."""


class TooLargeError(InvalidInputError):
    """A message past the limits."""


class Witness(msgspec.Struct, frozen=True):
    """The hub's sealed word to one device that its log once reached this far."""

    head: Number = 0
    mark: str = ""
    clock: Number = 0
    seal: str = ""


class ExchangeRequest(msgspec.Struct, Generic[_Change]):
    """Sends a device's changes, and asks for those of the others."""

    device: DeviceId
    relay: bool = False  # a relay reads only purges and redactions
    after: Number = 0  # the number of the last change that the device has read
    witness: Witness = Witness()  # the latest that it was given
    lost: Witness | None = None  # one that a restored log no longer reaches
    changes: Annotated[list[_Change], msgspec.Meta(max_length=MAX_CHANGES)] = []
    tolerant: bool = False  # the sender keeps what it does not know; the first release refuses it
    moved: bool = False  # from another hub, whose changes it offers to this one


class ExchangeReply(msgspec.Struct, Generic[_Change]):
    name: str
    read_only: bool
    names: dict[str, str] = {}  # of the devices that wrote these changes, by id
    restored: bool = False  # the log no longer reaches the witness, so nothing was read or written
    accepted: bool = False
    changes: list[_Change] = []
    after: int = 0
    more: bool = False
    witness: Witness = Witness()
    vouched: int = 0  # the device may hand back other devices' changes up to this clock
    tolerant: bool = False
    refused: dict[int, str] = {}  # why these of an accepted request's changes were left out, by index


class Greeting(msgspec.Struct):
    device: DeviceId
    relay: bool = False


class Welcome(msgspec.Struct):
    hub: str
    name: str
    read_only: bool


class Question(msgspec.Struct):
    """An MCP tool's call or a search, from a relay."""

    device: DeviceId
    name: str
    arguments: dict[str, Any]
    project: str | None = None  # its git remote, else its id
    domain: str | None = None
    agent: str | None = None
    session: str | None = None


def encode(message: object) -> bytes:
    return compression.compress(msgspec.json.encode(message))


def decode(body: bytes, shape: type[_Message], limit: int = MAX_BODY_BYTES) -> _Message:
    try:
        return msgspec.json.decode(compression.decompress(body, limit), type=shape)
    except compression.OverLimitError:
        raise TooLargeError(f"A message holds at most {limit >> 20} MB.") from None
    except (compression.ZstdError, msgspec.DecodeError, RecursionError, UnicodeDecodeError) as error:
        raise InvalidInputError(f"That is not a message of Backstory's protocol {VERSION}: {error}") from None


def encode_changes(given: Iterable[Change]) -> list[msgspec.Raw]:
    return [msgspec.Raw(changes.encode(each)) for each in given]


def decode_changes(given: Iterable[bytes | msgspec.Raw]) -> list[Change]:
    """A `BadChange` stands in for each that cannot be read."""
    return list(map(faults.read, given))


def with_changes(message: Any, given: list[Any]) -> Any:
    """A request or reply with its changes in another shape."""
    return msgspec.structs.replace(message, changes=given)
