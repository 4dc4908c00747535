"""The real agents that speak OpenAI's chat completions, each installed in a folder of its own."""

import json
import os
import shutil
import subprocess
import sys

from support.real_agents import RealAgent, Run, _isolation, _require
from support.user import ORIGINAL_PATH, REPOSITORY

TESTS = REPOSITORY / "tests"


def use(tool, **arguments):
    """A step that calls one of the agent's own tools."""
    return {"use": tool, "arguments": arguments}


class ChatAgent(RealAgent):
    programs = ""  # the folder that holds its program, below tests/agents-under-test
    tools = ("node", "sh", "bash", "env")  # taken from that folder if they are there

    def __init__(self, user):
        folder = TESTS / "agents-under-test" / self.programs
        _require((folder / self.program).exists(), "run scripts/install_agents.py to get the real agents")
        _require(_isolation(), "this machine gives no network namespace to run agents in")
        self.user = user
        for tool in (*self.tools, self.program):
            found = shutil.which(tool, path=f"{folder}{os.pathsep}{ORIGINAL_PATH}")
            (user.bin / tool).unlink(missing_ok=True)
            (user.bin / tool).symlink_to(os.path.realpath(found))
        self.env = self.prepare()

    def isolated(self, command, cwd, steps=(), until=()):
        job = {"command": command, "env": self.user.env | self.env, "steps": steps, "until": until}
        outer = subprocess.run(
            [*_isolation(), sys.executable, "-P", "-m", "support.chat_completions"],
            input=json.dumps(job),
            cwd=cwd,
            env=self.user.env | {"PYTHONPATH": str(TESTS)},
            capture_output=True,
            text=True,
            check=False,
        )
        assert outer.returncode == 0, outer.stderr
        result = json.loads(outer.stdout)
        assert result.pop("status") == 0, result["stdout"] + result["stderr"]
        return Run(**result)
