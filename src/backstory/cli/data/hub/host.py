"""The `backstory hub` commands that are run on the hub itself."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, nullcontext, suppress
from typing import TYPE_CHECKING, Any

import click

from backstory.cli import options
from backstory.cli.output import note, print_json, say, table
from backstory.errors import InvalidInputError
from backstory.server import log_database, tokens
from backstory.server.log_database import choice, opening
from backstory.settings import backstory_home
from backstory.system.locks import holding, is_held
from backstory.text import times
from backstory.text.clean import counted

if TYPE_CHECKING:
    from starlette.applications import Starlette

    from backstory.server.host import Hub

_PORT = 8420
PEM_FILE = click.Path(exists=True, dir_okay=False)


def _or_current(context: click.Context, option: click.Parameter, url: str | None) -> str | None:
    return (url or "").strip() or choice.current(backstory_home(os.environ))


_database = click.option(
    "--database",
    "url",
    envvar="BACKSTORY_DATABASE_URL",
    metavar="URL",
    callback=_or_current,
    help="The hub's PostgreSQL database, also read from BACKSTORY_DATABASE_URL. "
    "Default: the one last served or moved to, else SQLite.",
)


def _choice_file() -> str:
    return choice.path(backstory_home(os.environ))


@contextmanager
def _opened(url: str | None) -> Iterator[log_database.Database]:
    with closing(opening.open_database(backstory_home(os.environ), url)) as database:
        yield database


@click.command(epilog="Example: backstory hub serve --host 0.0.0.0 --tls-cert cert.pem --tls-key key.pem")
@click.option("--host", default="127.0.0.1", metavar="ADDRESS", help="Listen here, not only on this machine.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=_PORT,
    metavar="N",
    help=f"Default {_PORT}; 0 is any free port.",
)
@_database
@click.option("--tls-cert", type=PEM_FILE, help="Serve HTTPS with this PEM certificate chain.")
@click.option("--tls-key", type=PEM_FILE, help="Its private key, if that is in another file.")
def serve(host: str, port: int, url: str | None, tls_cert: str | None, tls_key: str | None) -> None:
    """Run the hub: the sync API, MCP at /mcp, and the admin UI."""
    from backstory.replication.client import is_loopback
    from backstory.server import admin, serving
    from backstory.server.host import Hub

    if tls_key and not tls_cert:
        raise InvalidInputError("--tls-key needs --tls-cert.")

    def announce(address: str) -> None:
        if url:
            choice.keep(backstory_home(os.environ), url)
        say(address)
        # A service's output is kept in a journal, which is no place for a link that signs in.
        link = admin.new_link(database, address) if sys.stderr.isatty() else f"`backstory hub link {address}`"
        note(f"The hub is running. Add a device with `backstory hub token NAME`. Sign in with {link}")
        if url:
            note(f"It uses PostgreSQL, as do the hub's commands until you delete {_choice_file()}.")
        if not tls_cert and not is_loopback(host):
            note("This is plain HTTP. Put a TLS proxy in front of it, or keep it to a private network.")

    with (
        _opened(url) as database,
        suppress(KeyboardInterrupt),
        # Held only to show `hub move` that the SQLite log is in use.
        nullcontext() if url else holding(log_database.folder(backstory_home(os.environ)), "serving", wait=0),
    ):
        running = Hub(database, os.environ)
        app = serving.create_app(running, _mcp(running))
        serving.serve(app, host, port, (tls_cert, tls_key) if tls_cert else None, announce)


def _mcp(running: "Hub") -> "Starlette":
    from mcp.server.transport_security import TransportSecuritySettings

    from backstory.app.tools.calling import Caller
    from backstory.mcp.server import build
    from backstory.server.api import bearer

    def call(name: str, arguments: Mapping[str, Any], caller: Caller) -> str:
        return running.call(*bearer.get(), name, arguments, caller)

    # Stateless, so any hub process can answer. A page that rebinds a name has no token, so any Host will do.
    anywhere = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    return build(call).streamable_http_app(
        stateless_http=True, json_response=True, transport_security=anywhere
    )


@click.command(epilog="Example: backstory hub token laptop")
@click.argument("name", metavar="DEVICE")
@click.option("--read-only", is_flag=True, help="The device gets everything, and changes nothing.")
@_database
def token(name: str, read_only: bool, url: str | None) -> None:
    """On the hub: print a new token for a device. Any earlier one of that device stops working."""
    with _opened(url) as database:
        say(tokens.issue(database, name, read_only=read_only))
    where = "that PostgreSQL database" if url else log_database.folder(backstory_home(os.environ))
    note(f"It is for the hub in {where}, and is shown only this once.")
    note("On the device, give it to `backstory hub join URL`.")


@click.command(epilog="Example: backstory hub revoke laptop")
@click.argument("name", metavar="DEVICE")
@_database
def revoke(name: str, url: str | None) -> None:
    """On the hub: make a device's token stop working."""
    with _opened(url) as database:
        tokens.revoke(database, name)
    note(f"Revoked the token of {name}. The device keeps what it has.")


@click.command(epilog="Example: backstory hub devices")
@_database
@options.as_json
def devices(url: str | None, as_json: bool) -> None:
    """On the hub: list the devices that have a token."""
    with _opened(url) as database:
        issued = tokens.listed(database)
    if as_json:
        listed = [
            {
                "name": each.name,
                "id": each.device,
                "read_only": each.read_only,
                "revoked": bool(each.revoked_at),
            }
            | {"created_at": times.iso(each.made_at), "last_seen": each.seen_at and times.iso(each.seen_at)}
            for each in issued
        ]
        print_json({"devices": listed, "more": False})
    elif issued:
        rows = [
            [
                each.name,
                "revoked" if each.revoked_at else "read-only" if each.read_only else "read-write",
                times.minute(each.seen_at) if each.seen_at else "never",
            ]
            for each in issued
        ]
        table(rows, ["device", "token", "last seen"])
    else:
        note("No devices yet. Add one with `backstory hub token NAME`.")


@click.command(epilog="Example: backstory hub link https://hub.example.com")
@click.argument("address", metavar="[URL]", default=f"http://127.0.0.1:{_PORT}")
@_database
def link(address: str, url: str | None) -> None:
    """On the hub: print a link that signs one browser in to the admin UI, within 15 minutes."""
    from backstory.server.admin import new_link

    with _opened(url) as database:
        say(new_link(database, address))


def _sqlite_home() -> str:
    if not opening.exists_in(home := backstory_home(os.environ)):
        raise InvalidInputError(f"There is no SQLite hub in {home}.")
    return home


@click.command(epilog="Example: backstory hub backup /backups/hub.db")
@click.argument("path", metavar="FILE", type=click.Path(dir_okay=False))
def backup(path: str) -> None:
    """On the hub: copy its SQLite log and tokens to a new file, also while it runs."""
    if os.environ.get("BACKSTORY_DATABASE_URL") or choice.current(backstory_home(os.environ)):
        raise InvalidInputError("This hub is in PostgreSQL. Back it up with pg_dump.")
    if os.path.lexists(path):
        raise InvalidInputError(f"{path} already exists. Name a new file.")
    opening.back_up(home := _sqlite_home(), os.path.abspath(path))
    note(
        f"To restore it, stop the hub and make {path} the only file in {log_database.folder(home)}, as log.db."
    )


@click.command(epilog="Example: backstory hub move --database postgresql://backstory@db/backstory")
@_database
def move(url: str | None) -> None:
    """On the hub: copy its SQLite log and tokens into an empty PostgreSQL database. Devices need not join again."""
    home = _sqlite_home()
    if not url:
        raise InvalidInputError("Give the PostgreSQL database to move to, with --database.")
    if choice.current(home) not in (None, url):
        raise InvalidInputError(
            f"This hub is in another PostgreSQL database. To move its old SQLite log, delete {_choice_file()}."
        )
    if is_held(log_database.folder(home), "serving"):
        raise InvalidInputError("Stop the hub first, so that nothing arrives after the copy.")
    with _opened(None) as source, _opened(url) as target:
        count = opening.copy(source, target)
    choice.keep(home, url)
    note(f"Copied {counted(count, 'change')}. The hub's commands use this database from now on.")
    note(f"Then delete {os.path.join(log_database.folder(home), 'log.db')}*, which purges no longer reach.")


COMMANDS = (serve, token, revoke, devices, link, backup, move)
