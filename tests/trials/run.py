"""Put the store through faults.

PYTHONPATH=tests python -m trials.run [kills] [crowd] [first-runs] [full-disk] [read-only]

Each trial runs the real program in a scratch HOME, asserts what must hold, and prints what it counted.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from importlib import import_module
from pathlib import Path

ROOT = Path(__file__).parents[2]
# Each trial's module, and its size when it is quick and when it is whole.
TRIALS = {
    "kills": ("kills", 1, 50),
    "crowd": ("crowd", 3, 20),
    "first-runs": ("crowd", 1, 10),
    "full-disk": ("disk", 2, 12),
    "read-only": ("disk", 1, 1),
}


def can_mount() -> bool:
    command = ["unshare", "-rm", "mount", "-t", "tmpfs", "tmpfs", tempfile.gettempdir()]
    env = {"PATH": os.defpath}
    return bool(shutil.which("unshare", path=os.defpath)) and not subprocess.call(command, env=env)


def run(name: str, folder: Path, *, quick: bool) -> dict[str, int]:
    """In a process of its own, and for a disk in a mount namespace of its own."""
    namespace = ["unshare", "-rm"] if TRIALS[name][0] == "disk" else []
    program = f"from trials.run import inside; inside({name!r}, {str(folder)!r}, {quick})"
    # The trials drive Backstory with the tests' scratch user.
    env = {"PATH": os.defpath, "HOME": str(folder), "PYTHONPATH": f"{ROOT}{os.pathsep}{ROOT / 'tests'}"}
    env["PATH"] += os.pathsep + os.path.dirname(shutil.which("git") or "")
    return json.loads(subprocess.check_output([*namespace, sys.executable, "-c", program], env=env))


def inside(name: str, folder: str, quick: bool) -> None:
    module, small, whole = TRIALS[name]
    counts: Counter[str] = Counter()
    trial = getattr(import_module(f"trials.{module}"), name.replace("-", "_"))
    trial(Path(folder), small if quick else whole, counts)
    print(json.dumps(counts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", nargs="*", metavar="TRIAL", help="by default all")
    for name in parser.parse_args().trials or TRIALS:
        if name not in TRIALS:
            parser.error(f"the trials are: {', '.join(TRIALS)}")
        with tempfile.TemporaryDirectory() as folder:
            counts = run(name, Path(folder), quick=False)
        print(name, *(f"  {count:5}  {what}" for what, count in sorted(counts.items())), sep="\n", flush=True)


if __name__ == "__main__":
    main()
