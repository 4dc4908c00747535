"""Installs the first release from the repository's history, for the tests that sync with it."""

import io
import os
import shutil
import subprocess
import sys
import tarfile

from bootstrap import REPOSITORY, program, run

COMMIT = "197f2adca3f23705ebdb8523dff6f22789f255a7"
FOLDER = REPOSITORY / ".tools" / "first-release"

if __name__ == "__main__" and not program(FOLDER / ".venv", "backstory").exists():
    archive = subprocess.run(
        ["git", "archive", COMMIT, "src", "pyproject.toml", "uv.lock", "README.md", "LICENSE"],
        cwd=REPOSITORY,
        stdout=subprocess.PIPE,
        check=False,
    )
    if archive.returncode:
        sys.exit(f"This clone lacks the commit {COMMIT[:7]}. Run `git fetch --unshallow`.")
    shutil.rmtree(FOLDER, ignore_errors=True)
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(FOLDER, filter="data")
    run(
        *(
            program(REPOSITORY / ".venv", "uv"),
            "sync",
            "--quiet",
            "--frozen",
            "--no-dev",
            "--compile-bytecode",
        ),
        *("--project", FOLDER, "--python", sys.executable),
        env=os.environ | {"UV_PROJECT_ENVIRONMENT": str(FOLDER / ".venv")},
    )
