"""Claude Code's hooks."""

from backstory.agents.kit.dialect import (
    Dialect,
    HookEvent,
    Payload,
    parse_claude_style,
    probe_claude_style,
    reply_claude_style,
)
from backstory.model import Env
from backstory.projects.identity import has_left

# Claude Code puts these in the user's mouth, in hooks and logs alike, with no flag to tell them apart.
MACHINE_PREFIXES = (
    "<command-name>",
    "<local-command-",
    "<bash-input>",
    "<bash-stdout>",
    "<bash-stderr>",
    "<task-notification>",
    "<bash-notification>",
    "<agent-notification>",
    "[Request interrupted by user",
)
# Likewise, but written by another agent or a program of the user's, and kept as notes.
NOTE_PREFIXES = (
    "Another Claude session sent a message",
    "<teammate-message",
    "<agent-message",
    "<cross-session-message",
    "<scheduled-task",
    "Stop hook feedback:",
)


def _parse(payload: Payload, env: Env) -> HookEvent:
    event = parse_claude_style(payload)
    # The payload's directory follows the agent's `cd`, which counts only if it leads into another project.
    began = env.get("CLAUDE_PROJECT_DIR")
    return event._replace(
        cwd=began if began and not (event.cwd and has_left(began, event.cwd)) else event.cwd,
        machine_made=event.prompt.lstrip().startswith(MACHINE_PREFIXES + NOTE_PREFIXES),
        headless=env.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk"),
    )


probe = probe_claude_style
DIALECT = Dialect(_parse, reply_claude_style)
