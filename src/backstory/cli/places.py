"""The store and the project that a command works on."""

import os

from backstory.model import Project
from backstory.settings import backstory_home
from backstory.store import database, projects
from backstory.store.database import Store


def reading() -> Store:
    return database.open_for_reading(backstory_home(os.environ))


def writing() -> Store:
    return database.open_store(backstory_home(os.environ))


def project(store: Store, cwd: str) -> Project:
    return projects.of_directory(store, os.path.abspath(cwd), record=False)


def listed_project(store: Store, cwd: str, all_projects: bool) -> str | None:
    return None if all_projects else project(store, cwd).id
