"""Who may use the hub: devices' tokens, the owner's sign-ins and the limit on failed ones.

Of a secret, only its digest is stored.
"""

import hashlib
import hmac
import re
import secrets
import time
from typing import Literal, NamedTuple

from backstory.errors import InvalidInputError, NotFoundError
from backstory.server.log_database import Connection, Database
from backstory.text import times

# The name of the hub's own processes, which write what the owner does in the UI.
HUB = "hub"

MAX_FAILURES = 20
WINDOW_SECONDS = 60
_MAX_ADDRESSES = 100_000
_SEEN_EVERY = 60_000
_SHOWN_AGAIN = 60_000
_MADE_AT = "SELECT made_at FROM hub_tokens WHERE name = ?"


class Token(NamedTuple):
    name: str
    read_only: bool
    device: str | None  # the store that joined with it
    made_at: int
    seen_at: int | None
    revoked_at: int | None


def _digest(secret: str) -> str:
    # The secrets are long and random, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode("utf-8", "replace")).hexdigest()


def _select(database: Database, rest: str, *values: str) -> list[Token]:
    sql = f"SELECT name, read_only, device, made_at, seen_at, revoked_at FROM hub_tokens {rest}"
    with database.reading() as connection:
        return [Token(name, bool(flag), *others) for name, flag, *others in connection.rows(sql, values)]


def _tidy(name: str) -> str:
    name = name.strip().lower()
    if not re.fullmatch(r"\w[\w .'-]{0,63}", name) or name == HUB:
        raise InvalidInputError(
            f"{name!r} cannot name a device. Use up to 64 letters, digits, dots and dashes, other than {HUB!r}."
        )
    return name


def issue(database: Database, name: str, *, read_only: bool = False) -> str:
    """Makes a token for the named device and returns its secret. The device's earlier token stops working."""
    name, secret = _tidy(name), f"bst_{secrets.token_hex(32)}"
    with database.writing() as connection:
        _replace(connection, name, secret, read_only, times.now())
    return secret


def issue_once(database: Database, name: str, cookie: str, *, read_only: bool) -> str:
    """As `issue`, for a signed-in browser and a device that has no token.

    A form that is sent twice, as by a double click, gets the same secret while that is new and unused.
    """
    name, now = _tidy(name), times.now()
    with database.writing() as connection:
        ((key,),) = connection.rows("SELECT secret FROM hub_state")

        def secret_at(made_at: int) -> str:
            seed = f"token/{cookie}/{name}/{read_only}/{made_at}"
            return f"bst_{hmac.new(key.encode(), seed.encode(), 'sha256').hexdigest()}"

        sql = "SELECT digest, made_at, seen_at FROM hub_tokens WHERE name = ? AND revoked_at IS NULL"
        for digest, made_at, seen_at in connection.rows(sql, (name,)):
            if seen_at or now - made_at > _SHOWN_AGAIN or digest != _digest(secret_at(made_at)):
                raise InvalidInputError(f"{name} already has a token. Revoke that one first.")
            return secret_at(made_at)
        # Later than the revoked token, whose secret must not come back.
        made_at = max([now, *(at + 1 for (at,) in connection.rows(_MADE_AT, (name,)))])
        _replace(connection, name, secret_at(made_at), read_only, made_at)
        return secret_at(made_at)


def _replace(connection: Connection, name: str, secret: str, read_only: bool, made_at: int) -> None:
    connection.rows("DELETE FROM hub_tokens WHERE name = ?", (name,))
    connection.insert("hub_tokens", [(name, _digest(secret), int(read_only), None, made_at, None, None)])


def revoke(database: Database, name: str) -> None:
    sql = "UPDATE hub_tokens SET revoked_at = coalesce(revoked_at, ?) WHERE name = ? RETURNING name"
    with database.writing() as connection:
        if not connection.rows(sql, (times.now(), _tidy(name))):
            raise NotFoundError(f"No device is named {name!r}. `backstory hub devices` lists them.")


def listed(database: Database) -> list[Token]:
    return _select(database, "ORDER BY name")


def first_made(database: Database) -> int:
    """When the oldest of the tokens was made."""
    return min(each.made_at for each in listed(database))


def check(database: Database, secret: str) -> Token | None:
    """The token with this secret, or None if it is unknown or revoked. Records when it was last seen."""
    found = next(iter(_select(database, "WHERE digest = ? AND revoked_at IS NULL", _digest(secret))), None)
    if found and times.now() - (found.seen_at or 0) > _SEEN_EVERY:
        with database.writing() as connection:
            connection.rows("UPDATE hub_tokens SET seen_at = ? WHERE name = ?", (times.now(), found.name))
    return found


def names(database: Database) -> dict[str, str]:
    """Devices' names by id."""
    with database.reading() as connection:
        return dict(connection.rows("SELECT id, name FROM hub_devices"))


def name_of(database: Database, device: str) -> str | None:
    with database.reading() as connection:
        found = connection.rows("SELECT name FROM hub_devices WHERE id = ?", (device,))
    return found[0][0] if found else None


def claim(database: Database, name: str, device: str, *, bind: bool = False) -> bool:
    """Gives an unclaimed device id to this name; returns whether the id belongs to the name.

    With `bind`, the name's token serves this one store from now on, unless it already serves another.
    """
    with database.writing() as connection:
        bound = connection.rows(
            "SELECT device FROM hub_tokens WHERE name = ? AND device IS NOT NULL", (name,)
        )
        owner = connection.rows("SELECT name FROM hub_devices WHERE id = ?", (device,))
        if owner not in ([], [(name,)]) or (bind and bound not in ([], [(device,)])):
            return False
        connection.rows("INSERT INTO hub_devices VALUES (?, ?) ON CONFLICT DO NOTHING", (device, name))
        if bind:
            connection.rows("UPDATE hub_tokens SET device = ? WHERE name = ?", (device, name))
    return True


def new_sign_in(database: Database, kind: Literal["link", "cookie"], lifetime: int) -> str:
    secret = secrets.token_urlsafe(32)
    with database.writing() as connection:
        connection.rows("DELETE FROM hub_sign_ins WHERE expires_at < ?", (times.now(),))
        connection.insert("hub_sign_ins", [(_digest(secret), kind, times.now() + lifetime)])
    return secret


def is_valid(database: Database, kind: Literal["link", "cookie"], secret: str) -> bool:
    sql = "SELECT 1 FROM hub_sign_ins WHERE digest = ? AND kind = ? AND expires_at >= ?"
    with database.reading() as connection:
        return bool(connection.rows(sql, (_digest(secret), kind, times.now())))


def spend_sign_in(database: Database, kind: Literal["link", "cookie"], secret: str) -> bool:
    """Uses up a sign-in link or cookie; returns whether it was valid."""
    sql = "DELETE FROM hub_sign_ins WHERE digest = ? AND kind = ? AND expires_at >= ? RETURNING 1"
    if not is_valid(database, kind, secret):  # so that wrong guesses never hold up a writer
        return False
    with database.writing() as connection:
        return bool(connection.rows(sql, (_digest(secret), kind, times.now())))


class Failures:
    """Counts failed sign-ins by address, afresh each minute."""

    def __init__(self) -> None:
        self._counts: dict[str, int] = {}
        self._since = time.monotonic()

    def too_many(self, address: str) -> bool:
        if time.monotonic() - self._since > WINDOW_SECONDS:
            self._counts, self._since = {}, time.monotonic()
        return self._counts.get(address, 0) >= MAX_FAILURES or len(self._counts) >= _MAX_ADDRESSES

    def add(self, address: str) -> None:
        self._counts[address] = self._counts.get(address, 0) + 1
