"""The table of commands. A command's module is imported when it is run."""

import io
import sys
from importlib import import_module
from typing import Any, cast

import click

from backstory.errors import BackstoryError

# Each group's heading in `--help`, its folder, and its commands. A command is the function of its name, or of
# the name after the colon, in the module given.
_GROUPS = {
    ("Past sessions", "history"): {
        "search": "search",
        "context": "search",
        "why": "why",
        "sessions": "sessions",
        "recap": "recaps",
        "handoff": "recaps",
        "worklog": "worklog",
        "projects": "projects",
        "show": "show",
        "get": "show:show",
    },
    ("Entries and topics", "memory"): {
        "remember": "entries",
        "entries": "entries",
        "amend": "entries",
        "forget": "entries",
        "restore": "entries",
        "suggestions": "suggestions",
        "learn": "learn",
        "topic": "topics",
        "import": "transfer:import_entries",
        "export": "transfer",
    },
    ("What agents are handed", "recall"): {
        "recall": "recalls",
        "recalls": "recalls",
        "feedback": "recalls",
        "preamble": "switches",
        "pause": "switches",
        "resume": "switches",
    },
    ("Setting up and running", "running"): {
        "setup": "setup",
        "sync": "sync",
        "status": "status",
        "doctor": "doctor",
        "agents": "agents",
        "ui": "ui",
        "worker": "worker",
        "mcp": "mcp",
        "completion": "completion",
        "uninstall": "uninstall",
    },
    ("Your data", "data"): {"backup": "backup", "purge": "purge", "redact": "purge", "hub": "hub.device"},
}
COMMANDS = {
    name: f"{folder}.{module}" for (_, folder), group in _GROUPS.items() for name, module in group.items()
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, _, function = COMMANDS[cmd_name].partition(":")
        command = cast(click.Command, getattr(import_module(f"{__package__}.{module}"), function or cmd_name))
        for each in (command, *getattr(command, "commands", {}).values()):
            each.short_help = each.get_short_help_str(limit=200)  # the first sentence, wrapped and not cut
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for (heading, _), group in _GROUPS.items():
            commands = {name: cast(click.Command, self.get_command(ctx, name)) for name in group}
            with formatter.section(heading):
                formatter.write_dl(
                    [(name.ljust(width), each.short_help or "") for name, each in commands.items()]
                )

    def invoke(self, ctx: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors="replace")
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # as with `| head`; Click ends quietly
        except (BackstoryError, OSError) as error:
            from backstory.text.clean import printable

            is_lost = isinstance(error, FileNotFoundError) and error.filename is None  # from os.getcwd
            cause = "The working directory no longer exists. Change to another." if is_lost else str(error)
            raise click.ClickException(printable(cause)) from None


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 1000}
)
@click.version_option(package_name="backstory")
def backstory() -> None:
    """One memory for all your coding agents. Start with `backstory setup`."""
