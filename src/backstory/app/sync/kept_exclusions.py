"""Keeping the exclusions that the environment gives, since a sync that a hook starts may lack the variables."""

import json

from backstory import settings
from backstory.agents import exclusions
from backstory.model import Env
from backstory.system.locks import holding

_NAMES = ("exclude_directories", "exclude_agents")
_HEAD = "# Exclusions that were given in the environment. Each holds until you delete it here.\n"


def keep(home: str, env: Env) -> None:
    """Writes down what only the environment excludes."""
    if not any(env.get(f"BACKSTORY_{name.upper()}") for name in _NAMES):
        return
    from backstory.agents.kit.config import files

    path, given = settings.kept_exclusions_path(home), settings.of_home(home, env)
    exclusions.agents(given)  # a misspelt name is refused, and not kept
    with holding(home, "exclusions", wait=-1):
        kept = settings.read_file(path)
        written = settings.of_home(home, {key: env[key] for key in env if not key.startswith("BACKSTORY_")})
        new = {
            name: [each for each in dict.fromkeys(getattr(given, name)) if each not in getattr(written, name)]
            for name in _NAMES
        }
        if any(new.values()):
            lists = (f"{name} = [\n{_lines(kept.get(name, []))}{_lines(new[name])}]\n" for name in _NAMES)
            files.write(path, _HEAD + "".join(lists), 0o600)


def _lines(items: object) -> str:
    listed = items if isinstance(items, list) else [items]
    return "".join(f"  {json.dumps(each, ensure_ascii=False)},\n" for each in listed)
