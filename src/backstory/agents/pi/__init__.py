"""Pi.

Read: `sessions/`, in all three formats, and the folders that hooks have named, which `pi.places` lists. Shell
commands and summaries were seen in real logs; the other shapes come from Pi's source. What a fork copied is stored
once. Nothing of a `!!` command's output is kept, and answers only from the example extensions `question` and
`questionnaire`.
"""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatch

from backstory.agents.kit.layout import Layout, Source, source, walk
from backstory.agents.kit.tail import lines
from backstory.model import Env
from backstory.settings import backstory_home, folder, user_home

_SESSION_FOLDER = "PI_CODING_AGENT_SESSION_DIR"
# In Backstory's home: the folders and files outside Pi's usual places that its hooks named, one JSON string a line.
_ELSEWHERE = "pi.places"
_LOG_NAME = "????-??-??T*Z_*.jsonl"


def root(env: Env) -> str:
    return folder(env, "PI_CODING_AGENT_DIR", ".pi", "agent")


def _configured_folder(env: Env) -> str | None:
    """The `sessionDir` setting, unless it is relative and so lies in each project."""
    try:
        with open(os.path.join(root(env), "settings.json"), "rb") as file:
            path = json.load(file)["sessionDir"]
        path = user_home(env) + path[1:] if path.startswith("~/") else path
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None
    return os.path.normpath(path) if os.path.isabs(path) else None


def _usual_folders(env: Env) -> list[str]:
    moved = folder(env, _SESSION_FOLDER) if env.get(_SESSION_FOLDER) else None
    return [each for each in (os.path.join(root(env), "sessions"), _configured_folder(env), moved) if each]


def _elsewhere(home: str) -> list[str]:
    places = []
    for line in lines(os.path.join(home, _ELSEWHERE)):
        with suppress(ValueError):
            places.append(str(json.loads(line)))
    return places


def _note_log(home: str, env: Env, path: str) -> None:
    """Records where a session lies that `--session-dir`, `--session` or a project's settings put elsewhere."""
    directory, name = os.path.split(path)
    # Only the default is passed over: the next sync may lack the variable that moves the folder.
    is_usual = os.path.dirname(directory) == os.path.join(root(env), "sessions")
    place = directory if fnmatch(name, _LOG_NAME) else path
    if not is_usual and name.endswith(".jsonl") and "\0" not in path and place not in _elsewhere(home):
        with open(os.path.join(home, _ELSEWHERE), "a", encoding="utf-8") as file:
            file.write(json.dumps(place) + "\n")


def _logs(env: Env) -> Iterator[Source]:
    found = [each for usual in _usual_folders(env) for each in walk(usual, ".jsonl", depth=1)]
    for place in _elsewhere(backstory_home(env)):
        if os.path.isfile(place):
            found += filter(None, [source(place)])
        else:  # such a folder may hold other programs' files too
            listed = walk(place, ".jsonl", depth=0)
            found += [each for each in listed if fnmatch(os.path.basename(each.path), _LOG_NAME)]
    yield from {each.path: each for each in found}.values()


LAYOUT = Layout(
    root,
    _logs,
    lambda session: ["pi", "--session", session],
    program="pi",
    note_log=_note_log,
    start=lambda prompt: ["pi", prompt],
)
