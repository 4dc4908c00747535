"""`backstory doctor`."""

import os
import sys

import click

from backstory.app.doctor import examine
from backstory.cli import options
from backstory.cli.output import note, print_json, say
from backstory.text.clean import counted


@click.command(epilog="Example: backstory doctor")
@options.as_json
def doctor(as_json: bool) -> None:
    """Find faults and say how to fix them. The exit status is 1 if there is one.

    It runs each installed hook command for real, without touching the ledger.
    """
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
