"""Checks that Backstory installs without a compiler on each system and Python that it supports.

An installer takes the newest release that fits, with or without a wheel. So each resolution is made as a plain
install makes it, and only then held to wheels. The lock, which scripts/install.py follows, is held to wheels too.
"""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

from bootstrap import REPOSITORY, UV

PYTHONS = ("3.11", "3.12", "3.13", "3.14", "3.15")
# uv's name for each system, and for a Mac the oldest macOS. A wheel for that runs on every later one.
SYSTEMS = {
    "macOS 10.15 on Intel": ("x86_64-apple-darwin", "10.15"),
    "macOS 11 on Apple silicon": ("aarch64-apple-darwin", "11.0"),
    "Linux with glibc 2.28 on x86-64": ("x86_64-manylinux_2_28", ""),
    "Linux with glibc 2.28 on Arm": ("aarch64-manylinux_2_28", ""),
    "Alpine on x86-64": ("x86_64-unknown-linux-musl", ""),
    "Alpine on Arm": ("aarch64-unknown-linux-musl", ""),
    "Windows on x64": ("x86_64-pc-windows-msvc", ""),
    "Windows on Arm": ("aarch64-pc-windows-msvc", ""),
}


def uv(*arguments: str | Path, stdin: str = "", macos: str = "") -> str:
    """What uv prints. Raises CalledProcessError if it fails."""
    return subprocess.run(
        [sys.executable, "-m", "uv", "--quiet", *arguments],
        env=os.environ | ({"MACOSX_DEPLOYMENT_TARGET": macos} if macos else {}),
        input=stdin,
        capture_output=True,
        text=True,
        check=True,
    ).stdout


def lacking(system: str, python: str, project: Path, locked: str = "") -> str | None:
    """Why the project, or the requirements of its lock, cannot be installed there from wheels; else None."""
    platform, macos = SYSTEMS[system]
    resolve = ("pip", "compile", "--python-platform", platform, "--python-version", python, "--no-annotate")
    try:
        newest = uv(*resolve, "--all-extras", project / "pyproject.toml", macos=macos)
        for pins in filter(None, (newest, locked)):
            uv(*resolve, "--only-binary", ":all:", "-", stdin=pins, macos=macos)
    except subprocess.CalledProcessError as error:
        return f"{system}, Python {python}: {error.stderr}"
    return None


if __name__ == "__main__":
    export = ("export", "--frozen", "--no-dev", "--all-extras", "--no-emit-project", "--no-hashes")
    lock = f"{uv(*export, '--project', REPOSITORY)}{UV}\n"
    with ThreadPoolExecutor(4) as pool:
        faults = pool.map(lambda each: lacking(*each, REPOSITORY, lock), product(SYSTEMS, PYTHONS))
        sys.exit("\n".join(filter(None, faults)) or None)
