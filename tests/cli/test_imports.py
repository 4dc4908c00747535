"""The commands that run most often load none of the code that reads logs, erases or upgrades."""

import pytest
from support.talk import log

HEAVY = {
    "msgspec",
    "pydantic_core",
    "numpy",
    "subprocess",
    "backstory.store.journal",
    "backstory.archive.ingest",
}


@pytest.mark.parametrize("command", [["sync"], ["search", "kiosk"]])
def test_with_nothing_new_a_command_imports_little(user, command):
    shop = user.repository("shop")
    log(user, shop, "s", "The kiosk is down")
    user.run("sync")
    ran = user.run(*command, cwd=shop, env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert "backstory.store.database" in imported
    assert not imported & HEAVY
