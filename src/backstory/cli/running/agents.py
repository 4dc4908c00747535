"""`backstory agents`."""

import os
import sys
from collections.abc import Sequence

import click

from backstory.agents import AGENTS
from backstory.agents.kit.config import Feature
from backstory.app.connect import connecting, launcher, plugins
from backstory.app.health import status
from backstory.cli import options, places
from backstory.cli.output import note, print_json, say, table
from backstory.text import times

_FEATURES: tuple[Feature, ...] = ("hooks", "tool_hooks", "mcp", "skill")
_names = click.argument("names", nargs=-1, metavar="[AGENT]...")


@click.group(invoke_without_command=True, epilog="Example: backstory agents")
@options.as_json
@click.pass_context
def agents(context: click.Context, as_json: bool) -> None:
    """List, connect and disconnect agents."""
    if context.invoked_subcommand:
        return
    with places.reading() as store:
        pairs = [
            (each, connecting.connection(each.agent, os.environ)) for each in status.health(store, os.environ)
        ]
    if as_json:
        print_json({"agents": [_json(*pair) for pair in pairs], "more": False})
        return
    table(
        [_row(*pair) for pair in pairs],
        ["agent", "installed", "sessions", "hooks", "tool hooks", "MCP", "skill", "last recall"],
    )
    for _, connection in pairs:
        for problem in connection.problems:
            note(problem)


def _json(health: status.Health, connection: connecting.AgentConnection) -> dict[str, object]:
    return {
        "id": health.agent.name,
        "title": health.agent.title,
        "installed": health.installed,
        "sessions": health.sessions,
        **{feature: connection.features.get(feature) for feature in _FEATURES},
        "plugin": connection.has_plugin,
        "last_recall": health.last_recall and times.iso(health.last_recall),
        "problems": connection.problems,
    }


def _row(health: status.Health, connection: connecting.AgentConnection) -> list[str]:
    words = {True: "yes", False: "no" if health.installed else "-", None: "n/a" if health.installed else "-"}
    if connection.is_by_plugin:
        words[False] = "plugin"
    return [
        health.agent.name,
        "yes" if health.installed else "no",
        f"{health.sessions:,}",
        *(words[connection.features.get(feature)] for feature in _FEATURES),
        times.ago(health.last_recall) if health.last_recall else "-",
    ]


@agents.command("connect", epilog="Example: backstory agents connect codex --yes")
@_names
@click.option("--provider", is_flag=True, help="Connect Hermes as its memory provider, in place of hooks.")
@options.yes
def connect_command(names: Sequence[str], provider: bool, yes: bool) -> None:
    """Add Backstory's hooks, MCP server and skill to the agents named, or to all that are installed."""
    if not _change(names, yes, ask=False, connects=True, provider=provider):
        sys.exit(1)


@agents.command("disconnect", epilog="Example: backstory agents disconnect --yes")
@_names
@options.yes
def disconnect_command(names: Sequence[str], yes: bool) -> None:
    """Take Backstory out of the agents' configuration. Your memory stays."""
    if not _change(names, yes, ask=False, connects=False):
        sys.exit(1)


def connect_agents(yes: bool, diff: bool) -> bool:
    """Lists the changes, and makes them on `yes` or once confirmed. Returns whether all went well."""
    return _change((), yes, ask=True, connects=True, diff=diff)


def _change(
    names: Sequence[str], yes: bool, *, ask: bool, connects: bool, provider: bool = False, diff: bool = True
) -> bool:
    verb = "connect" if connects else "disconnect"
    plans = connecting.plan(names, os.environ, connects=connects, provider=provider)
    if not plans:
        note(f"No agent is installed. The agents are: {', '.join(agent.name for agent in AGENTS)}.")
    for plan in plans:
        _preview(plan, verb, diff)
    if not (diff or yes) and any(plan.pending for plan in plans):
        note("`backstory setup --diff` shows these changes line by line.")
    sound = [plan for plan in plans if not plan.problems]
    stale = connects and bool(sound) and not launcher.is_current(os.environ)
    if stale:
        note(f"Agents run Backstory through {launcher.launcher(os.environ).path}, which is written too.")
    if not yes and (stale or any(plan.pending for plan in plans)):
        yes = ask and sys.stdin.isatty() and click.confirm("Make these changes?", default=True, err=True)
        if not yes:
            again = " ".join(
                [
                    "backstory agents",
                    verb,
                    *(plan.agent.name for plan in plans if names),
                    *["--provider"] * provider,
                    "--yes",
                ]
            )
            note(f"Nothing was changed. To make these changes, run: {again}")
    done = [_carry_out(plan, connects) for plan in sound] if yes else []
    return len(sound) == len(plans) and all(done)


def _preview(plan: connecting.ConnectPlan, verb: str, diff: bool) -> None:
    for problem in plan.problems:
        note(f"Cannot {verb} {plan.agent.title}. {problem}")
    if plan.pending:
        say(plan.agent.title, bold=True)
    elif not plan.problems:
        note(f"{plan.agent.title} is already {verb}ed.")
    for change in plan.pending:
        if change.is_whole_file_of_ours:
            sign, fg, verb = ("+", "green", "writes") if change.connects else ("-", "red", "removes")
            say(f"{sign * 3} {change.file.path} ({verb} Backstory's own file)", fg=fg)
            continue
        if not diff:
            say(f"{'+++' if change.before is None else '~~~'} {change.file.path} (adds Backstory's settings)")
            continue
        for line in change.diff:
            say(line, fg={"+": "green", "-": "red", "@": "cyan"}.get(line[:1]))
        if change.commands:
            say(f"{plan.agent.title}'s own program makes this change.", dim=True)
        say()


def _carry_out(plan: connecting.ConnectPlan, connects: bool) -> bool:
    problems = connecting.carry_out(plan, os.environ)
    for problem in problems:
        note(f"{plan.agent.title}: {problem}")
    if plan.pending and not problems:
        advice = connecting.wiring(plan.agent, os.environ).advice
        note(
            f"Connected {plan.agent.title}. {advice}".strip()
            if connects
            else f"Disconnected {plan.agent.title}."
        )
    for name in plugins.installed(plan.agent, os.environ):
        state = "gives way to this connection" if connects else "still runs Backstory"
        note(
            f"{plan.agent.title}'s plugin {state}. To remove it: {' '.join(plugins.removal(plan.agent, name)[0])}"
        )
    return not problems
