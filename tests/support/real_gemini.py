"""The real Gemini CLI."""

import json

from support import gemini_api, mock_model
from support.real_agents import RealAgent, Run

SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "model": {"name": "gemini-2.5-flash"},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "tools": {"useRipgrep": False, "allowed": ["run_shell_command(cat)", "run_shell_command(git log)"]},
}


class GeminiRun(Run):
    @property
    def seen(self):
        """Gemini escapes the angle brackets in a hook's context."""
        return super().seen.replace("&lt;", "<").replace("&gt;", ">")


class Gemini(RealAgent):
    name = program = "gemini"
    programs = "gemini/node_modules/.bin"
    model = gemini_api
    shell_tool = "run_shell_command"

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

    def isolated(self, *arguments, **options):
        return GeminiRun(*super().isolated(*arguments, **options))
