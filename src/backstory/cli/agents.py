"""`backstory agents`."""

import os
import sys
from collections.abc import Sequence

import click

from backstory.agents import AGENTS
from backstory.app import connect, launcher
from backstory.cli import options
from backstory.cli.output import note, print_json, say, table

_names = click.argument("names", nargs=-1, metavar="[AGENT]...")


@click.group(invoke_without_command=True)
@options.as_json
@click.pass_context
def agents(context: click.Context, as_json: bool) -> None:
    """List, connect and disconnect agents."""
    if context.invoked_subcommand:
        return
    found = [connect.connection(agent, os.environ) for agent in AGENTS]
    states = [
        {"installed": each.installed, "hooks": each.features.get("hooks"), "mcp": each.features.get("mcp")}
        for each in found
    ]
    pairs = list(zip(found, states, strict=True))
    if as_json:
        listed = [
            {"id": each.agent.name, "title": each.agent.title, **state, "problems": each.problems}
            for each, state in pairs
        ]
        print_json({"agents": listed, "more": False})
        return
    words = {True: "yes", False: "no", None: "-"}
    rows = [[each.agent.name, *(words[value] for value in state.values())] for each, state in pairs]
    table(rows, ["agent", "installed", "hooks", "MCP"])
    for each in found:
        for problem in each.problems:
            note(problem)


@agents.command("connect")
@_names
@options.yes
def connect_command(names: Sequence[str], yes: bool) -> None:
    """Add Backstory's hooks and MCP server to the agents named, or to all that are installed."""
    if not connect_agents(names, yes):
        sys.exit(1)


@agents.command("disconnect")
@_names
@options.yes
def disconnect_command(names: Sequence[str], yes: bool) -> None:
    """Take Backstory out of the agents' configuration. Your memory stays."""
    if not _change(names, yes, ask=False, connects=False):
        sys.exit(1)


def connect_agents(names: Sequence[str], yes: bool, ask: bool = False) -> bool:
    """Shows the changes, and makes them on `yes` or once confirmed. Returns whether all went well."""
    return _change(names, yes, ask, connects=True)


def _change(names: Sequence[str], yes: bool, ask: bool, connects: bool) -> bool:
    verb = "connect" if connects else "disconnect"
    plans = connect.plan(names, os.environ, connects=connects)
    if not plans:
        note(f"No agent is installed. The agents are: {', '.join(agent.name for agent in AGENTS)}.")
    for plan in plans:
        _preview(plan, verb)
    sound = [plan for plan in plans if not plan.problems]
    stale = connects and bool(sound) and not launcher.is_current(os.environ)
    if stale:
        note(f"Agents run Backstory through {launcher.launcher(os.environ).path}, which is written too.")
    if not yes and (stale or any(plan.pending for plan in plans)):
        yes = ask and sys.stdin.isatty() and click.confirm("Make these changes?", default=True, err=True)
        if not yes:
            again = " ".join(
                ["backstory agents", verb, *(plan.agent.name for plan in plans if names), "--yes"]
            )
            note(f"Nothing was changed. To make these changes, run: {again}")
    done = [_carry_out(plan, connects) for plan in sound] if yes else []
    return len(sound) == len(plans) and all(done)


def _preview(plan: connect.Plan, verb: str) -> None:
    for problem in plan.problems:
        note(f"Cannot {verb} {plan.agent.title}. {problem}")
    if plan.pending:
        say(plan.agent.title, bold=True)
    elif not plan.problems:
        note(f"{plan.agent.title} is already {verb}ed.")
    for change in plan.pending:
        for line in change.diff:
            say(line, fg={"+": "green", "-": "red", "@": "cyan"}.get(line[:1]))
        if change.commands:
            say(f"{plan.agent.title}'s own program makes this change.", dim=True)
        say()


def _carry_out(plan: connect.Plan, connects: bool) -> bool:
    problems = connect.carry_out(plan, os.environ)
    for problem in problems:
        note(f"{plan.agent.title}: {problem}")
    if plan.pending and not problems:
        advice = connect.wiring(plan.agent).advice
        note(
            f"Connected {plan.agent.title}. {advice}".strip()
            if connects
            else f"Disconnected {plan.agent.title}."
        )
    return not problems
