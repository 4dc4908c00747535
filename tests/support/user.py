"""A user's machine in a scratch folder, on which the real `backstory` program runs."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

IS_WINDOWS = sys.platform == "win32"
REPOSITORY = Path(__file__).parents[2]
SAMPLES = REPOSITORY / "tests" / "samples"
PUBLIC = REPOSITORY.parent / "shared" / "public"
PROGRAM = str(Path(sys.executable).with_name("backstory.exe" if IS_WINDOWS else "backstory"))

# Taken before the tests clean the environment.
IN_CI = os.environ.get("CI", "").lower() in ("true", "1")
ORIGINAL_PATH = os.environ.get("PATH", os.defpath)
DOWNLOAD_SETTINGS = {
    name: value
    for name, value in os.environ.items()
    if name.startswith(("HF_HUB_", "PIP_", "UV_", "SSL_CERT_"))
    or name.upper().endswith(("_CA_BUNDLE", "_PROXY"))
}
GIT = shutil.which("git")
# Without these, Windows starts no batch file and opens no socket.
SYSTEM_SETTINGS = {name: os.environ[name] for name in ("SYSTEMROOT", "COMSPEC", "PATHEXT") if IS_WINDOWS}


def wait_until(condition, seconds=60):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.05)
    return value


class User:
    def __init__(self, home, program=PROGRAM):
        self.home, self.program = Path(home), program
        self.home.mkdir(parents=True, exist_ok=True)
        self.data = self.home / ".backstory"
        # Only git is on the PATH, so that no agent installed on this machine is ever found.
        self.bin = self.home.parent / "bin"
        self.bin.mkdir(exist_ok=True)
        self.env = {"HOME": str(self.home), "PATH": str(self.bin), "TZ": "UTC", "BACKSTORY_WORKER": "off"}
        if IS_WINDOWS:  # where git finds its parts from its own folder
            path = f"{self.bin};{Path(GIT).parent}"
            self.env |= {
                **SYSTEM_SETTINGS,
                "USERPROFILE": str(self.home),
                "TEMP": str(self.home.parent),
                "PATH": path,
                "HERMES_HOME": str(self.home / ".hermes"),  # where it is on the other systems
            }
        elif not (self.bin / "git").exists():
            (self.bin / "git").symlink_to(GIT)

    def run(self, *arguments, cwd=None, stdin="", env=None, check=True):
        result = subprocess.run(
            [self.program, *map(str, arguments)],
            cwd=cwd or self.home,
            env=self.env | (env or {}),
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
            check=False,
        )
        assert "Traceback" not in result.stderr, result.stderr
        assert result.returncode == 0 or not check, result.stderr
        return result

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def fails(self, *arguments, **options):
        """The error message of a command that must fail."""
        result = self.run(*arguments, check=False, **options)
        assert result.returncode != 0, result.stdout
        return result.stderr

    def remember(self, text, *arguments, **options):
        return self.json("remember", text, *arguments, **options)["id"]

    def hook(self, event, cwd, *, agent="claude-code", session="session-1", env=None, **fields):
        """Runs a hook with a payload in Claude Code's style, and returns the text it hands over."""
        payload = {"hook_event_name": event, "session_id": session, "cwd": str(cwd), **fields}
        result = self.run("recall", "--hook", agent, stdin=json.dumps(payload), env=env)
        assert result.stderr == ""
        return json.loads(result.stdout)["hookSpecificOutput"]["additionalContext"] if result.stdout else ""

    def tool(self, cwd, tool="Bash", *, session="session-1", env=None, **arguments):
        """Runs Claude Code's hook before a tool call. Returns the text handed over, and the reason for a refusal."""
        payload = {"hook_event_name": "PreToolUse", "session_id": session, "cwd": str(cwd), "tool_name": tool}
        stdin = json.dumps(payload | {"tool_input": arguments, "tool_use_id": "toolu_1"})
        printed = self.run("recall", "--hook", "claude-code", stdin=stdin, env=env).stdout
        output = json.loads(printed)["hookSpecificOutput"] if printed else {}
        assert output.get("permissionDecision", "deny") == "deny"
        return output.get("additionalContext", ""), output.get("permissionDecisionReason", "")

    def git(self, cwd, *arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        command = [GIT, *identity, *map(str, arguments)]
        subprocess.run(command, cwd=cwd, env=self.env, input=b"", check=True, capture_output=True)

    def repository(self, name, remote=None):
        path = self.home / "code" / name
        path.mkdir(parents=True)
        self.git(path, "init", "-b", "main")
        self.git(path, "commit", "--allow-empty", "-m", f"Start {name}")
        if remote:
            self.git(path, "remote", "add", "origin", remote)
        return path

    def add_sample(self, agent, home="home"):
        shutil.copytree(SAMPLES / agent / home, self.home, dirs_exist_ok=True)

    def stored_bytes(self):
        """Every byte in Backstory's home."""
        files = (path for path in self.data.rglob("*") if path.is_file() and path.stat().st_size)
        return b"".join(
            path.read_bytes() for path in files
        )  # Windows refuses to read a held lock, which is empty

    def settle(self):
        """Waits for a sync that a hook started."""
        from backstory.app.background.jobs import is_idle

        wait_until(lambda: is_idle(str(self.data)))
