"""Who speaks in a session. On a chat gateway, only the accounts that the user has listed are the user."""

import os

from backstory.agents.hermes import USERS
from backstory.errors import InvalidInputError

LOCAL = ("cli", "tui", "desktop", "acp", "local")
UNATTENDED = ("cron", "curator", "subagent", "tool", "webhook")
_MAX_CHARS = 1 << 16


def listed(home: str) -> frozenset[str]:
    """The user's own accounts, each as `platform:id`."""
    try:
        with open(os.path.join(home, USERS), encoding="utf-8-sig") as file:
            lines = file.read(_MAX_CHARS).lower().splitlines()
    except FileNotFoundError:
        return frozenset()
    except UnicodeDecodeError:
        raise InvalidInputError(f"{USERS} is not UTF-8 text; save it as UTF-8") from None
    return frozenset("".join(line.split()) for line in lines)


def is_user(accounts: frozenset[str], platform: str, sender: str | None, chat_type: str | None) -> bool:
    """Several people can share a group's session under one sender's id, so only direct messages count."""
    return bool(sender) and f"{platform}:{sender}".lower() in accounts and chat_type == "dm"
