"""Checking and changing the triggers of an entry: the commands and paths that bring it up, and its hold."""

import re
from collections.abc import Sequence

from backstory.errors import InvalidInputError, NotFoundError
from backstory.model import NO_TRIGGERS, USER, Triggers
from backstory.store import journal
from backstory.store.database import Store
from backstory.store.records.triggers import TriggerChange
from backstory.text.clean import printable
from backstory.text.secrets.redact import redact

MAX_PATTERNS = 20
MAX_PATTERN_CHARS = 200

_QUOTED = re.compile(r"""'[^']*'|"[^"]*"|\[[^\]]*\]|\\.""")
_OPERATOR = re.compile(r"&&|[|;]")
_OUTSIDE = re.compile(r"/|~/|[A-Za-z]:/|(?:.*/)?\.\.(?:/|$)")


def cleaned(triggers: Triggers) -> Triggers:
    """The triggers as they are stored. Refuses a pattern that could never match."""
    commands = [" ".join(each.split()) for each in _patterns(triggers.on_command)]
    paths = [each.replace("\\", "/").removeprefix("./") or "." for each in _patterns(triggers.on_path)]
    for command in commands:
        if _OPERATOR.search(_QUOTED.sub("", command)):
            raise InvalidInputError(
                f"{command!r} is several commands. A pattern is compared with each simple command, "
                "so give one for each."
            )
    for path in paths:
        if _OUTSIDE.match(path) or path == ".":
            raise InvalidInputError(
                f"{path!r} is not a path within the repository, such as db/migrations/*.sql."
            )
    return Triggers(tuple(dict.fromkeys(commands)), tuple(dict.fromkeys(paths)), triggers.hold)


def _patterns(given: Sequence[str]) -> list[str]:
    if len(set(given)) > MAX_PATTERNS or any(len(each) > MAX_PATTERN_CHARS for each in given):
        raise InvalidInputError(
            f"An entry can have at most {MAX_PATTERNS} commands and {MAX_PATTERNS} paths as triggers, "
            f"of {MAX_PATTERN_CHARS} characters each."
        )
    patterns = [printable(each).strip() for each in given]
    for pattern in patterns:
        if not pattern or "\n" in pattern:
            raise InvalidInputError("A trigger needs a pattern of one line.")
        if (redacted := redact(pattern)) != pattern:
            raise InvalidInputError(
                f"The trigger {redacted!r} seems to hold a secret. Write * for that part."
            )
    return patterns


def change(
    store: Store, target: str, now: Triggers, author: str, add: Triggers, drop: Triggers = NO_TRIGGERS
) -> None:
    """Adds and drops triggers of an entry or a suggestion, which has those in `now`."""
    add = cleaned(add)
    if missing := set(drop.patterns) - set(now.patterns):
        raise NotFoundError(f"{target} has no trigger {missing.pop()!r}.")
    commands = [each for each in now.on_command if each not in drop.on_command] + list(add.on_command)
    paths = [each for each in now.on_path if each not in drop.on_path] + list(add.on_path)
    if add.hold and not (commands or paths):
        raise InvalidInputError("A hold needs a command or a path to hold. Add --on-command or --on-path.")
    holds = bool(commands or paths) and (add.hold or (now.hold and not drop.hold))
    before, after = _parts(now), _parts(Triggers(tuple(commands), tuple(paths), holds))
    _patterns(commands), _patterns(paths)
    if author != USER and (holds or now.hold) and set(before) != set(after):
        raise InvalidInputError(
            "Only the user can set a hold, or change the triggers of an entry that has one."
        )
    for part in dict.fromkeys([*before, *after]):
        if (part in before) != (part in after):
            journal.append(
                store, target, TriggerChange(on=part[0], text=part[1], active=part in after, author=author)
            )


def lacking(triggers: Triggers, wanted: Triggers) -> Triggers:
    """Those of `triggers` that are not in `wanted`."""
    return Triggers(
        tuple(each for each in triggers.on_command if each not in wanted.on_command),
        tuple(each for each in triggers.on_path if each not in wanted.on_path),
        triggers.hold and not wanted.hold,
    )


def _parts(triggers: Triggers) -> list[tuple[str, str]]:
    return [
        *(("command", each) for each in triggers.on_command),
        *(("path", each) for each in triggers.on_path),
        *[("hold", "")] * triggers.hold,
    ]
