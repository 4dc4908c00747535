"""What an agent's `wiring` module declares: `WIRING`, the edits that connect the agent to Backstory."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from backstory.model import Env
from backstory.system import shells

Keys = tuple[str | int, ...]
Format = Literal["json", "jsonc", "toml", "yaml"]
Feature = Literal["hooks", "tool_hooks", "mcp", "skill"]

SERVER = "backstory"
READ_ONLY_TOOLS = ("brief", "search", "get", "timeline")
HOOK_SECONDS = 12  # above the deepest recall's deadline, so that the hook ends itself


class Put(NamedTuple):
    """Sets a key. A table is merged into the one that is there, so that keys the user added stay.

    A `shared` key is the agent's own, such as a switch: it is put back only if it is still as it was set.
    """

    feature: Feature
    keys: Keys
    value: Any
    shared: bool = False
    needed_by: Keys = ()  # it stays for as long as anything is left there


class Add(NamedTuple):
    """Appends to a list. An item whose strings hold `mark` is an earlier form of this one."""

    feature: Feature
    keys: Keys
    value: Any
    mark: str = ""


Edit = Put | Add


class Commands(NamedTuple):
    """The agent's own commands for a file that it rewrites while it runs."""

    add: Sequence[str]
    remove: Sequence[str]


class ConfigFile(NamedTuple):
    path: str
    format: Format
    edits: Sequence[Edit]
    commands: Commands | None = None  # used where their program is on the PATH


class OwnedFile(NamedTuple):
    """A whole file of Backstory's, such as a plugin."""

    path: str
    feature: Feature
    text: str
    also: tuple[Feature, ...] = ()  # the other features that it gives


class Launcher(NamedTuple):
    """The program that agents run."""

    path: str

    def hook(self, agent: str, on_windows: shells.WindowsShell = "any") -> str:
        """The command line of the agent's hook."""
        return shells.command(self.path, hook_mark(agent), on_windows)

    def quiet_hook(self, agent: str, on_windows: shells.WindowsShell = "any") -> str:
        """The same in a form that succeeds even when the launcher is gone."""
        return shells.quiet_command(self.path, hook_mark(agent), on_windows)

    @property
    def server(self) -> dict[str, Any]:
        return {"command": self.path, "args": ["mcp"]}


class Wiring(NamedTuple):
    files: Callable[[Env, Launcher], Sequence[ConfigFile | OwnedFile]]
    advice: str = ""  # what is left for the user to do


def hook_mark(agent: str) -> str:
    return f"recall --hook {agent}"


def skill_file(skills_folder: str) -> OwnedFile:
    """The skill that teaches an agent to search and to remember."""
    with open(os.path.join(os.path.dirname(__file__), "SKILL.md"), encoding="utf-8") as file:
        return OwnedFile(os.path.join(skills_folder, SERVER, "SKILL.md"), "skill", file.read())


def claude_style_hooks(agent: str, command: str, timeouts: Mapping[str, int]) -> list[Edit]:
    """One group per event, in the shape that Claude Code introduced and several agents copy."""
    return [
        Add(
            "hooks",
            ("hooks", event),
            {"hooks": [{"type": "command", "command": command, "timeout": timeout}]},
            hook_mark(agent),
        )
        for event, timeout in timeouts.items()
    ]


def claude_style_tool_hooks(
    agent: str, launcher: Launcher, matchers: Mapping[str, str], **extra: str
) -> list[Edit]:
    """One group per event, for the tools that its matcher names.

    The command cannot fail, since an agent takes some exit statuses for a refusal of the tool call.
    """
    handler = {"type": "command", "command": launcher.quiet_hook(agent), "timeout": HOOK_SECONDS, **extra}
    return [
        Add("tool_hooks", ("hooks", event), {"matcher": matcher, "hooks": [handler]}, hook_mark(agent))
        for event, matcher in matchers.items()
    ]
