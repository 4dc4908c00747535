"""Choosing the model that reads digests: an agent, a command or a server."""

import os
import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from backstory.agents import named
from backstory.app.learning import programs
from backstory.errors import InvalidInputError
from backstory.model import Env
from backstory.settings import Settings
from backstory.text.command_lines import simple_commands

WAYS = "--with AGENT, --url URL --model M or --command CMD"

_PREPARING = ("cd", "export", "set", "source", ".", "unset")
_SCRIPT = re.compile(r"[\w.-]+\.(?:py|[cm]?[jt]s|sh|rb|pl|ps1)")


class Choice(NamedTuple):
    agent: str | None = None
    command: str | None = None
    url: str | None = None
    model: str | None = None


class Reader(NamedTuple):
    name: str  # who gets the digests, in words for the user
    ask: Callable[[str], str]  # returns the reply to a digest, or raises ModelError
    terms: str = ""  # what the user should know before agreeing


def configured(settings: Settings) -> Choice:
    return Choice(settings.learn_with, settings.learn_command, settings.learn_url, settings.learn_model)


def chosen(choice: Choice, env: Env, timeout: float) -> Reader:
    """`timeout` is in seconds, for each digest."""
    if sum(bool(each) for each in (choice.agent, choice.command, choice.url)) != 1:
        raise InvalidInputError(
            f"Name one model to read the history, with {WAYS}. "
            'Or tell the agent that you are talking to: "learn from my history".'
        )
    if choice.url:
        from backstory.app.learning import server

        if not choice.model:
            raise InvalidInputError("--url needs --model, the name by which the server knows the model.")
        endpoint = server.endpoint(choice.url, env)
        ask = partial(server.ask, endpoint, choice.model, timeout)
        return Reader(f"{choice.model} at {endpoint.host}", ask, endpoint.warning)
    if choice.command:
        return Reader(
            f"the command {_programs_in(choice.command)}",
            partial(programs.ask_command, choice.command, env, timeout),
            "Where they go from there is up to that command.",
        )
    agent = named(choice.agent or "")
    return Reader(
        agent.title + (f" ({choice.model})" if choice.model else ""),
        partial(programs.ask_agent, agent, programs.installed(agent, env), choice.model, env, timeout),
        f"This uses your own plan or key for {agent.title}, under its vendor's terms.",
    )


def _programs_in(line: str) -> str:
    """A command line's programs and their scripts. Its variables and other arguments may hold a key."""
    names = []
    for command in simple_commands(line):
        program, script, *_ = map(os.path.basename, [*command.bare, "", ""])
        if program and program not in _PREPARING:
            names.append(f"{program} {script}" if _SCRIPT.fullmatch(script) else program)
    return " | ".join(dict.fromkeys(names)) or "that you gave"
