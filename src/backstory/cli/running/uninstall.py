"""`backstory uninstall`."""

import os
import sys

import click

from backstory.app.connect import connecting, uninstalling
from backstory.cli import options
from backstory.cli.output import note, say
from backstory.errors import BackstoryError
from backstory.settings import backstory_home


@click.command(epilog="Example: backstory uninstall")
@click.option("--memory", is_flag=True, help="Delete your memory on this device too. This cannot be undone.")
@options.yes
def uninstall(memory: bool, yes: bool) -> None:
    """Remove Backstory from your agents and from this machine. Your memory stays, unless you say otherwise."""
    plans = connecting.plan((), os.environ, connects=False)
    _refuse([problem for plan in plans for problem in plan.problems])
    steps = uninstalling.steps(os.environ, memory=memory)
    for plan in plans:
        if plan.pending:
            say(f"Disconnect {plan.agent.title}: {', '.join(change.file.path for change in plan.pending)}")
    for step in steps:
        if step.run:
            say(step.text)
    home = backstory_home(os.environ)
    if not memory and os.path.exists(home):
        note(f"Your memory stays in {home}. --memory deletes it too.")
    if not (yes or (sys.stdin.isatty() and click.confirm("Go ahead?", default=False, err=True))):
        note(f"Nothing was changed. To do this, run: backstory uninstall{' --memory' * memory} --yes")
        return
    for plan in plans:
        if plan.changes and (plan.pending or os.path.exists(home)):
            _refuse(connecting.carry_out(plan, os.environ))
    for step in steps:
        if step.run:
            step.run()
    left = [step.text for step in steps if not step.run]
    note("\n  ".join(["Done. This is left for you to do:", *left]) if left else "Backstory is removed.")


def _refuse(problems: list[str]) -> None:
    if problems:
        raise BackstoryError(f"{' '.join(problems)} Mend that, then run `backstory uninstall` again.")
