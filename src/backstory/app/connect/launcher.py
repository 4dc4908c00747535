"""The script that agents run. Its path never changes, so a hook's command survives upgrades."""

import os
import sys

import backstory
from backstory.agents.kit.config import Launcher, files
from backstory.model import Env
from backstory.settings import backstory_home, user_home
from backstory.system import shells

_GONE = "Backstory has moved or is gone. Install it again, then run: backstory agents connect --yes"

# Without `site`, Python starts quickest, and nothing in the agent's environment or directory is imported.
_PROGRAM = """\
import sys
sys.path += {paths!a}
try:
    from backstory.__main__ import main
    main()
except Exception:
    if "--hook" not in sys.argv:
        raise
"""


def launcher(env: Env) -> Launcher:
    return Launcher(os.path.join(backstory_home(env), "bin", f"backstory{shells.SCRIPT_SUFFIX}"))


def script(env: Env) -> str:
    package = os.path.dirname(os.path.abspath(backstory.__file__))
    libraries = [path for path in sys.path if path.endswith(("site-packages", "dist-packages"))]
    return shells.launcher_script(
        program=_PROGRAM.format(paths=list(dict.fromkeys([os.path.dirname(package), *libraries]))),
        python=sys.executable,
        entry=os.path.join(package, "__main__.py"),
        home=backstory_home(env),
        user_home=user_home(env),
        gone=_GONE,
    )


def is_current(env: Env) -> bool:
    """Whether the launcher runs this installation."""
    path = launcher(env).path
    return os.access(path, os.X_OK) and files.read(path) == script(env)


def install(env: Env) -> None:
    files.write(launcher(env).path, script(env), 0o700)
