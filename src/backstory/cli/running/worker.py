"""`backstory worker`."""

import os

import click

from backstory import settings as configuration
from backstory.app.background import worker_control
from backstory.cli import options, places
from backstory.cli.output import note, print_json, progress_bar, say
from backstory.errors import BackstoryError
from backstory.settings import Settings
from backstory.text import embedding


@click.group(epilog="Example: backstory worker start")
def worker() -> None:
    """The resident process that holds the embedding model. Hooks start it, and it exits when idle."""


@worker.command(epilog="Example: backstory worker start")
def start() -> None:
    """Fetch the model if it is missing, start the worker, and wait until entries are embedded."""
    settings = configuration.load(os.environ)
    if not settings.worker:
        raise BackstoryError("The worker is off in the settings.")
    places.writing().connection.close()  # a store that cannot be opened is reported here, not in the log
    fetch_model(settings)
    with progress_bar("Embedding entries"):
        state = worker_control.start(settings.home, os.environ)
    if state.error:
        raise BackstoryError(f"The worker runs, on words alone: {state.error}")
    note(
        f"The worker is running (process {state.pid}), on {'words and meaning' if state.model else 'words alone'}."
    )


def fetch_model(settings: Settings) -> None:
    """Downloads the embedding model if it is missing. A failure is only reported, since recall works without it."""
    if not embedding.can_run():
        note(embedding.CANNOT_RUN)
        return
    if not embedding.model_folder(settings) and not settings.model:
        model = embedding.chosen(settings)
        note(f"Fetching {model.repository} ({model.size / 1e6:.0f} MB), once.")
    try:
        with progress_bar("Fetching the model") as advance:
            folder = embedding.fetch(settings, advance)
    except BackstoryError as error:
        note(f"{error} Run `backstory worker start` to try again.")
    else:
        note(f"The model is in {folder}.")


@worker.command(epilog="Example: backstory worker stop")
def stop() -> None:
    """Stop the worker. The next session starts it again, unless the `worker` setting is off."""
    stopped = worker_control.stop(configuration.backstory_home(os.environ))
    note("Stopped the worker." if stopped else "The worker is not running.")


@worker.command(epilog="Example: backstory worker status")
@options.as_json
def status(as_json: bool) -> None:
    """Say whether the worker runs, and with which model."""
    found = worker_control.summary(configuration.load(os.environ))
    if as_json:
        print_json(found._asdict())
    else:
        say(found.sentence)


@worker.command(hidden=True)
def run() -> None:
    from backstory.worker import server

    server.run(configuration.load(os.environ))
