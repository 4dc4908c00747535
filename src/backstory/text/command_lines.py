"""Taking a shell's command line apart into its simple commands. Nothing is expanded, and nothing is refused."""

import re
from collections.abc import Iterator
from itertools import dropwhile
from typing import NamedTuple

_TOKEN = re.compile(
    r"""(?P<space>(?:[^\S\n]|\\\n)+)
      | (?P<redirect>\d?[<>]&[\d-]+|(?:\d|&)?(?:<<<|<<-?|>>|>\||[<>])(?!\())
      | (?P<end>[;&|()`\n]|[$<>]\()
      | \$?'(?P<single>[^']*)'?
      | "(?P<double>(?:[^"\\]|\\.)*+)"?
      | \\(?P<escaped>[^\w.])
      | (?P<plain>[^\s;&|()`<>'"\\$]+|.)""",
    re.VERBOSE | re.DOTALL,
)
_HERE_DOCUMENT = re.compile(r"""(?<!<)<<-? ?['"\\]?([\w-]+)""")
_SUBSTITUTION = re.compile(r"(?<!\\)(?:\$\(([^()]*)\)|`([^`]*)`)")
_ESCAPE = re.compile(r'\\([$`"\\])')
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_KEYWORDS = ("if", "then", "elif", "else", "while", "until", "do", "!", "{", "}", "fi", "done")
# Programs that run the rest of their line, each with the options that take a value.
_WRAPPERS = {
    "sudo": "-u -g",
    "env": "-u -C",
    "timeout": "-s -k",
    "nice": "-n",
    "xargs": "-I -n -P",
    **dict.fromkeys(("time", "nohup", "exec"), ""),
}
_SHELLS = ("sh", "bash", "zsh", "dash")
_SCRIPT_OPTION = re.compile(r"-[a-z]*c")
_WINDOWS_SHELLS = ("powershell", "pwsh", "cmd")
_WINDOWS_SCRIPT_OPTIONS = ("-command", "-c", "/c", "//c")  # the last is how Git Bash spells /c
_WINDOWS_SUFFIX = re.compile(r"\.(?:exe|cmd|bat)$", re.IGNORECASE)
_MAX_NESTING = 3


class SimpleCommand(NamedTuple):
    words: list[str]  # without quotes
    redirected: list[str]  # the files that it reads with < or writes with >

    @property
    def bare(self) -> list[str]:
        """The words from the program's own name on, without variables and without wrappers such as sudo."""
        wrapper, is_value = "", False
        for place, word in enumerate(self.words):
            name = word.rpartition("/")[2]
            if is_value or _ASSIGNMENT.match(word):
                is_value = False
            elif name in _WRAPPERS:
                wrapper = name
            elif wrapper and (word.startswith("-") or (wrapper == "timeout" and word[:1].isdigit())):
                is_value = word in _WRAPPERS[wrapper].split()
            else:
                return self.words[place:]
        return []


def program_name(word: str) -> str:
    """A program without its folder, and without the suffix that it has on Windows."""
    return _WINDOWS_SUFFIX.sub("", word.replace("\\", "/").rpartition("/")[2])


def simple_commands(line: str, nesting: int = 0) -> Iterator[SimpleCommand]:
    """Those of lists, pipelines, substitutions and `sh -c` too. Quoted text and here-documents are no commands."""
    if nesting > _MAX_NESTING:
        return
    command, redirect = SimpleCommand([], []), ""
    word: list[str] = []
    in_comment = False
    for token in _TOKEN.finditer(_without_here_documents(line) + "\n"):
        kind = token.lastgroup or ""
        in_comment = token[0] != "\n" and (in_comment or (not word and token[0].startswith("#")))
        if in_comment:
            continue
        if kind == "double":
            for inner in _SUBSTITUTION.finditer(token[kind]):
                yield from simple_commands(inner[1] or inner[2] or "", nesting + 1)
        if kind not in ("space", "redirect", "end"):
            word.append(_ESCAPE.sub(r"\1", token[kind]) if kind == "double" else token[kind])
            continue
        if word:
            _add(command, "".join(word), redirect)
            word, redirect = [], ""
        if kind == "redirect" and "&" not in token[0][1:]:
            redirect = token[0]
        elif kind == "end":
            yield from _with_script(command, nesting)
            command, redirect = SimpleCommand([], []), ""
    yield from _with_script(command, nesting)  # after a quote that is never closed


def _add(command: SimpleCommand, word: str, redirect: str) -> None:
    if redirect:
        command.redirected.extend([] if "<<" in redirect else [word])
    elif command.words or word not in _KEYWORDS:
        command.words.append(word)


def _with_script(command: SimpleCommand, nesting: int) -> Iterator[SimpleCommand]:
    if any(command):
        yield command
    bare = command.bare
    name = program_name(bare[0]) if len(bare) > 2 else ""
    if name in _SHELLS and _SCRIPT_OPTION.fullmatch(bare[1]):
        yield from simple_commands(bare[2], nesting + 1)
    elif name.lower() in _WINDOWS_SHELLS:  # which take all the rest as the script
        _, *script = [*dropwhile(lambda word: word.lower() not in _WINDOWS_SCRIPT_OPTIONS, bare)] or [""]
        yield from simple_commands(" ".join(script), nesting + 1)


def _without_here_documents(text: str) -> str:
    """The text without here-documents and without lines of comment, in which a quote need not be closed."""
    lines = text.split("\n")
    last = {line.strip(): place for place, line in enumerate(lines)}
    kept, awaited = [], None
    for place, line in enumerate(lines):
        if awaited:
            awaited = None if line.strip() == awaited else awaited
        elif not line.lstrip().startswith("#"):
            kept.append(line)
            if (opening := _HERE_DOCUMENT.search(line)) and last.get(opening[1], -1) > place:
                awaited = opening[1]
    return "\n".join(kept)
