"""The real OpenCode, 1.x and 2.x."""

import json
import platform
import re

from support import chat_completions
from support.chat_completions import BASE_URL
from support.real_agents import RealAgent

_CPU = "arm64" if platform.machine() in ("aarch64", "arm64") else "x64"
_QUIET = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
_CONFIG = {
    "$schema": "https://opencode.ai/config.json",
    "model": "mock/mock",
    "small_model": "mock/mock",
    "enabled_providers": ["mock"],
    "autoupdate": False,
    "share": "disabled",
    "snapshot": False,
    "permission": {"bash": {"touch *": "deny"}},
    "compaction": {"preserve_recent_tokens": 20},
    "provider": {
        "mock": {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": BASE_URL, "apiKey": "dummy"},
            "models": {"mock": {"limit": {"context": 128_000, "output": 4096}}},
        }
    },
}


class OpenCode(RealAgent):
    name, program = "opencode", "opencode"
    programs = f"opencode/node_modules/opencode-linux-{_CPU}/bin"
    model = chat_completions
    flags = ()

    def prepare(self):
        folder = self.user.home / ".config" / "opencode"
        # Without these two, 1.x tries to download its plugin library.
        (folder / "node_modules").mkdir(parents=True, exist_ok=True)
        lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
        (folder / "package-lock.json").write_text(json.dumps(lock))
        if not (folder / "opencode.json").exists():
            (folder / "opencode.json").write_text(json.dumps(_CONFIG, indent=2))
        return {f"OPENCODE_DISABLE_{name}": "1" for name in _QUIET}

    def arguments(self, prompt, resume, fork, may_write):
        # One word an argument, as OpenCode puts quotes around an argument that holds a space.
        return [
            *("run", "--format", "json", *self.flags),
            *(["--session", resume] if resume else []),
            *(["--fork"] if fork else []),
            *prompt.split(" "),
        ]

    def session(self, run):
        return re.search(r'"sessionID":"([^"]+)"', run.stdout)[1]

    def delegation(self, prompt):
        arguments = {"description": "A part", "prompt": prompt, "subagent_type": "general"}
        return {"use": "task", "arguments": arguments}


class OpenCode2(OpenCode):
    programs = f"opencode-2/node_modules/@opencode/cli-linux-{_CPU}/bin"
    flags = ("--standalone", "--auto")
    shell_tool = "shell"

    def delegation(self, prompt):
        arguments = {"description": "A part", "prompt": prompt, "agent": "general"}
        return {"use": "subagent", "arguments": arguments}
