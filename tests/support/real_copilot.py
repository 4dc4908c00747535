"""The real GitHub Copilot CLI."""

import json
import re

from support import chat_completions
from support.real_agents import INSTALLED, RealAgent

# The program unpacks itself here on first use, which takes seconds.
CACHE = INSTALLED / "copilot" / "node_modules" / ".cache"


class Copilot(RealAgent):
    name = program = "copilot"
    programs = "copilot/node_modules/.bin"
    model = chat_completions

    def prepare(self):
        return {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_MODEL": chat_completions.MODEL,
            "COPILOT_PROVIDER_BASE_URL": chat_completions.BASE_URL,
            "COPILOT_PROVIDER_API_KEY": "dummy",
            "XDG_CACHE_HOME": str(CACHE),
        }

    def arguments(self, prompt, resume, fork, may_write):
        return [
            *("-p", prompt, "--output-format", "json"),
            *([f"--resume={resume}"] if resume else []),
            *(["--allow-all-tools"] if may_write else []),
        ]

    def trust(self, cwd):
        (self.user.home / ".copilot").mkdir(exist_ok=True)
        (self.user.home / ".copilot" / "config.json").write_text(json.dumps({"trustedFolders": [str(cwd)]}))

    def terminal_arguments(self, prompt, cwd):
        self.trust(cwd)
        return ["--interactive", prompt]

    def session(self, run):
        return re.findall(r'"sessionId":"([^"]+)"', run.stdout)[-1]
