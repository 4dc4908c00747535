"""`backstory preamble`, `pause` and `resume`."""

import os

import click

from backstory.cli import options, places
from backstory.cli.output import note, print_json, say
from backstory.memory import switches
from backstory.store import projects

_cwd = click.option(
    "--cwd",
    type=click.Path(exists=True, file_okay=False),
    default=os.getcwd,
    metavar="DIR",
    help="Use the project of this directory.",
)


@click.command(
    epilog='Example: backstory preamble --set "I am new to Rust: explain lifetimes when they matter."'
)
@click.option(
    "--set",
    "text",
    is_flag=False,
    flag_value="-",
    metavar="TEXT",
    help="Replace it. Without TEXT, read stdin.",
)
@click.option("--clear", is_flag=True, help="Remove it.")
@options.as_json
def preamble(text: str | None, clear: bool, as_json: bool) -> None:
    """Show or set your own words for the top of every brief, and for sub-agents."""
    if clear and text is not None:
        raise click.UsageError("Choose one of --set and --clear.")
    if changes := clear or text is not None:
        text = options.text_or_stdin(text or "")
        if not clear and not text.strip():
            raise click.UsageError("The new preamble is empty. To remove the preamble, use --clear.")
    with places.writing() if changes else places.reading() as store:
        text = switches.preamble(store) if text is None else switches.set_preamble(store, text)
    if as_json:
        print_json({"preamble": text or None})
    elif not text:
        note("There is no preamble. Write one with --set.")
    elif changes:
        note("Every brief now begins with this preamble.")
    else:
        say(text)


@click.command(epilog="Example: backstory pause")
@_cwd
@options.as_json
def pause(cwd: str, as_json: bool) -> None:
    """Stop recall in this project. Logs are still read, and search still works."""
    _switch(cwd, as_json, paused=True)


@click.command(epilog="Example: backstory resume")
@_cwd
@options.as_json
def resume(cwd: str, as_json: bool) -> None:
    """Start recall again in this project."""
    _switch(cwd, as_json, paused=False)


def _switch(cwd: str, as_json: bool, *, paused: bool) -> None:
    with places.writing() as store:
        project = projects.of_directory(store, os.path.abspath(cwd))
        changed = switches.set_paused(store, project.id, paused)
    if as_json:
        print_json({"project": project.id, "paused": paused})
    elif paused:
        note(
            f"Recall is {'now' if changed else 'already'} paused in {project.name}, until `backstory resume`."
        )
    else:
        note(
            f"Recall is on again in {project.name}."
            if changed
            else f"Recall was not paused in {project.name}."
        )
