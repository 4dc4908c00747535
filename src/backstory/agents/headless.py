"""Starting an agent as a plain model: it answers the prompt on stdin, with no tools, hooks or stored session.

Agents that always store a session are not here, since their logs would then hold a copy of every digest.
"""

import json
import os
import tomllib
from collections.abc import Callable
from typing import NamedTuple

from backstory.agents import codex
from backstory.errors import InvalidInputError
from backstory.model import Env

_ROLE = "Answer the message. You have no tools."
_CODEX_FEATURES = (
    "hooks shell_tool view_image multi_agent plugins apps goals sleep_tool image_generation memories"
)


class Launch(NamedTuple):
    arguments: list[str]
    variables: dict[str, str]


def _claude_code(env: Env, folder: str) -> Launch:
    arguments = ["-p", "--safe-mode", "--tools", "", "--no-session-persistence", "--system-prompt", _ROLE]
    return Launch(arguments, {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"})


def _codex(env: Env, folder: str) -> Launch:
    """The user's configuration is kept, since it names their provider. Its MCP servers are switched off by name."""
    role = os.path.join(folder, "role.md")
    with open(role, "w", encoding="utf-8") as file:
        file.write(_ROLE)
    servers = ",".join(
        f"{json.dumps(name, ensure_ascii=False)}={{enabled=false}}" for name in _codex_servers(env)
    )
    settings = [
        *("agents.enabled=false", 'web_search="disabled"', "project_doc_max_bytes=0", "notify=[]"),
        *(f"features.{name}=false" for name in _CODEX_FEATURES.split()),
        f"mcp_servers={{{servers}}}",
        f"model_instructions_file={json.dumps(role, ensure_ascii=False)}",
    ]
    arguments = ["exec", "--ephemeral", "--skip-git-repo-check", "-s", "read-only"]
    return Launch([*arguments, *(part for each in settings for part in ("-c", each))], {})


def _codex_servers(env: Env) -> list[str]:
    path = os.path.join(codex.root(env), "config.toml")
    try:
        with open(path, encoding="utf-8-sig") as file:
            return list(tomllib.loads(file.read()).get("mcp_servers", ()))
    except FileNotFoundError:
        return []
    except (ValueError, TypeError) as error:
        raise InvalidInputError(f"Cannot read {path}: {error}") from None


def _pi(env: Env, folder: str) -> Launch:
    bare = ["--no-tools", "--no-extensions", "--no-skills", "--no-context-files", "--no-session"]
    return Launch(["-p", *bare, "--system-prompt", _ROLE], {})


# By the agent's name. Each is told the environment, and the empty folder that the agent will run in.
LAUNCHES: dict[str, Callable[[Env, str], Launch]] = {"claude-code": _claude_code, "codex": _codex, "pi": _pi}
