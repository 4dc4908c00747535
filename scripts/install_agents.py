"""Installs the pinned agents that the end-to-end tests run, into tests/agents-under-test/node_modules."""

import hashlib
import shutil
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[1] / "tests" / "agents-under-test"


def main() -> None:
    pinned = b"".join((FOLDER / name).read_bytes() for name in ("package.json", "package-lock.json"))
    wanted, stamp = hashlib.sha256(pinned).hexdigest(), FOLDER / "node_modules" / ".installed"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    npm = shutil.which("npm")
    if not npm:
        sys.exit("The agents come from npm, which is not on the PATH. Install Node.js 20 or later.")
    if subprocess.run([npm, "ci", "--no-audit", "--no-fund"], cwd=FOLDER, check=False).returncode:
        sys.exit("npm could not install the agents.")
    stamp.write_text(wanted)


if __name__ == "__main__":
    main()
