"""Command lines and the launcher for Windows, where an agent's shell is cmd, PowerShell or Git Bash."""

import re

# PowerShell takes typographic quotes for plain ones.
_SINGLE_QUOTES = "'‘’‚‛"
_ACTIVE_IN_DOUBLE_QUOTES = "([$`“”„]+)"

_BATCH = """\
@echo off
rem Written by `backstory agents connect`.
setlocal DisableDelayedExpansion
{code_page}if not exist "{python}" goto gone
"{python}" -I -S -X utf8 -c "exec('{program}')" %*
if "%~2"=="--hook" exit /b 0
exit /b %errorlevel%
:gone
if "%~2"=="--hook" exit /b 0
echo {gone} 1>&2
exit /b 1
"""
# Without `<nul`, chcp reads the hook's payload.
_TO_UTF_8 = '"%SystemRoot%\\System32\\chcp.com" 65001 <nul >nul\n'
# What the POSIX launcher has its shell do. Here Python does it, so that the paths can be spelt in ASCII.
_PREAMBLE = """\
import os, sys
os.environ['BACKSTORY_HOME'] = {home!a}
if not os.path.isfile({entry!a}):
    sys.exit(0 if '--hook' in sys.argv else {gone!a})
"""


def for_any_shell(program: str) -> str:
    """A program's path as the first word of a command, for cmd, PowerShell and Git Bash alike.

    To PowerShell a word that opens with a quote is only a string, so folders are quoted one by one:
    C:/Users/"Jane Doe"/x.cmd. A `$`, a backtick or a typographic double quote in the path leaves cmd out.
    """
    return "/".join(
        name if re.fullmatch(r"[\w.:~-]*", name) else _quoted(name) for name in re.split(r"[\\/]", program)
    )


def _quoted(name: str) -> str:
    parts = enumerate(re.split(_ACTIVE_IN_DOUBLE_QUOTES, name))
    return "".join(f"'{part}'" if index % 2 else f'"{part}"' for index, part in parts if part)


def for_cmd(program: str) -> str:
    """A program's path for cmd, or for an agent that splits the command into words itself."""
    return '"' + program.replace("\\", "/") + '"'


def silent_in_powershell(program: str, arguments: str) -> str:
    """A command that succeeds and prints no error, even when the program is gone."""
    escaped = "".join(each * 2 if each in _SINGLE_QUOTES else each for each in program)
    return f"try {{ & '{escaped}' {arguments} 2>$null }} catch {{}}; exit 0"


def needs_powershell(command: str) -> bool:
    """Whether a command that was written here is one that cmd cannot run."""
    return command.startswith("try {") or bool(re.search(f"'{_ACTIVE_IN_DOUBLE_QUOTES}'", command))


def batch_file(*, program: str, python: str, entry: str, home: str, user_home: str, gone: str) -> str:
    """The launcher. It is ASCII, unless Python's path has other letters outside the user's own folder.

    cmd reads a batch file in the console's code page, and changing that page changes it for the agent too.
    """
    spelt = python.replace("%", "%%")
    if not user_home.isascii() and python.lower().startswith(user_home.lower() + "\\"):
        spelt = "%USERPROFILE%" + python[len(user_home) :].replace("%", "%%")
    source = _PREAMBLE.format(home=home, entry=entry, gone=gone) + program
    literal = source.encode("unicode_escape").decode()
    return _BATCH.format(
        code_page="" if spelt.isascii() else _TO_UTF_8,
        python=spelt,
        program=literal.replace("'", r"\'").replace('"', r"\x22").replace("%", r"\x25"),
        gone=gone,
    ).replace("\n", "\r\n")
