"""Which hub this device has joined. Every hook asks, so the file's name alone says how."""

import json
import os
from contextlib import suppress
from typing import NamedTuple

from backstory.errors import InvalidInputError

_DEVICE, _RELAY = "hub.json", "relay.json"


class Membership(NamedTuple):
    url: str
    token: str
    relay: bool = False
    certificate: str | None = None  # PEM text to trust in place of the system's authorities


def is_relay(home: str) -> bool:
    return os.path.exists(os.path.join(home, _RELAY))


def is_joined(home: str) -> bool:
    """As a device or as a relay."""
    return os.path.exists(os.path.join(home, _DEVICE)) or is_relay(home)


def load(home: str) -> Membership:
    path = os.path.join(home, _RELAY if is_relay(home) else _DEVICE)
    try:
        with open(path, encoding="utf-8-sig") as file:
            return Membership(**json.load(file))
    except FileNotFoundError:
        raise InvalidInputError("This device has not joined a hub. Run `backstory hub join URL`.") from None
    except (ValueError, TypeError):
        raise InvalidInputError(f"{path} is damaged. Run `backstory hub join URL` again.") from None


def save(home: str, membership: Membership) -> None:
    from backstory.agents.kit.config import files

    name, other = (_RELAY, _DEVICE) if membership.relay else (_DEVICE, _RELAY)
    files.write(os.path.join(home, name), json.dumps(membership._asdict(), indent=2) + "\n", 0o600)
    files.remove(os.path.join(home, other))


def remove(home: str) -> None:
    for name in (_DEVICE, _RELAY):
        with suppress(FileNotFoundError):
            os.remove(os.path.join(home, name))
