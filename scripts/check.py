"""Runs every check: ruff, mypy, import-linter, the wheels for each system, and pytest, which gets the arguments given.

Tests that need Node.js, Chromium or PostgreSQL are skipped where it is missing, and fail if CI=true.
"""

import shutil
import sys

from bootstrap import REPOSITORY, install, program, run

if __name__ == "__main__":
    environment = REPOSITORY / ".venv"
    install(environment, "--all-extras", "--inexact")
    run(program(environment, "uv"), "lock", "--check", "--quiet")
    run(program(environment, "ruff"), "check")
    run(program(environment, "ruff"), "format", "--check")
    run(program(environment, "mypy"))
    run(program(environment, "lint-imports"))
    run(program(environment, "python"), REPOSITORY / "scripts" / "check_wheels.py")
    run(program(environment, "python"), REPOSITORY / "scripts" / "install_release.py")
    if shutil.which("npm") and sys.platform == "linux":  # the agents run in a network namespace
        run(program(environment, "python"), REPOSITORY / "scripts" / "install_agents.py")
    run(program(environment, "pytest"), "--numprocesses=auto", "--dist=loadfile", *sys.argv[1:])
