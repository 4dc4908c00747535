"""The checks that `doctor` makes of one agent: its configuration, a run of its hook commands, and its logs."""

import json
import os
import shlex
import subprocess
from collections.abc import Iterator
from itertools import islice
from typing import Any

from backstory import log
from backstory.agents import Agent
from backstory.agents.kit.config import HOOK_SECONDS, ConfigFile, hook_mark
from backstory.agents.kit.config.document import data_in
from backstory.agents.kit.events import Said, SessionInfo
from backstory.app.connect import connecting, launcher
from backstory.app.hooks import answering
from backstory.errors import BackstoryError
from backstory.model import Env
from backstory.settings import backstory_home, user_home
from backstory.store import database
from backstory.store.archive import sources
from backstory.system import plugin, programs, shells
from backstory.text import times
from backstory.text.clean import counted, one_line

Fault = tuple[str, str]

_UPGRADE = "Upgrade Backstory. If that does not help, report it with the agent's version."
_FEATURES = {"hooks": "hooks", "tool_hooks": "hooks at tool calls", "mcp": "MCP server", "skill": "skill"}
_LOGS_TRIED = 3
_EVENTS_TRIED = 10_000
_SUBSTANTIAL_BYTES = 4096  # a smaller log may be of a session in which nothing was said
_MANY_BAD_RECORDS = 20


def faults(agent: Agent, env: Env, *, can_probe: bool) -> Iterator[Fault]:
    connection = connecting.connection(agent, env)
    again = f"`backstory agents connect {agent.name} --yes`"
    for problem in connection.problems:
        yield problem, f"Mend the file, then run {again}."
    missing = [_FEATURES[feature] for feature, is_there in connection.features.items() if not is_there]
    if connection.is_by_plugin:
        yield from _plugin(agent, env, can_probe=can_probe)
    elif missing and not connection.problems:
        yield (
            f"{agent.title} lacks Backstory's {', '.join(missing)}, or has an outdated form.",
            f"Run {again}.",
        )
    if can_probe:
        for command in _commands(agent, env, is_connected=connection.features.get("hooks", False)):
            if failure := _probe(agent, command, env):
                yield f"The hook `{command}` {failure}", f"Run {again}, then `backstory doctor` again."
        yield from _logs(agent, env)
    if findings := getattr(agent.part("wiring"), "findings", None):
        yield from findings(env)


def _plugin(agent: Agent, env: Env, *, can_probe: bool) -> Iterator[Fault]:
    fix = f"`backstory agents connect {agent.name} --yes`, which takes the plugin's place"
    if not (program := programs.find("backstory", env)):
        yield "The plugin runs `backstory`, which is not on the PATH.", f"Put it there, or run {fix}."
    elif can_probe:
        command = shells.command(program, f"{hook_mark(agent.name)} {plugin.FLAG}")
        if failure := _probe(agent, command, env, is_bare=False):
            yield f"The plugin's hook `{command}` {failure}", f"Run {fix}."


def _commands(agent: Agent, env: Env, *, is_connected: bool) -> list[str]:
    """The hook commands in the agent's files or, for an agent connected by a plugin, the launcher's."""
    found: list[str] = []
    for file in connecting.files_of(agent, env):
        if isinstance(file, ConfigFile) or file.path.endswith(".json"):
            data = data_in(file.path, file.format if isinstance(file, ConfigFile) else "json")
            found += _marked(data, hook_mark(agent.name))
    return list(dict.fromkeys(found or [launcher.launcher(env).hook(agent.name)] * is_connected))


def _marked(value: Any, mark: str) -> Iterator[str]:
    if isinstance(value, dict) and isinstance(value.get("args"), list):
        value = shlex.join(map(str, [value.get("command"), *value["args"]]))
    if isinstance(value, str) and mark in value:
        yield value
    elif isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _marked(child, mark)


def _probe(agent: Agent, command: str, env: Env, *, is_bare: bool = True) -> str | None:
    """Runs a hook command, by default in the bare environment of a desktop app; returns why it failed, or None."""
    home, token, began = backstory_home(env), os.urandom(8).hex(), times.iso(times.now())[:19]
    run = shells.invocation(command)
    try:
        done = subprocess.run(
            run,
            shell=isinstance(run, str),
            input=json.dumps(agent.part("hooks").probe(user_home(env))).encode(),
            env={**(shells.bare_environment(env) if is_bare else env), answering.PROBE: token},
            capture_output=True,
            timeout=HOOK_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return f"did not finish in {HOOK_SECONDS} seconds."
    if done.returncode:
        return f"ended with status {done.returncode}: {one_line(done.stderr.decode(errors='replace'), 200)}"
    if token.encode() in done.stdout:
        return None
    at, cause = log.last_errors(home).get(agent.name, ("", ""))
    return f"hands nothing over: {cause}" if at >= began else "hands nothing over."


def _logs(agent: Agent, env: Env) -> Iterator[Fault]:
    with database.open_for_reading(backstory_home(env)) as store:
        troubled = [
            each for each in sources.troubled(store) if each.agent == agent.name and os.path.exists(each.path)
        ]
    if failed := [each for each in troubled if each.failed and not each.stamp.startswith(sources.UNPLACED)]:
        yield (
            f"{counted(len(failed), 'file')} could not be read, such as {failed[0].path}: {failed[0].problem}",
            "Mend it or its permissions; a file is tried again when it changes. `backstory status --json` lists all.",
        )
    if garbled := [each for each in troubled if each.bad_records >= _MANY_BAD_RECORDS]:
        yield (
            f"{garbled[0].bad_records:,} records of {garbled[0].path} were skipped: {garbled[0].problem}",
            _UPGRADE,
        )
    logs = [each.path for each in agent.layout.logs(env) if each.size >= _SUBSTANTIAL_BYTES]
    latest = sorted(logs, key=os.path.getmtime)[-_LOGS_TRIED:]
    if latest and not failed and not any(_is_understood(agent, path) for path in latest):
        yield f"The latest logs, such as {latest[-1]}, hold no dialogue that Backstory understands.", _UPGRADE


def _is_understood(agent: Agent, path: str) -> bool:
    try:
        events = islice(agent.read_log(path, None), _EVENTS_TRIED)
        return any(
            isinstance(each, Said) or (isinstance(each, SessionInfo) and each.title) for each in events
        )
    except (BackstoryError, OSError, ValueError):
        return False
