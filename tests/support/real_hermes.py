"""The real Hermes, from PyPI."""

import re

from support import chat_completions
from support.chat_completions import BASE_URL, MODEL
from support.real_agents import INSTALLED, RealAgent


class Hermes(RealAgent):
    name = program = "hermes"
    programs = "hermes/.venv/bin"
    model = chat_completions
    tools = ("sh", "bash", "env", "cat", "touch")
    shell_tool = "terminal"
    approves = True  # stands for the user's approval of the hooks

    def prepare(self):
        (self.user.home / ".hermes").mkdir(exist_ok=True)
        (self.user.home / ".hermes" / "config.yaml").write_text(
            f"model:\n  provider: custom\n  default: {MODEL}\n  base_url: {BASE_URL}\n"
            "  api_key: dummy\n  context_length: 128000\n"
            "security:\n  tirith_enabled: false\n  allow_lazy_installs: false\n"
            "mcp_discovery_timeout: 60\n"
        )
        return {}

    def arguments(self, prompt, resume, fork, may_write):
        return [
            *("chat", "--quiet", "--query", prompt),
            *(["--accept-hooks"] if self.approves else []),
            *(["--resume", resume] if resume else []),
        ]

    def session(self, run):
        return re.search(r"session_id: (\S+)", run.stdout + run.stderr)[1]

    def python(self, script):
        """Runs a script with Hermes's own modules."""
        python = INSTALLED / self.programs / "python"
        return self.isolated([str(python), "-c", script], self.user.home)
