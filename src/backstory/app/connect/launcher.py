"""The script that agents run. Its path never changes, so a hook's command survives upgrades."""

import os
import sys
from shlex import quote

import backstory
from backstory.agents.kit.config import Launcher, files
from backstory.model import Env
from backstory.settings import backstory_home, user_home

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

_SHELL = """\
#!/bin/sh
# Written by `backstory agents connect`.
export BACKSTORY_HOME={home}
[ -n "$HOME" ] || export HOME={user_home}
python={python}
[ -x "$python" ] && [ -f {entry} ] && exec "$python" -I -S -X utf8 -c {program} "$@"
[ "$2" = --hook ] && exit 0
echo {gone} >&2
exit 1
"""

_BATCH = """\
@echo off
rem Written by `backstory agents connect`.
setlocal
chcp 65001 >nul
set "BACKSTORY_HOME={home}"
if not exist "{python}" goto gone
if not exist "{entry}" goto gone
"{python}" -I -S -X utf8 -c "exec(bytes.fromhex('{program}'))" %*
if "%~2"=="--hook" exit /b 0
exit /b %errorlevel%
:gone
if "%~2"=="--hook" exit /b 0
echo {gone} 1>&2
exit /b 1
"""


def launcher(env: Env) -> Launcher:
    return Launcher(
        os.path.join(backstory_home(env), "bin", "backstory.cmd" if os.name == "nt" else "backstory")
    )


def script(env: Env) -> str:
    package = os.path.dirname(os.path.abspath(backstory.__file__))
    libraries = [path for path in sys.path if path.endswith(("site-packages", "dist-packages"))]
    program = _PROGRAM.format(paths=list(dict.fromkeys([os.path.dirname(package), *libraries])))
    values = {
        "home": backstory_home(env),
        "user_home": user_home(env),
        "python": sys.executable,
        "entry": os.path.join(package, "__main__.py"),
        "gone": _GONE,
    }
    if os.name == "nt":
        escaped = {name: value.replace("%", "%%") for name, value in values.items()}
        return _BATCH.format(**escaped, program=program.encode().hex()).replace("\n", "\r\n")
    return _SHELL.format(**{name: quote(value) for name, value in values.items()}, program=quote(program))


def is_current(env: Env) -> bool:
    """Whether the launcher runs this installation."""
    path = launcher(env).path
    return os.access(path, os.X_OK) and files.read(path) == script(env)


def install(env: Env) -> None:
    files.write(launcher(env).path, script(env), 0o700)
