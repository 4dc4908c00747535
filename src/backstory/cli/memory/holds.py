"""Keeping agents from setting a hold through the command line, which they may otherwise use like the user."""

import os

from backstory.errors import InvalidInputError

# What agents set in the shells that they start.
_AGENT_VARIABLES = (
    "CLAUDE_CODE_SESSION_ID",
    "CODEX_THREAD_ID",
    "COPILOT_AGENT_SESSION_ID",
    "CURSOR_AGENT",
    "GEMINI_CLI",
    "HERMES_SESSION_ID",
    "OPENCODE",
    "PI_SESSION_ID",
)


def refuse_from_agent() -> None:
    if variable := next(filter(os.environ.get, _AGENT_VARIABLES), None):
        raise InvalidInputError(
            f"Only the user can set or change a hold, and this is an agent's shell ({variable} is set). "
            "The user can do it in their own terminal, or in `backstory ui`."
        )
