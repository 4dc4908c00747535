"""The skill that teaches an agent to search and to remember."""

import os

from backstory.agents.kit.config import SERVER, OwnedFile


def skill_file(skills_folder: str) -> OwnedFile:
    with open(os.path.join(os.path.dirname(__file__), "SKILL.md"), encoding="utf-8") as file:
        return OwnedFile(os.path.join(skills_folder, SERVER, "SKILL.md"), "skill", file.read())
