"""Configuration: `config.toml` in Backstory's home, overridden by the environment."""

import os
from collections.abc import Callable
from typing import Any, NamedTuple

from backstory.errors import InvalidInputError
from backstory.model import Env
from backstory.system import IS_WINDOWS

MAX_CONFIG_BYTES = 1 << 20
SMALLEST_DIGEST = 2000  # tokens


class Depth(NamedTuple):
    """How much a prompt may bring. `deadline` is in seconds."""

    name: str
    candidates: int
    handed: int
    prompt_chars: int
    entry_chars: int
    tokens: int
    deadline: float


# A second less than agents give the installed hook. Past their limit they would end it, and show an error.
LAST_DEADLINE = 11

DEPTHS = {
    "fast": Depth("fast", 0, 0, 0, 0, 0, 6),
    "balanced": Depth("balanced", 6, 3, 600, 240, 400, 6),
    "deep": Depth("deep", 12, 5, 1200, 360, 500, 9),
}


class Settings(NamedTuple):
    home: str
    recall: bool = True
    headless: bool = True
    tool_hooks: bool = True
    prompt_turns: bool = True
    prompt_inject: bool = True
    prompt_min_score: float = 0.60
    earlier_min_score: float = 0.78
    prompt_foreign: bool = False
    prompt_foreign_boost: bool = True
    domain: str | None = None
    depth: Depth = DEPTHS["balanced"]
    recall_timeout: float = 0
    worker: bool = True
    worker_idle: float = 1800  # seconds
    embedding: str = "english"  # which embedding model
    model: str | None = None  # a folder that holds the embedding model
    exclude_directories: tuple[str, ...] = ()
    exclude_agents: tuple[str, ...] = ()
    redact_patterns: tuple[str, ...] = ()
    learn_with: str | None = None
    learn_command: str | None = None
    learn_url: str | None = None
    learn_model: str | None = None
    learn_daily_tokens: int = 0  # above 0, learning runs by itself

    @property
    def deadline(self) -> float:
        return min(max(self.depth.deadline, self.recall_timeout), LAST_DEADLINE)

    @property
    def wants_worker(self) -> bool:
        return self.worker and self.recall and self.prompt_inject and self.depth.handed > 0


def user_home(env: Env) -> str:
    """On Windows the agents go by USERPROFILE, while HOME is set in some shells only, often to a network drive."""
    first, second = ("USERPROFILE", "HOME") if IS_WINDOWS else ("HOME", "USERPROFILE")
    return env.get(first) or env.get(second) or os.path.expanduser("~")


def folder(env: Env, variable: str, *default: str) -> str:
    """The folder that `variable` names, else `default` below the user's home."""
    value = env.get(variable)
    if not value:
        return os.path.join(user_home(env), *default)
    return os.path.abspath(user_home(env) + value[1:] if value[:2] in ("~/", "~" + os.sep) else value)


def backstory_home(env: Env) -> str:
    if IS_WINDOWS and env.get("HOME") and not env.get("BACKSTORY_HOME"):
        former = os.path.join(env["HOME"], ".backstory")  # where release 0.1.0 put it
        if os.path.isdir(former):
            return former
    return folder(env, "BACKSTORY_HOME", ".backstory")


def config_path(home: str) -> str:
    return os.path.join(home, "config.toml")


def kept_exclusions_path(home: str) -> str:
    """The file of the exclusions that the environment once gave, and which hold until they are deleted from it."""
    return os.path.join(home, "exclusions.toml")


def load(env: Env) -> Settings:
    home = backstory_home(env)
    paths = config_path(home), kept_exclusions_path(home)
    given = [(name, value, f"{name} in {path}") for path in paths for name, value in read_file(path).items()]
    # A repository can set an agent's environment, so only the user's own file says where the history may go.
    for name in (each for each in _PARSERS if not each.startswith("learn_")):
        variables = (
            ["BACKSTORY_DEPTH", "AI_AGENT_DEPTH"] if name == "depth" else ["BACKSTORY_" + name.upper()]
        )
        if variable := next((v for v in variables if env.get(v, "").strip()), None):
            text = env[variable]
            given.append((name, text.split(_SEPARATORS[name]) if name in _SEPARATORS else text, variable))
    values: dict[str, Any] = {}
    for name, value, where in given:
        if name not in _PARSERS:
            raise InvalidInputError(f"Unknown setting {where}. The settings are: {', '.join(_PARSERS)}.")
        if name in _SEPARATORS:
            # These guard what is private, so the environment adds to them and cannot lift one.
            items = value if isinstance(value, list) else [value]
            values[name] = values.get(name, ()) + tuple(_parsed(name, each, where) for each in items if each)
        else:
            values[name] = _parsed(name, value, where)
    if directories := values.get("exclude_directories"):
        values["exclude_directories"] = tuple(
            os.path.normpath(user_home(env) + each[1:] if each.startswith("~") else each)
            for each in directories
        )
    return Settings(home, **values)


def of_home(home: str, env: Env) -> Settings:
    return load({**env, "BACKSTORY_HOME": home})


def _parsed(name: str, value: object, where: str) -> Any:
    try:
        if isinstance(value, list | dict):
            raise ValueError("a list of strings" if name in _SEPARATORS else "a single value")
        if min(str(value).strip(" \r\n") or " ") < " ":
            raise ValueError("free of control characters (put a value with backslashes in 'single quotes')")
        return _PARSERS[name](str(value).strip())
    except ValueError as error:
        raise InvalidInputError(f"{where} must be {error}, not {value!r:.200}.") from None


def read_file(path: str) -> dict[str, object]:
    """The settings in one file, unchecked."""
    if not os.path.exists(path):
        return {}
    import tomllib  # costs a bare start, so only where there is a file

    try:
        if os.path.getsize(path) > MAX_CONFIG_BYTES:
            raise ValueError(f"it is larger than {MAX_CONFIG_BYTES >> 20} MiB")
        with open(path, encoding="utf-8-sig") as file:
            return {key.lower(): value for key, value in tomllib.loads(file.read()).items()}
    except (OSError, ValueError, RecursionError) as error:
        raise InvalidInputError(f"Cannot read {path} as UTF-8 TOML: {error}") from None


def _directory(value: str) -> str:
    if "*" in value:
        raise ValueError("folders without wildcards (each covers all below it)")
    if not (os.path.isabs(value) or value[:2] in ("~", "~/", "~" + os.sep)):
        raise ValueError("folders whose paths are absolute or start with ~/")
    return value


def _switch(value: str) -> bool:
    if value.lower() in ("on", "true", "yes", "1"):
        return True
    if value.lower() in ("off", "false", "no", "0"):
        return False
    raise ValueError("on or off")


def _embedding(value: str) -> str:
    if value.lower() not in ("english", "multilingual"):
        raise ValueError("english or multilingual")
    return value.lower()


def _number(most: float) -> Callable[[str], float]:
    def parse(value: str) -> float:
        if not value.replace(".", "", 1).isdecimal() or float(value) > most:
            raise ValueError(f"a number from 0 to {most}")
        return float(value)

    return parse


def _daily_tokens(value: str) -> int:
    if not (value.isdecimal() and len(value) < 10) or 0 < int(value) < SMALLEST_DIGEST:
        raise ValueError(f"0, or a whole number from {SMALLEST_DIGEST} to 999999999")
    return int(value)


_PARSERS: dict[str, Callable[[str], Any]] = {
    "recall": _switch,
    "headless": _switch,
    "tool_hooks": _switch,
    "prompt_turns": _switch,
    "prompt_inject": _switch,
    "prompt_min_score": _number(1),
    "earlier_min_score": _number(1),
    "prompt_foreign": _switch,
    "prompt_foreign_boost": _switch,
    "domain": lambda value: value.lower() or None,
    "depth": lambda value: DEPTHS.get(value.lower(), DEPTHS["balanced"]),
    "recall_timeout": _number(600),
    "worker": _switch,
    "worker_idle": _number(86_400),
    "embedding": _embedding,
    "model": lambda value: os.path.expanduser(value) or None,
    "exclude_directories": _directory,
    "exclude_agents": str.lower,
    "redact_patterns": str,
    **dict.fromkeys(("learn_with", "learn_command", "learn_url", "learn_model"), lambda value: value or None),
    "learn_daily_tokens": _daily_tokens,
}
# The settings that are lists, and what parts their items in the environment.
_SEPARATORS = {"exclude_directories": os.pathsep, "exclude_agents": ",", "redact_patterns": "\n"}
