"""Choosing the one line of a failed command's output that tells the cause."""

import re
from collections.abc import Iterator

from backstory.archive.ingest.cleaning import safe
from backstory.text import lazy
from backstory.text.clean import one_line
from backstory.text.fence import without_blocks

MAX_FAILURE_CHARS = 160

# A cause is near the start or the end. Lines are judged by their beginning.
_END_CHARS, _JUDGED_CHARS = 3000, 300
# Redaction sees this much more than is judged, so that a cut cannot hide what marks a secret.
_MARGIN = 1000
# Errors wrap each other, so a line that is too long keeps so much of its last clauses.
_CAUSE_CHARS = 70

_TAGS = lazy.pattern(r"</?tool_use_error>")
_LONG_ID = lazy.pattern(r"\b([0-9a-f]{12})[0-9a-f]{20,}\b")
_LONG_FOLDER = lazy.pattern(r"""(?<![^\s'"(])(?!\w+://)[\w@~./+-]{40,}/(?=[\w.])""")
_LAST_CLAUSES = lazy.pattern(rf": (?=.{{1,{_CAUSE_CHARS}}}$)([A-Za-z][^{{}}]* [A-Za-z]+\.?)$")
_FRAME = lazy.pattern(r'(\s+)File ".*", line \d')
_EXCEPTION = lazy.pattern(r"(?:[\w<>]+\.)*_?[A-Z]\w*(?::|$)")
# Lines that say nothing of a cause, whatever words they hold.
_NOISE = lazy.pattern(
    r"""\W*$ | (?:Exit\ code:?|Total\ output\ lines:|Wall\ time:?)\ -?\d | (?:hint|[Ww]arning|note|info):
      | <[^<>]*exit\ code[^<>]*>$
      | ok\s | PASS\b | ---\ (?:PASS|SKIP) | ===\ [A-Z] | \(pass\) | [✓✔?$>]\s     # passed tests, echoed commands
      | \[[\w:-]+\]\ (?:\$\ |Finished\ ) | (?:-\w,\ )?--\w[\w-]*\ .*\ \ \w       # a runner's progress, help on flags
      | at\ \S | File\ " | Traceback\ \( | \d+\ +[|│] | \d+[:-]\s\s | // | \*\ | \#\ # stack frames, quoted source
    """,
    re.VERBOSE,
)
# Lines that say only that something failed. They are kept when no other line says more.
_VERDICT = lazy.pattern(
    r"""^\W*(?:---\ )?FAIL(?:ED:)?(?:\s|$) | exit(?:ed\ with|\ status|\ code) | \*\*\*\ \[ | task\ failed
      | (?<![\w:.])(?<!port\ )[1-9]\d*\ (?!failed:\ \S)(?:\w+\ )?(?:errors?|fail\w*|issues?|problems?)\b  # a count
      | failed\ to\ push\ some | could\ not\ compile
      | [Ss]ome\ errors | ELIFECYCLE | [Cc]ommand\ failed | ^npm\ (?:error|ERR!)\ (?:code|path|A\ complete)
    """,
    re.VERBOSE,
)
# A runner's name for the task, as in `[lint]` or `web:build:`, may come first.
_DIAGNOSTIC = lazy.pattern(
    r"""(?:\[[\w:. -]+\]\ *|[\w@/-]+[:\ ]\w+:\ )?
    (?: (?:[\w./-]+(?::\S+:\d+)?:\ )?(?:error|fatal|panic|ERROR|FATAL|fatal\ error)(?:\[\w+\])?: | npm\ (?:error|ERR!)
      | (?:Uncaught\ )?[\w.]*(?:Error|Exception)(?:\ \[\w+\])?(?::|$) | E\ {3}\S | CONFLICT\ \( | !\ \[
      | (?![\w./-]*:\d+:\d+:?\ (?:-\ )?(?:warning|note))
        \S+\.\w+(?::\d+:\d+:?|\(\d+,\d+\):|:\d+:\ (?:error|undefined))\ \S   # a compiler's or linter's finding
      | \d+:\d+\ +error\ | [×✗✘]\ | \(fail\)\ | FAILED\ \S
      | [\w./()-]+:(?:\d+:)?\ .*(?:No\ such\ file|command\ not\ found|[Pp]ermission\ denied|not\ permitted|unbound\ var)
    )""",
    re.VERBOSE,
)
_COMPLAINT = lazy.pattern(
    r"no such|not found|not exist|denied|not permitted|refused|can(?:not|'t) |could(?: not|n't) |unable to "
    r"|timed out|timeout |unknown |unrecognized|invalid |unexpected|missing |failed|\berror\b(?! \{)|must |please "
)
_GO_FAILED = ("--- FAIL", "[FAIL]")
_GO_MESSAGE = lazy.pattern(r"\w+\.go:\d+: +\S")


def failure_line(output: str) -> str:
    """The telling line, redacted and cut to size; empty if the output says nothing."""
    ends = _ends(without_blocks(output))
    if ends.startswith("<tool_use_error>"):  # what follows its first line repeats the call's arguments
        return one_line(_heading(_TAGS.sub("", ends).strip().splitlines(), 0), MAX_FAILURE_CHARS)
    return _shortened(_telling(ends))


def _shortened(line: str) -> str:
    """A line that is too long loses most of its long ids and paths, and then its middle or else its end."""
    line = " ".join(line.split())
    if len(line) > MAX_FAILURE_CHARS:
        line = _LONG_FOLDER.sub(".../", _LONG_ID.sub(r"\1", line))
    if len(line) > MAX_FAILURE_CHARS and (cause := _LAST_CLAUSES.search(line)):
        start = line[: MAX_FAILURE_CHARS - len(cause[1]) - 2].rpartition(" ")[0]
        return f"{start} … {cause[1]}".lstrip()
    return one_line(line, MAX_FAILURE_CHARS)


def _ends(output: str) -> str:
    """The start and the end of the output, redacted."""
    size = _END_CHARS + _MARGIN
    if len(output) <= 2 * size:
        return safe(output)
    head, tail = safe(output[:size])[:-_MARGIN] or safe(output[:size]), safe(output[-size:])[_MARGIN:]
    return head + "\n" + tail.partition("\n")[2]


def _telling(output: str) -> str:
    """A diagnostic, else a complaint, else a verdict, else the first line."""
    kept: list[str] = []
    lines: list[str] = []
    raised: list[bool] = []
    for text, is_raised in _lines(output):
        if not _NOISE.match(judged := text[:_JUDGED_CHARS]):
            kept.append(text)
            lines.append(judged)
            raised.append(is_raised)
            # A line is judged by the two that follow it too. The rest need not be read.
            if (known := len(lines) - 3) >= 0 and _is_diagnostic(lines, known, raised[known]):
                return _heading(kept, known)
    place = next((i for i in range(len(lines))[-2:] if _is_diagnostic(lines, i, raised[i])), None)
    if place is None:
        complaints = (i for i, line in enumerate(lines) if _COMPLAINT.search(line.lower()))
        place = next((i for i in complaints if not _VERDICT.search(lines[i])), None)
    if place is None:
        place = next((i for i, line in enumerate(lines) if _VERDICT.search(line)), 0)
        if place == 0 and [bool(_VERDICT.search(line)) for line in lines[:2]] == [True, False]:
            place = 1  # after a verdict at the very top, the cause follows
    return _heading(kept, place)


def _lines(output: str) -> Iterator[tuple[str, bool]]:
    """The lines without the source that a Python traceback quotes, which is indented below each frame.

    With each comes whether it ends a traceback, and so names an exception whatever the class is called.
    """
    indent = 0  # of the frame that the line follows
    for line in output.splitlines():
        text = line.strip()
        if 'File "' in line and (frame := _FRAME.match(line)):
            indent = len(frame[1])
        elif not indent or (text and not line[:indent].isspace()):
            yield text, indent > 0 and bool(_EXCEPTION.match(text))
            indent = 0


def _heading(lines: list[str], place: int) -> str:
    """A line, with the next one if it ends in a colon."""
    line = "".join(lines[place : place + 1])
    return " ".join(lines[place : place + 2]) if line.endswith(":") else line


def _is_diagnostic(lines: list[str], place: int, is_raised: bool) -> bool:
    line = lines[place]
    if ".go:" in line and _GO_MESSAGE.match(line):  # tests that pass log such lines too
        following = [*lines[place + 1 : place + 3], "", ""]
        is_last_word = following[0].startswith(_GO_FAILED) and not _GO_MESSAGE.match(following[1])
        return is_last_word or (place > 0 and lines[place - 1].startswith(_GO_FAILED))
    return (is_raised or bool(_DIAGNOSTIC.match(line))) and not _VERDICT.search(line)
