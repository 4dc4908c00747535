"""Telling people who connected an agent before it had tool hooks, once, to connect it again."""

import os
from contextlib import suppress

from backstory.agents.kit.dialect import Dialect, HookEvent
from backstory.memory import switches
from backstory.recall.ask import Ask


def to_reconnect(ask: Ask, dialect: Dialect, event: HookEvent) -> str:
    """The notice, if it is due and a person is there to be told; after that it no longer is."""
    home, agent = ask.settings.home, ask.agent or ""
    takes_tool_hooks = ask.settings.tool_hooks and (dialect.refuse or not dialect.text_before_tool)
    if not takes_tool_hooks or event.headless or event.session == "probe":  # that is `doctor`
        return ""
    with suppress(OSError):
        if os.path.exists(_mark(home, agent)) or switches.is_paused(ask.store, ask.here.project):
            return ""
        with open(os.path.join(home, "connections.json"), "rb") as receipts:
            if f'"agent": "{agent}"'.encode() not in receipts.read():
                return ""
        settle(home, agent)
        return (
            "Tell the user once: Backstory can now also recall at tool calls. "
            f"To get that, they run `backstory agents connect {agent}` again."
        )
    return ""


def settle(home: str, agent: str) -> None:
    """Notes that the agent needs no notice."""
    os.close(os.open(_mark(home, agent), os.O_CREAT | os.O_WRONLY, 0o600))


def _mark(home: str, agent: str) -> str:
    return os.path.join(home, f"{agent}.told")
