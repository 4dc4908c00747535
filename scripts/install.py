"""Installs or upgrades Backstory for this user, then runs `backstory setup` with the options given."""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

from bootstrap import REPOSITORY, install, program


def offer_on_path(installed: Path) -> None:
    link = Path.home() / ".local" / "bin" / installed.name
    if os.name == "nt" or (os.path.lexists(link) and link.resolve() != installed.resolve()):
        link = installed  # the name is another program's, or links need rights that the user may lack
    elif not link.exists():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(installed)
    found = shutil.which("backstory")
    if not found or Path(found).resolve() != installed.resolve():
        print(f"To run `backstory` by name, put {link.parent} on your PATH.", file=sys.stderr)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--yes", "-y", action="store_true", help="connect your agents without asking")
    parser.add_argument("--diff", action="store_true", help="show the changes to their files line by line")
    parser.parse_args()
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
    environment = data / "backstory"
    print(f"Installing Backstory in {environment}", file=sys.stderr)
    backstory = program(environment, "backstory")
    if backstory.exists():  # Windows replaces no file that a process has open
        subprocess.run([backstory, "worker", "stop"], capture_output=True, check=False)
    os.environ.setdefault("UV_CACHE_DIR", str(REPOSITORY / ".tools" / "cache"))  # it goes with the clone
    install(environment, "--no-dev", "--all-extras", "--no-editable", "--reinstall-package", "backstory")
    (environment / "backstory-installer").write_text("`backstory uninstall` deletes this folder.\n")
    status = subprocess.run([backstory, "setup", *sys.argv[1:]], check=False).returncode
    offer_on_path(backstory)
    sys.exit(status)
