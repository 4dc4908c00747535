"""Which database a home's hub uses. Once that is PostgreSQL, commands that name none use it too."""

import os

from backstory.agents.kit.config import files
from backstory.server.log_database import folder


def path(home: str) -> str:
    return os.path.join(folder(home), "database-url")


def current(home: str) -> str | None:
    """The PostgreSQL database that was last served or moved to, or None for SQLite."""
    if not os.path.exists(path(home)):
        return None
    with open(path(home), encoding="utf-8-sig") as file:
        return file.read().strip() or None


def keep(home: str, url: str) -> None:
    for each in (home, folder(home)):
        os.makedirs(each, mode=0o700, exist_ok=True)
    files.write(path(home), url.strip() + "\n", 0o600)
