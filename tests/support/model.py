"""The embedding models, downloaded once for all tests."""

import subprocess
import sys

import pytest

from backstory.settings import Settings
from backstory.system.locks import holding
from backstory.text.embedding import model_folder
from support.user import DOWNLOAD_SETTINGS, IN_CI, REPOSITORY, SYSTEM_SETTINGS

TOOLS = REPOSITORY / ".tools"
_FETCH = """
import sys
from backstory.settings import Settings
from backstory.text.embedding import fetch
fetch(Settings(sys.argv[1], embedding=sys.argv[2]))
"""


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    """The model's folder, for BACKSTORY_MODEL or `Settings.model`. Import this fixture where it is used."""
    return _fetched("english", tmp_path_factory)


@pytest.fixture(scope="session")
def multilingual_model(tmp_path_factory):
    return _fetched("multilingual", tmp_path_factory)


def _fetched(embedding, tmp_path_factory):
    settings = Settings(str(TOOLS), embedding=embedding)
    TOOLS.mkdir(exist_ok=True)
    with holding(str(TOOLS), "model", wait=-1):
        if not model_folder(settings):
            home = str(tmp_path_factory.mktemp("download"))
            result = subprocess.run(
                [sys.executable, "-c", _FETCH, settings.home, embedding],
                env={"HOME": home, "USERPROFILE": home, **SYSTEM_SETTINGS, **DOWNLOAD_SETTINGS},
                capture_output=True,
                text=True,
                check=False,
            )
            if result.returncode:
                (pytest.fail if IN_CI else pytest.skip)(f"No embedding model: {result.stderr[-400:]}")
    return model_folder(settings)
