"""Recognising the commands that build, test or lint, in a command line that an agent ran."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from backstory.text.command_lines import program_name

BUILD, TEST, LINT = "build", "test", "lint"


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_LAUNCHERS = _set("env time uv uvx poetry pdm pipenv npx bunx python python3 -m run exec x")
# Programs whose first argument names the job.
_RUNNERS = _set(
    """make just task mise rake npm pnpm yarn bun deno turbo nx cargo go gradle gradlew mvn mvnw dotnet swift
    mix bundle composer zig bazel sbt stack cabal dune dart flutter hatch pixi meson cmake ninja"""
)
_JOBS = {
    **dict.fromkeys(_set("build compile"), BUILD),
    **dict.fromkeys(_set("test tests nextest"), TEST),
    **dict.fromkeys(_set("lint check typecheck vet clippy"), LINT),
}
_PROGRAMS = {
    "tsc": BUILD,
    **dict.fromkeys(_set("pytest unittest jest vitest rspec phpunit ctest"), TEST),
    **dict.fromkeys(_set("ruff pylint mypy eslint biome oxlint golangci-lint swiftlint"), LINT),
}
_EVERYTHING = _set(". ./... //... run check src src/ tests tests/")
_ANOTHER_JOB = _set("help h version fix write watch list collect-only co lf dry-run no-run")
_PLAIN = re.compile(r"[\w./:= -]{1,80}")
_QUOTING = re.compile(r"[\"'`…]|<<|\$\(")
_REDIRECTION = re.compile(r" +\d?>&\d| +\d?>>? *\S+")


class Check(NamedTuple):
    purpose: str
    command: str  # without pipes and redirections
    is_whole: bool  # it has no filter or path, so it can be run as it stands on any day


@lru_cache(1000)
def in_line(line: str, cwd: str | None = None) -> tuple[Check, ...]:
    """The checks in a command line that was run in `cwd`."""
    return tuple(_checks(line, cwd))


def _checks(line: str, cwd: str | None) -> Iterator[Check]:
    is_here = True
    # What follows a quotation mark or a here-document may be text, and not a command.
    commands, *quoted = _QUOTING.split(line, maxsplit=1)
    parts = commands.replace("&&", ";").replace("\n", ";").split(";")
    for place, part in enumerate(parts, 1):
        simple = part.partition("|")[0]
        words = (_REDIRECTION.sub("", simple) if ">" in simple else simple).split()
        if words[:1] in (["cd"], ["pushd"]):
            is_here = words[1:] == [cwd]
        elif found := _job(words):
            purpose, arguments = found
            command = " ".join(words)
            is_cut = bool(quoted) and place == len(parts) and "|" not in part
            is_plain = (
                _PLAIN.fullmatch(command) and "=/" not in command and not command.startswith(("/", ".."))
            )
            is_whole = is_here and not is_cut and is_plain and all(map(_keeps_whole, arguments))
            yield Check(purpose, command, bool(is_whole))


def _job(words: list[str]) -> tuple[str, list[str]] | None:
    """What a simple command is for, and its arguments after the words that say so."""
    has_runner = False
    for place, word in enumerate(words, 1):
        name = program_name(word)
        job, _, variant = name.removesuffix(".sh").replace("-", ":").partition(":")
        if name in _PROGRAMS:
            return _PROGRAMS[name], words[place:]
        if (has_runner or "/" in word) and (purpose := _JOBS.get(job) or _JOBS.get(name)):
            return None if variant in _ANOTHER_JOB else (purpose, words[place:])
        if name in _RUNNERS:
            has_runner = True
        elif name not in _LAUNCHERS and "=" not in word:
            break
    return None


def _keeps_whole(argument: str) -> bool:
    if not argument.startswith("-"):
        return argument in _EVERYTHING
    option, _, value = argument.lstrip("-").partition("=")
    return option not in _ANOTHER_JOB and (not value or value[0].isdigit())
