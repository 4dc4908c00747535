"""Checks that Backstory installs without a compiler on each system and Python that it supports.

A plain install takes the newest releases that fit, with or without a wheel, and scripts/install.py takes those
of the lock. Both sets are held to wheels.
"""

import os
import subprocess
import sys
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from bootstrap import REPOSITORY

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


def uv(*arguments: str | Path, macos: str = "") -> str:
    """Runs uv, and returns why it failed, if it did."""
    done = subprocess.run(
        [sys.executable, "-m", "uv", "--quiet", *arguments],
        env=os.environ | ({"MACOSX_DEPLOYMENT_TARGET": macos} if macos else {}),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        check=False,
    )
    return done.stderr or "uv failed" if done.returncode else ""


def lacking(pins: Path, system: str, python: str) -> str:
    """Why the releases of a pylock.toml cannot be installed there from wheels, if they cannot."""
    platform, macos = SYSTEMS[system]
    return uv(
        *("pip", "install", "--dry-run", "--offline", "--only-binary", ":all:", "--requirements", pins),
        *("--python", sys.executable, "--python-platform", platform, "--python-version", python),
        *("--target", pins.parent / "empty"),
        macos=macos,
    )


def main(folder: Path) -> None:
    newest, locked = folder / "pylock.newest.toml", folder / "pylock.locked.toml"
    resolve = ("pip", "compile", "--universal", "--python-version", PYTHONS[0], REPOSITORY / "pyproject.toml")
    export = ("export", "--frozen", "--no-dev", "--no-emit-project", "--project", REPOSITORY)
    if failure := uv(*resolve, "--all-extras", "-o", newest) or uv(*export, "--all-extras", "-o", locked):
        sys.exit(failure)
    faults = [
        f"{system}, Python {python}, {pins.suffixes[0][1:]} releases: {why}"
        for pins, system, python in product((newest, locked), SYSTEMS, PYTHONS)
        if (why := lacking(pins, system, python))
    ]
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        main(Path(temporary))
