"""The real Pi. It needs Node 22 or Bun, so a pinned Bun stands in for `node`."""

import json
import platform

from support import chat_completions
from support.chat_completions import BASE_URL
from support.real_agents import INSTALLED, RealAgent

_CPU = "aarch64" if platform.machine() in ("aarch64", "arm64") else "x64"
BUN = INSTALLED / "pi" / "node_modules" / "@oven" / f"bun-linux-{_CPU}" / "bin" / "bun"


class Pi(RealAgent):
    name, program = "pi", "pi"
    programs = "pi/node_modules/.bin"
    model = chat_completions

    def prepare(self):
        (self.user.bin / "node").unlink()
        (self.user.bin / "node").symlink_to(BUN)
        folder = self.user.home / ".pi" / "agent"
        folder.mkdir(parents=True, exist_ok=True)
        provider = {"baseUrl": BASE_URL, "api": "openai-completions", "apiKey": "dummy"}
        models = {"providers": {"mock": {**provider, "models": [{"id": "mock"}]}}}
        (folder / "models.json").write_text(json.dumps(models))
        settings = {"defaultProvider": "mock", "defaultModel": "mock", "enableInstallTelemetry": False}
        settings["compaction"] = {"keepRecentTokens": 20}
        (folder / "settings.json").write_text(json.dumps(settings))
        return {"PI_OFFLINE": "1", "PI_SKIP_VERSION_CHECK": "1", "PI_TELEMETRY": "0"}

    def arguments(self, prompt, resume, fork, may_write):
        return [
            "--mode",
            "json",
            *(["--fork" if fork else "--session", resume] if resume else []),
            "-p",
            prompt,
        ]

    def terminal_arguments(self, prompt, cwd):
        return [prompt]

    def session(self, run):
        return json.loads(run.stdout.partition("\n")[0])["id"]
