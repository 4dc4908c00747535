"""For agents that have no command hooks: one JavaScript file, which speaks the neutral dialect."""

import json
import os
from typing import Any

from backstory.agents.kit import neutral

# Nothing is recorded for a session that is opened and left, and OpenCode has no start event that can inject.
DIALECT = neutral.DIALECT._replace(brief_with_prompt=True)


def probe(cwd: str) -> dict[str, Any]:
    return {"event": "prompt", "session": "probe", "cwd": cwd, "prompt": "Is Backstory connected?"}


def source(agent: str, launcher: str, seconds: float) -> str:
    """The part that all plugins share, then the agent's own."""
    parts, agents_folder = [], os.path.dirname(os.path.dirname(__file__))
    for folder in ("kit", agent):
        with open(os.path.join(agents_folder, folder, "plugin.js"), encoding="utf-8") as file:
            parts.append(file.read())
    settings = json.dumps({"launcher": launcher, "agent": agent, "seconds": seconds})
    return "\n".join(parts).replace("SETTINGS", settings, 1)
