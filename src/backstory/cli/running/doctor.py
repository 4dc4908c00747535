"""`backstory doctor`."""

import os
import sys

import click

from backstory.app import backup
from backstory.app.health.doctor import examine
from backstory.cli import options
from backstory.cli.output import note, print_json, say
from backstory.settings import backstory_home
from backstory.text.clean import counted


@click.command(epilog="Example: backstory doctor")
@click.option(
    "--rebuild", is_flag=True, help="First make the indexes anew, and save what a corrupt store still holds."
)
@options.as_json
def doctor(rebuild: bool, as_json: bool) -> None:
    """Find faults and say how to fix them. The exit status is 1 if there is one.

    It runs each installed hook command for real, without touching the ledger.
    """
    if rebuild:
        _rebuild()
    checked = examine(os.environ)
    findings = [each for found in checked.values() for each in found]
    if as_json:
        print_json(
            {"checked": list(checked), "findings": [each._asdict() for each in findings], "more": False}
        )
    else:
        for subject, found in checked.items():
            say(f"{'FAULT' if found else 'ok':6}{subject}", fg="red" if found else None)
            for each in found:
                say(f"      {each.problem}\n      Fix: {each.fix}")
        note(f"\n{counted(len(findings), 'fault')} found." if findings else "\nAll is well.")
    sys.exit(1 if findings else 0)


def _rebuild() -> None:
    damaged, kept = backup.rebuild(backstory_home(os.environ))
    note("Rebuilt the store." if damaged else "Rebuilt the store, with all its entries and sessions.")
    if damaged:
        note(
            f"Some rows were lost, of: {', '.join(damaged)}. "
            "`backstory sync` reads again what the agents' logs and your hub still have."
        )
    if kept:
        note(f"The damaged file is kept in {kept}.")
