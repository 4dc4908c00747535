"""`backstory hub`, and its commands for a device."""

import os
import sys

import click

from backstory.app.sync import hub as device
from backstory.cli import options, places
from backstory.cli.data.hub.host import COMMANDS, PEM_FILE
from backstory.cli.output import note
from backstory.errors import BackstoryError
from backstory.replication.membership import Membership
from backstory.store import projects
from backstory.store.sync import kept_off


@click.group(commands=COMMANDS, epilog="Example: backstory hub serve")
def hub() -> None:
    """Share one memory between your devices, through a hub of your own."""


@hub.command(epilog="Example: backstory hub join https://hub.example.com < token.txt")
@click.argument("address", metavar="URL")
@click.option("--relay", is_flag=True, help="Keep nothing here: send sessions up, and let the hub answer.")
@click.option(
    "--tls-ca", type=PEM_FILE, help="Trust this PEM certificate, such as the hub's self-signed one."
)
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
        before = store.device
        state = device.join(store, Membership(address, secret.strip(), relay, certificate), insecure=insecure)
        if store.device != before:
            note(
                "The hub knows this store under another name, so it is taken for a copy and joins as a new device."
            )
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


@hub.command(epilog="Example: backstory hub retry")
def retry() -> None:
    """Try again the changes that a sync has set aside."""
    with places.writing() as store:
        report, state = device.retry(store), device.state(store)
    if report.error:
        raise BackstoryError(report.error)
    note(f"{device.describe_set_aside(state)}." if state and state.set_aside else "Nothing is set aside now.")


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
