"""`backstory hub`: running a hub, and joining one."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, nullcontext, suppress
from typing import TYPE_CHECKING, Any

import click

from backstory.app import hub as device
from backstory.cli import options, places
from backstory.cli.output import note, print_json, say, table
from backstory.errors import InvalidInputError
from backstory.hub.membership import Membership
from backstory.settings import backstory_home
from backstory.store import hub_database, hub_tokens, kept_off, projects
from backstory.store.locks import holding, is_held
from backstory.text import times
from backstory.text.clean import counted

if TYPE_CHECKING:
    from starlette.applications import Starlette

    from backstory.app.hub_host import Hub

_PORT = 8420
_FILE = click.Path(exists=True, dir_okay=False)

_database = click.option(
    "--database",
    "url",
    envvar="BACKSTORY_DATABASE_URL",
    metavar="URL",
    help="The hub's PostgreSQL database, also read from BACKSTORY_DATABASE_URL. Without one, SQLite is used.",
)


@contextmanager
def _opened(url: str | None) -> Iterator[hub_database.Database]:
    with closing(hub_database.open_database(backstory_home(os.environ), url and url.strip())) as database:
        yield database


@click.group(epilog="Example: backstory hub serve")
def hub() -> None:
    """Share one memory between your devices, through a hub of your own."""


@hub.command(epilog="Example: backstory hub serve --host 0.0.0.0 --tls-cert cert.pem --tls-key key.pem")
@click.option("--host", default="127.0.0.1", metavar="ADDRESS", help="Listen here, not only on this machine.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=_PORT,
    metavar="N",
    help=f"Default {_PORT}; 0 is any free port.",
)
@_database
@click.option("--tls-cert", type=_FILE, help="Serve HTTPS with this PEM certificate chain.")
@click.option("--tls-key", type=_FILE, help="Its private key, if that is in another file.")
def serve(host: str, port: int, url: str | None, tls_cert: str | None, tls_key: str | None) -> None:
    """Run the hub: the sync API, MCP at /mcp, and the admin UI."""
    from backstory.app.hub_host import Hub
    from backstory.hub.client import is_loopback
    from backstory.web.hub import admin, server

    if tls_key and not tls_cert:
        raise InvalidInputError("--tls-key needs --tls-cert.")

    def announce(address: str) -> None:
        say(address)
        # A service's output is kept in a journal, which is no place for a link that signs in.
        link = admin.new_link(database, address) if sys.stderr.isatty() else "`backstory hub link`"
        note(f"The hub is running. Add a device with `backstory hub token NAME`. Sign in with {link}")
        if not tls_cert and not is_loopback(host):
            note("This is plain HTTP. Put a TLS proxy in front of it, or keep it to a private network.")

    with (
        _opened(url) as database,
        suppress(KeyboardInterrupt),
        # Held only to show `hub move` that the SQLite log is in use.
        nullcontext() if url else holding(hub_database.folder(backstory_home(os.environ)), "serving", wait=0),
    ):
        running = Hub(database, os.environ)
        app = server.create_app(running, _mcp(running))
        server.serve(app, host, port, (tls_cert, tls_key) if tls_cert else None, announce)


def _mcp(running: "Hub") -> "Starlette":
    from mcp.server.transport_security import TransportSecuritySettings

    from backstory.app.tools import Caller
    from backstory.mcp.server import build
    from backstory.web.hub.api import bearer

    def call(name: str, arguments: Mapping[str, Any], caller: Caller) -> str:
        return running.call(*bearer.get(), name, arguments, caller)

    # Stateless, so any hub process can answer. A page that rebinds a name has no token, so any Host will do.
    anywhere = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    return build(call).streamable_http_app(
        stateless_http=True, json_response=True, transport_security=anywhere
    )


@hub.command(epilog="Example: backstory hub token laptop")
@click.argument("name", metavar="DEVICE")
@click.option("--read-only", is_flag=True, help="The device gets everything, and changes nothing.")
@_database
def token(name: str, read_only: bool, url: str | None) -> None:
    """On the hub: print a new token for a device. Any earlier one of that device stops working."""
    with _opened(url) as database:
        say(hub_tokens.issue(database, name, read_only=read_only))
    note("It is shown only this once. On the device, give it to `backstory hub join URL`.")


@hub.command(epilog="Example: backstory hub revoke laptop")
@click.argument("name", metavar="DEVICE")
@_database
def revoke(name: str, url: str | None) -> None:
    """On the hub: make a device's token stop working."""
    with _opened(url) as database:
        hub_tokens.revoke(database, name)
    note(f"Revoked the token of {name}. The device keeps what it has.")


@hub.command(epilog="Example: backstory hub devices")
@_database
@options.as_json
def devices(url: str | None, as_json: bool) -> None:
    """On the hub: list the devices that have a token."""
    with _opened(url) as database:
        tokens = hub_tokens.listed(database)
    if as_json:
        listed = [
            {
                "name": each.name,
                "id": each.device,
                "read_only": each.read_only,
                "revoked": bool(each.revoked_at),
            }
            | {"created_at": times.iso(each.made_at), "last_seen": each.seen_at and times.iso(each.seen_at)}
            for each in tokens
        ]
        print_json({"devices": listed, "more": False})
    elif tokens:
        rows = [
            [
                each.name,
                "revoked" if each.revoked_at else "read-only" if each.read_only else "read-write",
                times.minute(each.seen_at) if each.seen_at else "never",
            ]
            for each in tokens
        ]
        table(rows, ["device", "token", "last seen"])
    else:
        note("No devices yet. Add one with `backstory hub token NAME`.")


@hub.command(epilog="Example: backstory hub link https://hub.example.com")
@click.argument("address", metavar="[URL]", default=f"http://127.0.0.1:{_PORT}")
@_database
def link(address: str, url: str | None) -> None:
    """On the hub: print a link that signs one browser in to the admin UI, within 15 minutes."""
    from backstory.web.hub.admin import new_link

    with _opened(url) as database:
        say(new_link(database, address))


def _sqlite_home() -> str:
    if not hub_database.exists_in(home := backstory_home(os.environ)):
        raise InvalidInputError(f"There is no SQLite hub in {home}.")
    return home


@hub.command(epilog="Example: backstory hub backup /backups/hub.db")
@click.argument("path", metavar="FILE", type=click.Path(dir_okay=False))
def backup(path: str) -> None:
    """On the hub: copy its SQLite log and tokens to a new file, also while it runs."""
    if os.environ.get("BACKSTORY_DATABASE_URL"):
        raise InvalidInputError("This hub is in PostgreSQL. Back it up with pg_dump.")
    hub_database.back_up(home := _sqlite_home(), os.path.abspath(path))
    note(
        f"To restore it, stop the hub and make {path} the only file in {hub_database.folder(home)}, as log.db."
    )


@hub.command(epilog="Example: backstory hub move --database postgresql://backstory@db/backstory")
@_database
def move(url: str | None) -> None:
    """On the hub: copy its SQLite log and tokens into an empty PostgreSQL database. Devices need not join again."""
    home = _sqlite_home()
    if not url:
        raise InvalidInputError("Give the PostgreSQL database to move to, with --database.")
    if is_held(hub_database.folder(home), "serving"):
        raise InvalidInputError("Stop the hub first, so that nothing arrives after the copy.")
    with _opened(None) as source, _opened(url) as target:
        count = hub_database.copy(source, target)
    note(f"Copied {counted(count, 'change')}. Serve with this --database from now on.")
    note(f"Then delete {os.path.join(hub_database.folder(home), 'log.db')}*, which purges no longer reach.")


@hub.command(epilog="Example: backstory hub join https://hub.example.com < token.txt")
@click.argument("address", metavar="URL")
@click.option("--relay", is_flag=True, help="Keep nothing here: send sessions up, and let the hub answer.")
@click.option("--tls-ca", type=_FILE, help="Trust this PEM certificate, such as the hub's self-signed one.")
@click.option("--insecure", is_flag=True, help="Allow plain HTTP to another machine.")
def join(address: str, relay: bool, tls_ca: str | None, insecure: bool) -> None:
    """Join a hub. The device's token is read from stdin."""
    secret = (
        click.prompt("Token", hide_input=True, err=True) if sys.stdin.isatty() else options.text_or_stdin("-")
    )
    certificate = None
    if tls_ca:
        with open(tls_ca, encoding="utf-8-sig", errors="replace") as file:
            certificate = file.read()
    with places.writing() as store:
        state = device.join(store, Membership(address, secret.strip(), relay, certificate), insecure=insecure)
    note(f"Joined {state.url} as {'the relay ' * relay}{state.name}{', read-only' * state.read_only}.")
    note(
        "Run `backstory sync` to exchange now. To keep a project off the hub, first run `backstory hub exclude` in it."
    )


@hub.command(epilog="Example: backstory hub leave")
def leave() -> None:
    """Stop exchanging with the hub. All that is on this device stays."""
    with places.writing() as store:
        device.leave(store)
    note("Left the hub. Its token works until you run `backstory hub revoke` there.")


@hub.command(epilog="Example: backstory hub exclude ~/code/client-work")
@click.argument("folder", metavar="[DIR]", type=click.Path(exists=True, file_okay=False), default=".")
def exclude(folder: str) -> None:
    """Keep a project off the hub: this device sends nothing more of it."""
    with places.writing() as store:
        project = projects.of_directory(store, os.path.abspath(folder))
        kept_off.add(store, project.id)
    note(
        f"{project.name} ({project.path}) is kept off the hub. What was sent before stays there unless you purge it."
    )


@hub.command(epilog="Example: backstory hub include ~/code/client-work")
@click.argument("name", metavar="[DIR]", default=".")
def include(name: str) -> None:
    """Send a project that was kept off the hub, from the next sync on."""
    with places.writing() as store:
        project = projects.named(store, name)
        device.include(store, project.id)
    note(f"{project.name} ({project.path}) goes to the hub with the next sync.")
