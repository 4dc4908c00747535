"""The store and the project that a command works on."""

import os

from backstory.model import Project
from backstory.settings import backstory_home
from backstory.store import database, projects
from backstory.store.database import Store


def reading() -> Store:
    return database.open_for_reading(backstory_home(os.environ))


def fresh() -> Store:
    """Opens the store for a command that first reads new log lines: created if missing, read-only if it must be."""
    return database.open_for_reading(backstory_home(os.environ), create=True)


def writing() -> Store:
    return database.open_store(backstory_home(os.environ))


def project(store: Store, cwd: str) -> Project:
    return projects.of_given_directory(store, cwd)


def listed_project(store: Store, cwd: str, all_projects: bool) -> str | None:
    return None if all_projects else project(store, cwd).id
