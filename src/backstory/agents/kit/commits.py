"""The commits and pull requests that a shell command made, read from its output."""

import re

from backstory.agents.kit.events import Did
from backstory.text import lazy

_MOST = 20  # for one command

_GIT = r"\bgit(?:\.exe)?(?: +(?:-[Cc] +(?:\"[^\"\n]{0,300}\"|'[^'\n]{0,300}'|\S+)|--?[\w=.-]+)){0,8} +"
_COMMITS = lazy.pattern(_GIT + r"(commit|cherry-pick|revert|rebase +--continue)(?![\w-])")
_COMMITTING = ("commit", "cherry-pick", "revert", "--continue")
_SHOWS_HEAD = lazy.pattern(_GIT + r"(?:log|show)\b[^\n;&|]{0,100}(?:oneline|%[hH] %s)([^\n;&|]{0,100})")
_OPTIONS_ALONE = lazy.pattern(r"""(?:["']| +(?:-\S+|\d\S*|HEAD))* *""")
_OPENS = lazy.pattern(r"\b(?:gh pr|glab mr|tea (?:pr|pulls?)) (?:create|new)\b|\bhub pull-request\b")
# Git translates the words between the branch and the hash, such as "(root-commit)".
_BANNER = lazy.pattern(r"^\[[^\n\]]{1,300} ([0-9a-f]{7,64})\] (\S.*)", re.MULTILINE)
_LOG_LINE = lazy.pattern(r"^([0-9a-f]{7,64}) (?:\(HEAD\b[^)\n]*\) )?(\S.*)", re.MULTILINE)
_NOT_COMMITTED = lazy.pattern(
    r"^(?:nothing (?:added )?to commit|no changes added|fatal:|error:)", re.MULTILINE
)
_URL = lazy.pattern(r"^[ \t]*(https?://\S+/(?:pulls?|merge_requests)/\d+)[ \t\r]*$", re.MULTILINE)
_QUOTED_URL = lazy.pattern(r"https?://[\w.:/-]{1,300}/(?:pull|merge_requests)/\d+")
_OPENING_TOOLS = ("create_pull_request", "create_merge_request")
_BY_TOOL = "a tool that opens a pull request"
_COLOUR = lazy.pattern(r"\x1b\[[\d;]*m")


def gist(command: str) -> str:
    """A stand-in for a command that may make a commit or a pull request; empty for any other command.

    It consists of fixed words, so a cursor may hold it until the output comes. `made` takes it for the command.
    """
    parts = []
    may_commit = "git" in command and any(map(command.__contains__, _COMMITTING))  # quicker than the pattern
    if may_commit and (commit := _COMMITS.search(command)):
        parts.append("git commit")
        shown = _SHOWS_HEAD.search(command, commit.end())
        if (
            shown
            and _OPTIONS_ALONE.fullmatch(shown[1])
            and not _SHOWS_HEAD.search(command, 0, commit.start())
        ):
            parts.append("git log --oneline")
    if (" create" in command or " new" in command or "pull-request" in command) and _OPENS.search(command):
        parts.append("gh pr create")
    return "; ".join(parts)


def gist_of(action: Did) -> str:
    """The `gist` of an action, which may also be a call of a forge's MCP tool."""
    return _BY_TOOL if action.tool.endswith(_OPENING_TOOLS) else gist(action.text)


def opens_pull_request(tool: str, command: str) -> bool:
    return tool.endswith(_OPENING_TOOLS) or bool(_OPENS.search(command))


def made(
    session: str, key: str, command: str, output: str, at: int | None, *, failed: bool = False
) -> list[Did]:
    """An action for each commit and pull request that the command of action `key` made.

    Their keys extend `key`. A command that `failed` may still have committed, before a push was refused.
    """
    if command == _BY_TOOL and not failed and (url := _QUOTED_URL.search(output)):
        return [pull_request(session, f"{key}/pull", url[0], at)]
    if not (kinds := gist(command)):
        return []
    output = _COLOUR.sub("", output)
    has_banner = "commit" in kinds and (output.startswith("[") or "\n[" in output)  # quicker than the pattern
    commits = _BANNER.findall(output) if has_banner else []
    if not commits and "log" in kinds and not failed and not _NOT_COMMITTED.search(output):
        commits = _LOG_LINE.findall(output)[:1]  # a quiet commit, shown afterwards
    urls = dict.fromkeys(_URL.findall(output)) if "create" in kinds and "already exists" not in output else {}
    actions = [
        Did(session, f"{key}/commit/{name[:7]}", "git", f"{name} {subject.strip()}", (), at, "commit")
        for name, subject in commits
    ]
    actions += [pull_request(session, f"{key}/pull/{url.rpartition('/')[2]}", url, at) for url in urls]
    return actions[:_MOST]


def pull_request(session: str, key: str, url: str, at: int | None) -> Did:
    """The action for a pull request that a log names outright."""
    return Did(session, key, "git", url, (), at, "pull_request")
