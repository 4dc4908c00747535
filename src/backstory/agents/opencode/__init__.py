"""OpenCode, 1.x and 2.x. It uses the XDG folders on every platform.

Read: `opencode.db`, a channel's database, and the `storage/` folders of earlier releases. A session in several is
kept once. Undone turns leave the dialogue, and return with `/redo`. Refusals, answers and commands were seen in
real logs of 1.x, and background failures in 2.x; the other shapes come from its source. 1.x does not log the exit
code of a `!` command, and 2.x does not mark `opencode run`.
"""

import os
from collections.abc import Iterator

from backstory.agents.kit.layout import Layout, Source, children, source
from backstory.model import Env
from backstory.settings import folder


def root(env: Env) -> str:
    if env.get("OPENCODE_CONFIG_DIR"):
        return folder(env, "OPENCODE_CONFIG_DIR")
    return os.path.join(folder(env, "XDG_CONFIG_HOME", ".config"), "opencode")


def folders_of(session_file: str) -> tuple[str, str]:
    """Where the JSON store keeps a session's messages, and the folders of their parts."""
    project, name = os.path.split(session_file.removesuffix(".json"))
    sessions = os.path.dirname(project)
    if os.path.basename(project) == "info":  # the earliest layout
        return os.path.join(sessions, "message", name), os.path.join(sessions, "part", name)
    storage = os.path.dirname(sessions)
    return os.path.join(storage, "message", name), os.path.join(storage, "part")


def _logs(env: Env) -> Iterator[Source]:
    """The oldest store first, as a session can go on in a later one."""
    data = os.path.join(folder(env, "XDG_DATA_HOME", ".local", "share"), "opencode")
    projects = [
        *(
            os.path.join(each, "storage", "session", "info")
            for each in children(os.path.join(data, "project"))
        ),
        *(each.path for each in children(os.path.join(data, "storage", "session"))),
    ]
    for project in projects:
        for file in children(project):
            if file.name.endswith(".json") and (found := source(file.path, folders_of(file.path)[0])):
                yield found
    # Each release channel has a database of its own.
    names = [each.name for each in children(data) if each.name.startswith("opencode")]
    paths = [os.path.join(data, name) for name in names if name.endswith(".db")]
    if named := env.get("OPENCODE_DB"):
        paths.append(os.path.normpath(os.path.join(data, named)))
    for path in dict.fromkeys(paths):
        if found := source(path, f"{os.path.realpath(path)}-wal"):
            yield found


LAYOUT = Layout(
    root,
    _logs,
    lambda session: ["opencode", "--session", session],
    program="opencode",
    start=lambda prompt: ["opencode", "--prompt", prompt],
)
