"""Whether the user has trusted Backstory's hooks. Codex skips untrusted ones in silence."""

import hashlib
import json
import re
from collections.abc import Iterator
from typing import Any

from backstory.agents.kit.config import hook_mark
from backstory.agents.kit.config.document import value_at


def wanted(hooks_path: str, hooks: Any) -> Iterator[tuple[str, str]]:
    """For each of Backstory's hooks, its key under `hooks.state` and the hash that trusting it writes there."""
    events = value_at(hooks, ("hooks",))
    for event, groups in events.items() if isinstance(events, dict) else ():
        name = re.sub("(?<=[a-z])(?=[A-Z])", "_", event).lower()
        for group in range(len(groups) if isinstance(groups, list) else 0):
            handlers = value_at(groups, (group, "hooks"))
            for index, handler in enumerate(handlers if isinstance(handlers, list) else ()):
                if hook_mark("codex") in str(value_at(handler, ("command",))):
                    definition = {"event_name": name, "hooks": [{"async": False, **handler}]}
                    if isinstance(matcher := value_at(groups, (group, "matcher")), str):
                        definition["matcher"] = matcher
                    text = json.dumps(definition, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
                    yield (
                        f"{hooks_path}:{name}:{group}:{index}",
                        "sha256:" + hashlib.sha256(text.encode()).hexdigest(),
                    )


def untrusted(hooks_path: str, hooks: Any, config: Any) -> int:
    states = (
        (value_at(config, ("hooks", "state", key)), digest) for key, digest in wanted(hooks_path, hooks)
    )
    return sum(
        value_at(state, ("trusted_hash",)) != digest or value_at(state, ("enabled",)) is False
        for state, digest in states
    )


def has_reviewed(plugin: str, config: Any) -> bool:
    """Whether the user has trusted some version of a plugin's hooks. Which version, only Codex can tell."""
    states = value_at(config, ("hooks", "state"))
    return isinstance(states, dict) and any(key.startswith(f"{plugin}:") for key in states)
