"""The plugin's files say what the package says."""

import json
import tomllib

import pytest
from support.user import REPOSITORY

from backstory.agents import named
from backstory.agents.kit.config import Add, Launcher, skill_file

PLUGIN = REPOSITORY / "plugin"


def _shape(group):
    return group.get("matcher"), [handler["timeout"] for handler in group["hooks"]]


@pytest.mark.parametrize(("agent", "folder"), [("claude-code", ".claude-plugin"), ("codex", ".codex-plugin")])
def test_it_has_the_version_and_the_hooks_of_a_connection(user, agent, folder):
    manifest = json.loads((PLUGIN / folder / "plugin.json").read_text())
    assert (
        manifest["version"]
        == tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]["version"]
    )
    hooks = json.loads((PLUGIN / manifest["hooks"]).read_text())["hooks"]
    edits = named(agent).part("wiring").WIRING.files(user.env, Launcher("backstory"))[0].edits
    connected = {each.keys[1]: each.value for each in edits if isinstance(each, Add) and each.mark}
    assert {event: _shape(groups[0]) for event, groups in hooks.items()} == {
        event: _shape(group) for event, group in connected.items()
    }


def test_its_skill_is_the_usual_one_but_left_to_the_person():
    text = (PLUGIN / "skills" / "backstory" / "SKILL.md").read_text("utf-8")
    assert text.replace("disable-model-invocation: true\n", "") == skill_file("").text
