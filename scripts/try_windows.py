"""Runs tests on Windows's Python under Wine, and the hook commands in PowerShell, on x86-64 Linux.

Arguments go to pytest; without any, it runs tests/core.txt. It needs micromamba and Debian's packages wine, wine64
and binutils-mingw-w64-x86-64, and keeps about 2 GB in .tools/windows. Wine is not Windows: its cmd is its own, it
has no access control, and git is Linux's.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from bootstrap import REPOSITORY, install, program, run

TOOLS = REPOSITORY / ".tools" / "windows"
_ENVIRONMENT = TOOLS / "environment"
_NEEDED = ("micromamba", "wine", "x86_64-w64-mingw32-ld")
_NOT_NEEDED = ("mypy", "playwright", "ruff", "uv")
# NumPy needs Microsoft's C library, which comes with Python. Wine's WMI crashes Python's `platform` module,
# and its drivers slow down each opening of a file.
_LIBRARIES = "ucrtbase=n,b;wbemprox,mscoree,mshtml,winedbg.exe,winedevice.exe,winemenubuilder.exe="
# Libraries written in Rust take random bytes from a function that Wine 8 has only under its older name.
_RANDOM = "LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n"
# Wine 8 ends a process that calls this function, and `shutil` does without it.
_NO_COPYFILE2 = "import _winapi; vars(_winapi).pop('CopyFile2', None)\n"
_BEYOND_WINE = (
    "tests/system/test_launcher.py::test_python_may_be_in_a_folder_of_any_name[elsewhere]",  # its cmd ignores chcp
)
_MAKE_PROGRAMS = """
import sys
from distlib.scripts import ScriptMaker
ScriptMaker(None, f"{sys.prefix}/Scripts").make("backstory = backstory.__main__:main")
maker = ScriptMaker(sys.argv[1], f"{sys.prefix}/git")
maker.executable, maker.force = f"{sys.base_prefix}/python.exe", True
maker.make("git.py")
"""


def _on_wine(path: Path | str) -> str:
    return "Z:" + str(path).replace("/", "\\")


def _wine(env: dict[str, str], *command: object) -> None:
    """Through a pipe, since Python under Wine cannot use every kind of stream."""
    words = ["wine", *map(str, command)]
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(words, cwd=REPOSITORY, env=env, **streams) as child:
        while chunk := child.stdout.read1():
            os.write(1, chunk)
    if child.returncode:
        sys.exit(f"Failed: {' '.join(words)}")


def _from_conda(folder: str, *wanted: str) -> Path:
    if not (TOOLS / folder).exists():
        create = ("micromamba", "create", "--yes", "--quiet", "--root-prefix", TOOLS / "mamba")
        run(*create, "--prefix", TOOLS / folder, "--channel", "conda-forge", *wanted)
    return TOOLS / folder


def _prepare_wine(env: dict[str, str], scratch: Path) -> None:
    library = Path(env["WINEPREFIX"], "drive_c", "windows", "system32", "bcryptprimitives.dll")
    if not library.exists():
        _wine(env, "winecfg", "-v", "win10")
        (scratch / "random.def").write_text(_RANDOM)
        run("x86_64-w64-mingw32-as", os.devnull, "-o", scratch / "empty.o")
        inputs = scratch / "empty.o", scratch / "random.def"
        run("x86_64-w64-mingw32-ld", "--shared", "--entry=0", "-o", library, *inputs)


def _prepare_python(env: dict[str, str], scratch: Path) -> Path:
    """A virtual environment for Windows with the locked dependencies and this checkout; returns its Python."""
    base = _from_conda("python", "--platform", "win-64", "python=3.12")
    python, packages = _ENVIRONMENT / "Scripts" / "python.exe", _ENVIRONMENT / "Lib" / "site-packages"
    if not python.exists():
        _wine(env, base / "python.exe", "-m", "venv", "--without-pip", _on_wine(_ENVIRONMENT))
    uv, pins = program(REPOSITORY / ".venv", "uv"), scratch / "requirements.txt"
    left_out = (f"--no-emit-package={name}" for name in _NOT_NEEDED)
    run(uv, "export", "--quiet", "--frozen", "--no-hashes", *left_out, "--output-file", pins)
    target = ("--python-platform", "x86_64-pc-windows-msvc", "--python-version", "3.12", "--target", packages)
    run(uv, "pip", "install", "--quiet", "--no-deps", *target, "--requirements", pins, "distlib")
    (packages / "wine.pth").write_text(_NO_COPYFILE2)
    shutil.copy(REPOSITORY / "scripts" / "wine_git.py", scratch / "git.py")
    _wine(env, python, "-c", _MAKE_PROGRAMS, _on_wine(scratch))
    return python


def _try_powershell() -> None:
    path = f"{_from_conda('powershell', 'powershell') / 'bin'}{os.pathsep}{os.environ['PATH']}"
    pytest = program(REPOSITORY / ".venv", "pytest")
    run(pytest, "-q", "tests/system/test_windows_shells.py", "-k", "pwsh", env=os.environ | {"PATH": path})


def main(arguments: list[str]) -> None:
    if missing := [name for name in _NEEDED if not shutil.which(name)]:
        sys.exit(f"Not on the PATH: {', '.join(missing)}.\n\n{__doc__}")
    if not program(REPOSITORY / ".venv", "uv").exists():
        install(REPOSITORY / ".venv", "--all-extras")
    if not arguments:
        _try_powershell()
    (TOOLS / "home").mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        env = {
            "PATH": os.environ["PATH"],
            "HOME": str(TOOLS / "home"),
            "LANG": "C.UTF-8",
            "PYTHONUTF8": "1",
            "WINEPREFIX": str(TOOLS / "wine"),
            "WINEPATH": _on_wine(_ENVIRONMENT / "git"),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": _LIBRARIES,
        }
        try:
            _prepare_wine(env, Path(scratch))
            python = _prepare_python(env, Path(scratch))
            options = (
                "-p",
                "no:cacheprovider",
                "--numprocesses=auto",
                f"--basetemp={_on_wine(scratch)}\\tests",
            )
            left_out = (f"--deselect={test}" for test in _BEYOND_WINE)
            _wine(env, python, "-m", "pytest", *options, *left_out, *(arguments or ["@tests/core.txt"]))
        finally:
            subprocess.run(["wineserver", "--kill"], env=env, check=False)  # those of this prefix alone


if __name__ == "__main__":
    main(sys.argv[1:])
