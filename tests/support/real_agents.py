"""The real agents, run against the scripted model with no network but loopback. An agent is a subclass."""

import functools
import json
import os
import re
import shutil
import subprocess
import sys
from typing import NamedTuple

import pytest

from support import mock_model
from support.user import IN_CI, ORIGINAL_PATH, PROGRAM, REPOSITORY

INSTALLED = REPOSITORY / "tests" / "agents-under-test"
UNSHARE = shutil.which("unshare", path=ORIGINAL_PATH)


@functools.cache
def _isolation():
    """The command prefix that gives a new network namespace, or None."""
    for flags in (["--net"], ["--net", "--map-root-user"]) if UNSHARE else ():
        if (
            subprocess.run(
                [UNSHARE, *flags, sys.executable, "-c", ""], capture_output=True, check=False
            ).returncode
            == 0
        ):
            return [UNSHARE, *flags]
    return None


def _require(condition, reason):
    if not condition:
        (pytest.fail if IN_CI else pytest.skip)(reason)


def say(text):
    return {"say": text}


def call(tool, **arguments):
    return {"call": tool, "arguments": arguments}


def use(tool, **arguments):
    """A step that calls one of the agent's own tools."""
    return {"use": tool, "arguments": arguments}


def text_of(value):
    if isinstance(value, dict | list):
        return "\n".join(map(text_of, value.values() if isinstance(value, dict) else value))
    return value if isinstance(value, str) else ""


class Run(NamedTuple):
    stdout: str
    stderr: str
    requests: list

    @property
    def seen(self):
        """All text in the model's last request."""
        return text_of(self.requests[-1])

    @property
    def blocks(self):
        """The recalled blocks in it."""
        return re.findall(r"<backstory>Backstory recall rcl_.*?</backstory>", self.seen, re.DOTALL)


class RealAgent:
    name = program = ""
    programs = "node_modules/.bin"  # the folder that holds its program, below INSTALLED
    tools = ("node", "sh", "bash", "env", "cat", "touch")  # taken from that folder if they are there
    model = mock_model  # the module that speaks its protocol
    shell_tool = "bash"

    def __init__(self, user):
        folder = INSTALLED / self.programs
        _require((folder / self.program).exists(), "run scripts/install_agents.py to get the real agents")
        _require(_isolation(), "this machine gives no network namespace to run agents in")
        self.user = user
        for tool in (*self.tools, self.program):
            found = shutil.which(tool, path=f"{folder}{os.pathsep}{ORIGINAL_PATH}")
            (user.bin / tool).unlink(missing_ok=True)
            (user.bin / tool).symlink_to(os.path.realpath(found))
        self.env = self.prepare()

    def prepare(self):
        """Points the agent at the scripted model, and returns the variables it needs."""
        raise NotImplementedError

    def arguments(self, prompt, resume, fork, may_write):
        raise NotImplementedError

    def terminal_arguments(self, prompt, cwd):
        raise NotImplementedError

    def session(self, run):
        raise NotImplementedError

    def shell(self, command):
        """A step that runs a command. `cat` needs no approval; where the agent has a check, `touch` does."""
        return use(self.shell_tool, command=command, description="A step")

    def isolated(self, command, cwd, steps=(), until=()):
        job = {"command": command, "env": self.user.env | self.env, "steps": steps, "until": until}
        outer = subprocess.run(
            [*_isolation(), sys.executable, "-P", "-m", self.model.__name__],
            input=json.dumps(job),
            cwd=cwd,
            env=self.user.env | {"PYTHONPATH": str(REPOSITORY / "tests")},
            capture_output=True,
            text=True,
            check=False,
        )
        assert outer.returncode == 0, outer.stderr
        result = json.loads(outer.stdout)
        assert result.pop("status") == 0, result["stdout"] + result["stderr"]
        return Run(**result)

    def backstory(self, *arguments):
        """For the commands that may run the agent's program."""
        return self.isolated([PROGRAM, *arguments], self.user.home)

    def connect(self):
        self.backstory("agents", "connect", self.name, "--yes")
        return self

    def install_plugin(self, marketplace):
        self.isolated([self.program, "plugin", "marketplace", "add", str(marketplace)], self.user.home)
        self.isolated([self.program, "plugin", self.installs, "backstory@backstory"], self.user.home)
        return self

    def ask(self, prompt, cwd, *steps, resume=None, fork=False, may_write=False):
        """One headless turn. `may_write` stands for the user's approval of `remember`."""
        run = self.isolated([self.program, *self.arguments(prompt, resume, fork, may_write)], cwd, steps)
        assert run.requests, run.stdout + run.stderr
        self.user.settle()
        return run

    def converse(self, prompt, cwd, reply):
        """One turn in a terminal, which lasts until Backstory has stored the reply."""
        command = [self.program, *self.terminal_arguments(prompt, cwd)]
        run = self.isolated(command, cwd, [say(reply)], until=[str(self.user.data), reply])
        self.user.settle()
        return run


class ClaudeCode(RealAgent):
    name, program = "claude-code", "claude"
    shell_tool = "Bash"
    installs = "install"  # its verb for a plugin

    def prepare(self):
        quiet = ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY")
        return {
            "ANTHROPIC_BASE_URL": mock_model.URL,
            "ANTHROPIC_AUTH_TOKEN": "dummy",
            "MCP_CONNECT_TIMEOUT_MS": "30000",  # a busy machine takes more than the usual five seconds
            **dict.fromkeys(quiet, "1"),
        }

    def arguments(self, prompt, resume, fork, may_write):
        return [
            *("-p", prompt, "--output-format", "json", "--permission-mode", "default"),
            *(["--resume", resume] if resume else []),
            *(["--fork-session"] if fork else []),
            *(["--allowedTools", "mcp__backstory__remember"] if may_write else []),
        ]

    def terminal_arguments(self, prompt, cwd):
        path = self.user.home / ".claude.json"
        state = {"hasCompletedOnboarding": True, "projects": {str(cwd): {"hasTrustDialogAccepted": True}}}
        path.write_text(json.dumps(json.loads(path.read_text()) | state))
        return ["--permission-mode", "default", prompt]

    def session(self, run):
        return json.loads(run.stdout)["session_id"]


class Codex(RealAgent):
    name, program = "codex", "codex"
    installs = "add"
    trust = ("--dangerously-bypass-hook-trust",)

    def prepare(self):
        (self.user.home / ".codex").mkdir(exist_ok=True)
        (self.user.home / ".codex" / "config.toml").write_text(
            'model_provider = "mock"\ncheck_for_update_on_startup = false\n'
            "analytics.enabled = false\n"
            f'[model_providers.mock]\nname = "mock"\nbase_url = "{mock_model.URL}/v1"\n'
            'wire_api = "responses"\nenv_key = "MOCK_KEY"\n'
        )
        return {"MOCK_KEY": "dummy"}

    def arguments(self, prompt, resume, fork, may_write):
        return [
            *("exec", "--json", "--skip-git-repo-check", *self.trust, "-s", "read-only"),
            *(["fork" if fork else "resume", resume] if resume else []),
            prompt,
        ]

    def terminal_arguments(self, prompt, cwd):
        with open(self.user.home / ".codex" / "config.toml", "a") as config:
            config.write(f'\n[projects."{cwd}"]\ntrust_level = "trusted"\n')
        return ["--no-daemon", *self.trust, prompt]

    def shell(self, command):
        return use("exec_command", cmd=command)

    def session(self, run):
        return re.search(r'"thread_id":"([^"]+)"', run.stdout)[1]


REAL_AGENTS = (ClaudeCode, Codex)
