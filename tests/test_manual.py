"""The manual keeps up with the product."""

import re
import shlex
import shutil
import subprocess

import click
import pytest
from support.user import ORIGINAL_PATH, PROGRAM, REPOSITORY

from backstory.agents import AGENTS
from backstory.cli.commands import backstory
from backstory.settings import Settings
from scripts import command_reference

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").rglob("*.md"))]
MANUAL = "".join(page.read_text() for page in PAGES)


def test_the_command_reference_is_current():
    assert command_reference.PAGE.read_text() == command_reference.page(), "run scripts/command_reference.py"


@pytest.mark.parametrize("context", list(command_reference.contexts()), ids=lambda each: each.command_path)
def test_every_command_has_an_example(context):
    assert re.search(r"Examples?:.*backstory ", context.command.epilog or "", re.DOTALL)


def test_every_command_line_in_the_manual_uses_options_that_exist():
    lines = re.findall(r"(?:^\$? *|`|Example: )backstory ([a-z][^`#|>\n\\]*)", MANUAL, re.MULTILINE)
    assert len(lines) > 100
    for line in lines:
        command, words = backstory, shlex.split(line) if line.count('"') % 2 == 0 else line.split()
        while isinstance(command, click.Group) and words and (inner := command.get_command(None, words[0])):
            command, words = inner, words[1:]
        assert command is not backstory, line
        known = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
        assert {word for word in words if re.fullmatch("--[a-z-]+", word)} <= known | {"--help"}, line


def test_every_setting_and_agent_is_documented():
    for name in Settings._fields:
        assert f"`{name}`" in MANUAL or f"BACKSTORY_{name.upper()}" in MANUAL, name
    for agent in AGENTS:
        assert f"[`{agent.name}`](#" in (REPOSITORY / "docs" / "agents.md").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def test_bash_completes_commands_and_options(user):
    (user.bin / "backstory").symlink_to(PROGRAM)
    (user.bin / "env").symlink_to(shutil.which("env", path=ORIGINAL_PATH))
    script = """
        eval "$(backstory completion bash)"
        COMP_WORDS=(backstory "$@"); COMP_CWORD=$#
        _backstory_completion backstory; echo "${COMPREPLY[@]}"
    """

    def completed(*words):
        command = [shutil.which("bash", path=ORIGINAL_PATH), "-c", script, "bash", *words]
        return subprocess.run(
            command, env=user.env, capture_output=True, text=True, check=True
        ).stdout.split()

    assert completed("rem") == ["remember"]
    assert completed("remember", "--kind", "le") == ["lesson"]
