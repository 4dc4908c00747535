"""`backstory backup`."""

import os

import click

from backstory.app import backup as backups
from backstory.cli import options
from backstory.cli.output import note, print_json
from backstory.settings import backstory_home
from backstory.text.clean import counted


@click.command(epilog="Example: backstory backup ~/backups/backstory")
@click.argument("folder", metavar="DIR", type=options.DIRECTORY)
@click.option("--restore", is_flag=True, help="Put the backup in DIR in the store's place. Needs --yes.")
@options.yes
@options.as_json
def backup(folder: str, restore: bool, yes: bool, as_json: bool) -> None:
    """Copy the store and config.toml to DIR, as they are at one moment. Agents can go on working.

    An earlier backup in DIR is replaced. Restoring keeps the store that it replaces, and what was
    purged since the backup stays purged.
    """
    home, folder = backstory_home(os.environ), os.path.abspath(folder)
    contents = backups.contents(folder) if restore else backups.take(home, folder)
    kept = backups.restore(home, folder) if restore and yes else None
    amount = f"{counted(contents.entries, 'entry', 'entries')} and {counted(contents.sessions, 'session')}"
    if as_json:
        print_json({"path": folder, **contents._asdict(), "restored": restore and yes, "replaced": kept})
    elif not restore:
        note(f"Backed up {amount} to {folder}.")
    elif not yes:
        note(f"Would replace the store in {home} with this backup of {amount}. Add --yes to go ahead.")
    else:
        note(f"Restored the backup of {amount}. Run `backstory sync` to catch up.")
        if kept:
            note(f"The store that it replaced is in {kept}.")
