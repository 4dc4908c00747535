"""The checks behind `doctor`. Every finding comes with its fix, and nothing is changed."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from backstory import log
from backstory import settings as configuration
from backstory.agents import AGENTS, exclusions
from backstory.app.background import worker_control
from backstory.app.connect import launcher
from backstory.app.health import agent_checks
from backstory.app.sync import hub
from backstory.errors import BackstoryError, StoreError
from backstory.model import Env, Project
from backstory.settings import Settings
from backstory.store import database, projects
from backstory.store.projects import known
from backstory.store.upkeep import integrity
from backstory.system.locks import is_held
from backstory.text.embedding import can_run, model_folder
from backstory.text.secrets import custom_patterns

Fault = tuple[str, str]  # a problem and its fix


class Finding(NamedTuple):
    subject: str
    problem: str
    fix: str


def examine(env: Env) -> dict[str, list[Finding]]:
    """Runs every check, and returns the findings by subject."""
    home = configuration.backstory_home(env)
    faults: dict[str, list[Fault]] = {"settings": [], "store": list(_store(home))}
    excluded: set[str] = set()
    try:
        settings = configuration.load(env)
        excluded = exclusions.agents(settings)
        custom_patterns.compiled(settings.redact_patterns)
    except BackstoryError as error:
        faults["settings"].append((f"{error} No log is read meanwhile.", "Correct or remove it."))
    else:
        faults |= {"model": list(_model(settings)), "worker": list(_worker(settings))}
    if os.path.lexists(launcher.launcher(env).path):
        faults["launcher"] = [] if launcher.is_current(env) else [_STALE_LAUNCHER]
    # A hook fails for any of these causes too, and need not say so again for each agent.
    can_probe = not (faults["settings"] or faults["store"])
    for agent in AGENTS:
        if agent.is_installed(env) and agent.name not in excluded:
            faults[agent.name] = list(agent_checks.faults(agent, env, can_probe=can_probe))
    if not faults["store"]:
        with database.open_for_reading(home) as store:
            if mixed := known.mixed(store):
                faults["projects"] = [_mixed(projects.get(store, each)) for each in mixed]
            if state := hub.state(store):
                fix = f"Check that {state.url} is up, then run `backstory sync`."
                faults["hub"] = [(f"The last exchange failed: {state.error}", fix)] if state.error else []
    return {subject: [Finding(subject, *each) for each in found] for subject, found in faults.items()}


_STALE_LAUNCHER = (
    "The launcher that agents run is not this installation's, as happens after an upgrade or a move.",
    "Run `backstory agents connect --yes`. The hooks, and the trust you gave them, stay as they are.",
)


def _mixed(project: Project) -> Fault:
    return (
        f"The project {project.name} holds repositories whose remotes have parted, so each sees the others' work.",
        f"Run `backstory projects split {project.id}`, or `backstory projects merge {project.id} {project.id}` "
        "to keep them together.",
    )


def _store(home: str) -> Iterator[Fault]:
    try:
        with database.open_for_reading(home) as store:
            if os.path.exists(database.path(home)) and not store.writable:
                yield f"The store in {home} cannot be written.", "Give your user write access to that folder."
            yield from integrity.faults(store)
    except StoreError as error:
        yield integrity.explanation(error)


def _model(settings: Settings) -> Iterator[Fault]:
    if not settings.wants_worker or not can_run():
        return
    if not model_folder(settings):
        yield (
            "The embedding model is missing, so prompts are matched on words alone.",
            "Run `backstory worker start`.",
        )
        return
    from backstory.recall.match.meaning import Meaning

    try:
        Meaning.load(settings)
    except BackstoryError as error:
        yield str(error), "Then run `backstory worker start`."


def _worker(settings: Settings) -> Iterator[Fault]:
    restart = "Run `backstory worker stop`, then `backstory worker start`."
    state = worker_control.settled_state(settings.home)
    if state and state.error:
        yield f"The worker cannot embed entries: {state.error}", restart
    elif not state and is_held(settings.home, "worker"):
        yield "The worker is there but does not answer, so every prompt waits for it a moment.", restart
    elif not state and worker_control.failed_to_start(settings.home):
        _, cause = log.last_errors(settings.home).get("worker", ("", "It left no cause in the log."))
        yield (
            f"The worker does not start. {cause}",
            "Run `backstory worker start` to see whether it still fails.",
        )
