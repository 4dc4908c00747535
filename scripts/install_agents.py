"""Installs the pinned agents that the end-to-end tests run, each inside its folder of tests/agents-under-test.

Names given as arguments choose folders; `.` is the top one, which holds Claude Code and Codex.
"""

import hashlib
import shutil
import subprocess
import sys
from pathlib import Path

TOP = Path(__file__).resolve().parents[1] / "tests" / "agents-under-test"


def install(folder: Path) -> None:
    if (folder / "package.json").exists():
        if not (npm := shutil.which("npm")):
            sys.exit("The agents come from npm, which is not on the PATH. Install Node.js 20 or later.")
        pins, target = ["package.json", "package-lock.json"], folder / "node_modules"
        commands = [[npm, "ci", "--no-audit", "--no-fund", "--loglevel=error"]]
    elif (folder / "requirements.txt").exists():
        pins, target = ["requirements.txt"], folder / ".venv"
        commands = [
            [sys.executable, "-m", "venv", "--clear", str(target)],
            [str(target / "bin" / "python"), "-m", "pip", "install", "-qq", "-r", "requirements.txt"],
        ]
    else:
        return
    wanted = hashlib.sha256(b"".join((folder / name).read_bytes() for name in pins)).hexdigest()
    stamp = target / ".installed"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    for command in commands:
        if subprocess.run(command, cwd=folder, check=False).returncode:
            sys.exit(f"Could not install the agent in {folder}.")
    stamp.write_text(wanted)


if __name__ == "__main__":
    for each in [TOP / name for name in sys.argv[1:]] or [TOP, *sorted(TOP.iterdir())]:
        install(each)
