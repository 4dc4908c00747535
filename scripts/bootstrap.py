"""Gets from a bare Python to an environment with the locked dependencies."""

import os
import subprocess
import sys
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]
UV = "uv>=0.13,<0.14"


def program(environment: Path, name: str) -> Path:
    return environment / "Scripts" / f"{name}.exe" if os.name == "nt" else environment / "bin" / name


def run(*command: object, env: "dict[str, str] | None" = None) -> None:
    words = [str(word) for word in command]
    if subprocess.run(words, cwd=REPOSITORY, env=env, check=False).returncode:
        sys.exit(f"Failed: {' '.join(words)}")


def install(environment: Path, *options: str) -> None:
    """`options` are those of `uv sync`. uv itself is kept in the checkout."""
    if sys.version_info < (3, 11):  # noqa: UP036  # this script is run by whichever Python the user has
        sys.exit(f"Backstory needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    tools = REPOSITORY / ".tools" / "uv"
    if not program(tools, "uv").exists():
        run(sys.executable, "-m", "venv", "--clear", tools)
        run(
            program(tools, "python"),
            "-m",
            "pip",
            "install",
            "--quiet",
            "--no-cache-dir",
            "--disable-pip-version-check",
            UV,
        )
    python = getattr(sys, "_base_executable", sys.executable)
    run(
        *(
            program(tools, "uv"),
            "sync",
            "--quiet",
            "--frozen",
            "--compile-bytecode",
            "--python",
            python,
            *options,
        ),
        env=os.environ | {"UV_PROJECT_ENVIRONMENT": str(environment), "VIRTUAL_ENV": str(environment)},
    )
