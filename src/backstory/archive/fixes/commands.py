"""The commands of a command line: what each is for, and which of them failed."""

import re
from functools import lru_cache
from itertools import pairwise, takewhile
from typing import NamedTuple

from backstory.archive.fixes.errors import signature, without_numbers, word_set
from backstory.archive.ingest.cleaning import MAX_ACTION_CHARS
from backstory.archive.recaps import checks
from backstory.text.command_lines import program_name, simple_commands

# Programs that look around, wait or filter. Their failures have no fix, and running them fixes nothing.
_IDLE = word_set(
    """[ [[ awk backstory basename cat cd column command cut date df diff dirname du echo exit false fd file find
    for grep head jq less ls lsof nl pgrep popd printenv printf ps pushd pwd readlink realpath rg sed set sleep sort
    stat strings tail tee test tr tree true type uname uniq wait wc which whoami xxd"""
)
# How subcommands begin that change nothing, and how such flags do.
_SHOWING = word_set(
    """blame cat check checks describe diff docs freeze fsck grep help info inspect list log logs ls ps reflog rev
    search show status version view where why"""
)
_SHOWING_FLAGS = ("--get", "--list", "--show", "--help", "--version", "--dry-run")
_SUBCOMMAND = re.compile(r"[a-z][a-z:_-]*")
_OPEN_DOCUMENT = re.compile(r"""<<-? ?['"\\]?(\w+)""")
_FORCING = re.compile(r"--force\S*|-[a-z]*f[a-z]*|\+\S+")
_MENDING = frozenset(["--fix", "--write", "--apply", "fix", "format", "fmt"])
_MOST_COMMANDS, _MOST_WORDS = 30, 60


class Command(NamedTuple):
    words: tuple[str, ...]  # as typed, without quotes
    bare: tuple[str, ...]  # from the program on
    folder: str  # what the line's last `cd` before it named
    writes: bool  # it is idle by its program, but changes a file

    @property
    def program(self) -> str:
        return program_name(self.bare[0])

    @property
    def arguments(self) -> tuple[str, ...]:
        return self.bare[3:] if self.bare[1:2] == ("-C",) else self.bare[1:]

    @property
    def head(self) -> tuple[str, ...]:
        """The program and its subcommands, as in `gh pr diff`."""
        return (self.program, *takewhile(_SUBCOMMAND.fullmatch, self.arguments[:2]))

    @property
    def operands(self) -> list[str]:
        return [word for word in self.arguments if not word.startswith("-") and " " not in word]

    @property
    def targets(self) -> set[str]:
        """Its operands without numbers."""
        return set(map(without_numbers, self.operands))

    @property
    def purposes(self) -> set[str]:
        """Whether it builds, tests or lints."""
        return {check.purpose for check in checks.in_line(" ".join(self.bare))}

    @property
    def mends(self) -> bool:
        """Whether it is a formatter or a linter that changes files."""
        is_named = self.program.endswith("fmt") or not _MENDING.isdisjoint(self.arguments)
        return is_named and {"--check", "-l", "-d"}.isdisjoint(self.arguments)

    @property
    def shape(self) -> frozenset[str]:
        """Its words without numbers, and without free text such as a commit's message."""
        return _shape(self.words)

    @property
    def is_idle(self) -> bool:
        return self.program in _IDLE

    @property
    def changes_something(self) -> bool:
        if self.is_idle:
            return self.writes
        if self.program == "curl":
            return not {"-o", "-O", "-X", "--output"}.isdisjoint(self.arguments)
        verbs = (verb.partition("-")[0] for verb in self.head[1:])
        is_listing = self.arguments[-1:] == ("-v",) and len(self.arguments) <= 2
        has_flag = any(word.startswith(_SHOWING_FLAGS) for word in self.arguments)
        return _SHOWING.isdisjoint(verbs) and not (is_listing or has_flag)

    @property
    def asks_for_help(self) -> bool:
        # With a value, -h names a host.
        is_short = any(word == "-h" and after.startswith("-") for word, after in pairwise((*self.bare, "-")))
        return is_short or not {"--help", "help", "--version", "--dry-run"}.isdisjoint(self.bare)

    @property
    def is_unsafe_to_repeat(self) -> bool:
        """Whether it ends a process by a number, which is another's by now, or overwrites a remote's history."""
        if self.program in ("kill", "taskkill"):
            return any(word.isdigit() and len(word) > 2 for word in self.operands)
        return self.program == "git" and "push" in self.bare and any(map(_FORCING.fullmatch, self.arguments))


@lru_cache(2000)
def _shape(words: tuple[str, ...]) -> frozenset[str]:
    kept = (word.partition("=")[0] if " " in word else word for word in words)
    return frozenset(without_numbers(word) for word in kept if word and " " not in word)


@lru_cache(2000)
def in_line(line: str) -> tuple[Command, ...]:
    found, folder = [], ""
    for simple in simple_commands(_without_cut_document(line)):
        if not (bare := tuple(simple.bare[:_MOST_WORDS])):
            continue
        if bare[0] in ("cd", "pushd"):
            folder = bare[-1]
        elif program_name(bare[0]) not in ("sh", "bash", "zsh") or not "".join(bare[1:2]).endswith("c"):
            writes = (bare[0] == "sed" and any(word.startswith("-i") for word in bare)) or (
                bare[0] in ("echo", "printf", "cat")
                and ">" in line
                and any(not path.startswith(("/dev/", "/tmp/")) for path in simple.redirected)
            )
            found.append(Command(tuple(simple.words[:_MOST_WORDS]), bare, folder, writes))
        if len(found) == _MOST_COMMANDS:
            break
    return tuple(found)


def _without_cut_document(line: str) -> str:
    """An archived line may end within a here-document, whose text is no command."""
    for opening in _OPEN_DOCUMENT.finditer(line):
        if not re.search(rf"^\s*{opening[1]}$", line[opening.end() :], re.MULTILINE):
            return line[: opening.start()]
    return line


def culprit(line: str, error: str) -> Command | None:
    """The command of a line that gave an error: the one that it names most, or else the last that does something."""
    said, own = signature(error), in_line(line)

    def blame(command: Command) -> int:
        if error.startswith(f"{command.program}:"):
            return _MOST_WORDS
        return 0 if command.is_idle else sum(map(said.has, set(command.bare)))

    found = max(
        reversed(own), key=lambda each: (blame(each), not each.is_idle, each.changes_something), default=None
    )
    if found is None or found.is_idle:
        return None
    may_be_cut_off = (
        len(line) > MAX_ACTION_CHARS
        and line[MAX_ACTION_CHARS] == "…"
        and sum(not each.is_idle for each in own) > 1
    )
    return None if may_be_cut_off and not blame(found) else found
