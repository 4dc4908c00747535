"""Asking a model through a program: a headless agent, or any command. The digest goes on stdin."""

import subprocess
import tempfile
from collections.abc import Sequence

from backstory.agents import Agent
from backstory.agents.headless import LAUNCHES
from backstory.errors import InvalidInputError
from backstory.memory.learn.reply import MAX_REPLY_CHARS, ModelError
from backstory.model import Env
from backstory.system import programs
from backstory.system.children import run_to_end
from backstory.text.clean import one_line
from backstory.text.secrets.redact import redact

# Set for every program that a run starts, and so for any hook or sync that follows from it.
INSIDE_A_RUN = "BACKSTORY_LEARNING"
# Even without tools, an agent may send the file behind any `@path` in its prompt.
_AT, _WIDE_AT = "@", "＠"


def installed(agent: Agent, env: Env) -> str:
    """The path of an agent's program, if it can read a digest with no tools, hooks or stored session."""
    if agent.name not in LAUNCHES:
        able = ", ".join(LAUNCHES)
        raise InvalidInputError(
            f"{agent.title} cannot be started without tools or a stored session; --with takes {able}. "
            f'Inside {agent.title}, say "learn from my history".'
        )
    if not (program := programs.find(agent.layout.program or "", env)):
        raise InvalidInputError(f"{agent.title}'s program, {agent.layout.program}, is not on the PATH.")
    return program


def ask_agent(agent: Agent, program: str, model: str | None, env: Env, timeout: float, digest: str) -> str:
    """Runs the agent in an empty folder, so that no project's instructions or settings apply."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        arguments, variables = LAUNCHES[agent.name](env, folder)
        command = [program, *arguments, *(["--model", model] if model else [])]
        reply = _ask(
            agent.title, command, {**env, **variables}, folder, timeout, digest.replace(_AT, _WIDE_AT)
        )
    return reply.replace(_WIDE_AT, _AT)


def ask_command(command: str, env: Env, timeout: float, digest: str) -> str:
    return _ask("The command", command, env, None, timeout, digest)


def _ask(
    name: str, command: str | Sequence[str], env: Env, cwd: str | None, timeout: float, digest: str
) -> str:
    env = {**env, INSIDE_A_RUN: "1", "BACKSTORY_RECALL": "off"}
    try:
        done = run_to_end(command, digest.encode(), env, cwd, timeout, MAX_REPLY_CHARS * 4)
    except subprocess.TimeoutExpired:
        raise ModelError(f"{name} gave no reply within {timeout:g} seconds. Raise --timeout.") from None
    reply, errors = (each.decode("utf-8-sig", "replace") for each in (done.stdout, done.stderr))
    if len(reply) > MAX_REPLY_CHARS:
        raise ModelError(f"{name} printed more than {MAX_REPLY_CHARS:,} characters.")
    if done.returncode:
        # Some agents give the cause on stdout, and some on stderr after an echo of their prompt.
        ends = [line for each in (reply, errors) for line in each[-4000:].strip().splitlines()[-2:]]
        cause = " ".join(one_line(redact(line), 200) for line in ends if line not in digest)
        raise ModelError(f"{name} ended with status {done.returncode}. {cause}".strip())
    return reply
