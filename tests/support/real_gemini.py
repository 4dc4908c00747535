"""The real Gemini CLI."""

import json
import subprocess
import sys

from support import mock_model
from support.chat_agents import TESTS, ChatAgent
from support.real_agents import Run, _isolation

SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "model": {"name": "gemini-2.5-flash"},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "tools": {"useRipgrep": False},
}


class GeminiRun(Run):
    @property
    def seen(self):
        """Gemini escapes the angle brackets in a hook's context."""
        return super().seen.replace("&lt;", "<").replace("&gt;", ">")


class Gemini(ChatAgent):
    name = program = "gemini"
    programs = "gemini/node_modules/.bin"

    def prepare(self):
        (self.user.home / ".gemini").mkdir(exist_ok=True)
        (self.user.home / ".gemini" / "settings.json").write_text(json.dumps(SETTINGS))
        return {
            "GEMINI_API_KEY": "dummy",
            "GOOGLE_GEMINI_BASE_URL": mock_model.URL,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }

    def arguments(self, prompt, resume, fork, may_write):
        return [
            *("-p", prompt, "--output-format", "json"),
            *(["--resume", resume] if resume else []),
            *(["--yolo"] if may_write else []),
        ]

    def terminal_arguments(self, prompt, cwd):
        return ["--prompt-interactive", prompt]

    def session(self, run):
        return json.loads(run.stdout)["session_id"]

    def isolated(self, command, cwd, steps=(), until=()):
        job = {"command": command, "env": self.user.env | self.env, "steps": steps, "until": until}
        outer = subprocess.run(
            [*_isolation(), sys.executable, "-P", "-m", "support.gemini_api"],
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
        return GeminiRun(**result)
