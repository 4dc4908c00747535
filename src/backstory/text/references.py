"""Finding what a text names exactly: issues, pull requests, identifiers and files."""

import re

_NUMBERED = (
    r"(?:#|/pulls?/|/issues/|/merge_requests/|\b(?:PR|pr|MR|mr|[Ii]ssue|pull request) ?(?:[a-z]+ )?#?)"
    r"(\d{2,6})\b"
)
_TICKET = r"\b([A-Za-z]{2,8}-\d{2,6})(?![\d.]\d)\b"
_IDENTIFIER = r"\b(?:[A-Za-z][a-z0-9]+(?:[A-Z][a-z0-9]+)+|[A-Za-z][A-Za-z0-9]*(?:_[A-Za-z0-9]+)+)\b"
_FILE = r"[\w.-]{1,80}/[\w.-]{0,80}\w\.[a-z]{1,4}\b(?!/)"


def numbers(text: str) -> set[str]:
    """Issue and pull request numbers, such as `104`, and tracker keys, such as `shop-104`."""
    if not re.search(r"\d\d", text):
        return set()
    return {*re.findall(_NUMBERED, text), *map(str.lower, re.findall(_TICKET, text))}


def numbers_in_commands(commands: str) -> set[str]:
    """The `numbers` in those lines that call GitHub's or GitLab's command."""
    return numbers("\n".join(line for line in commands.split("\n") if "gh " in line or "glab " in line))


def identifiers(text: str) -> list[str]:
    """Names from code that are made of several words, as they are spelt."""
    return list(dict.fromkeys(re.findall(_IDENTIFIER, text)))


def files(text: str) -> list[str]:
    """The `file_key` of each path in a text."""
    paths = (word for word in text.split() if "/" in word and "://" not in word)
    return [found[0] for path in paths if (found := re.search(_FILE, path[-200:]))]


def file_key(path: str) -> str:
    """A file's folder and name, which are the same in every checkout."""
    return "/".join(path.replace("\\", "/").split("/")[-2:])
