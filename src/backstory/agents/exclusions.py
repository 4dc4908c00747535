"""The agents and directories that the user keeps away from Backstory. Every hook asks, so it is cheap."""

import os

from backstory.agents import named
from backstory.errors import InvalidInputError
from backstory.projects import identity
from backstory.settings import Settings
from backstory.system import PATHS_IGNORE_CASE
from backstory.system.paths import real


def agents(settings: Settings) -> set[str]:
    """A misspelt name is refused, since it would otherwise let that agent's logs be read."""
    try:
        return {named(name).name for name in settings.exclude_agents if name}
    except InvalidInputError as error:
        raise InvalidInputError(f"In the setting exclude_agents: {error}") from None


def rule_for(settings: Settings, directory: str | None) -> str | None:
    """The excluded directory that holds this one, or the repository of which it is a worktree."""
    if not (settings.exclude_directories and directory and os.path.isabs(directory)) or "\0" in directory:
        return None
    places = tuple({*_spellings(directory), *_spellings(identity.locate(directory).path)})
    for rule in settings.exclude_directories:
        if any(place.startswith(_spellings(rule)) for place in places):
            return rule
    return None


def _spellings(path: str) -> tuple[str, ...]:
    """As given and with its links followed, each with a closing separator."""
    found = [os.path.join(each, "") for each in (os.path.normpath(path), real(path))]
    if not all(map(str.isascii, found)):
        from unicodedata import normalize

        found = [normalize("NFC", each) for each in found]
    return tuple(map(str.casefold, found) if PATHS_IGNORE_CASE else found)


def reason(settings: Settings, agent: str | None, directory: str | None) -> str | None:
    """Why Backstory keeps out of this agent's work in this directory, if it does."""
    if agent in agents(settings):
        return f"The setting exclude_agents keeps Backstory away from {agent}."
    if rule := rule_for(settings, directory):
        return f"The setting exclude_directories keeps Backstory out of {rule}."
    return None


def refuse(settings: Settings, agent: str | None, directory: str | None) -> None:
    if why := reason(settings, agent, directory):
        raise InvalidInputError(why)
