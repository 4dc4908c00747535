"""Preparing to start another agent on a session's work."""

import os
from typing import NamedTuple

from backstory.agents import AGENTS, Agent, exclusions
from backstory.app.connect import connecting
from backstory.errors import InvalidInputError
from backstory.model import Env, Session
from backstory.settings import Settings
from backstory.store import projects
from backstory.store.database import Store
from backstory.system import programs
from backstory.text.phrasing import handoff_prompt


class Start(NamedTuple):
    command: list[str]
    folder: str


def prepare(store: Store, settings: Settings, env: Env, session: Session, agent: Agent, here: str) -> Start:
    """How to start `agent` so that it gets the session's handoff. Raises, with the cause, if it would not."""
    paste = f"Paste the output of `backstory handoff {session.id}` into it instead."
    if not agent.layout.start:
        able = ", ".join(each.name for each in AGENTS if each.layout.start)
        raise InvalidInputError(
            f"{agent.title} cannot be started with a first prompt, as {able} can. {paste}"
        )
    if not (prompt := handoff_prompt.write(session.id)):
        raise InvalidInputError("This session's id has characters that are not safe to pass to a program.")
    folder = _folder(store, session, here)
    exclusions.refuse(settings, agent.name, folder)
    name, *arguments = agent.layout.start(prompt)
    if not (program := programs.find(name, env)):
        raise InvalidInputError(f"{agent.title}'s program, `{name}`, is not on the PATH.")
    features = connecting.connection(agent, env).features
    if not (features.get("hooks") or features.get("mcp")):
        raise InvalidInputError(
            f"{agent.title} is not connected, so it would not get the handoff. "
            f"Run `backstory agents connect {agent.name}` first."
        )
    return Start([program, *arguments], folder)


def _folder(store: Store, session: Session, here: str) -> str:
    """The session's folder or, where this device lacks it, `here`, if that is of the same project."""
    for folder in (session.cwd, here):
        is_there = folder and os.path.isdir(folder) and os.path.isabs(folder)
        if folder and is_there and session.project in (None, projects.of_directory(store, folder).id):
            return folder
    where = "this device" if session.device == store.device else f"another device ({session.device})"
    raise InvalidInputError(
        f"The session ran on {where} in {session.cwd or 'an unknown folder'}, and its project is not there now. "
        "Run this in a checkout of that project, or name one with --cwd."
    )
