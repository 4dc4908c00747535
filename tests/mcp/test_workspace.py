import pytest
from mcp.types import ListRootsResult, Root
from support.mcp_client import mcp_tools

from backstory.app.tools.calling import Caller
from backstory.app.tools.workspace import placed
from backstory.errors import InvalidInputError


@pytest.fixture
def saved_in(user, monkeypatch):
    """The `cwd` that `remember` gets from a server started in the home folder."""

    def saved_in(agent="cursor", roots=(), started=user.home, env=None, **arguments):
        monkeypatch.chdir(started)
        variables = user.env | {name: str(value) for name, value in (env or {}).items()}
        call = placed(lambda name, values, caller: values["cwd"], variables)
        return call("remember", {"cwd": ""} | arguments, Caller(agent, None, lambda: list(map(str, roots))))

    return saved_in


def test_the_workspace_comes_from_roots_then_variables_then_the_start(user, saved_in):
    one, two = user.repository("one, and a comma"), user.repository("two")
    assert saved_in(roots=[one], started=two, env={"WORKSPACE_FOLDER_PATHS": two}) == str(one)
    assert saved_in(roots=[user.home], started=two, env={"WORKSPACE_FOLDER_PATHS": one}) == str(one)
    assert saved_in("claude-code", roots=[one, two], env={"CLAUDE_PROJECT_DIR": two}) == str(two)
    assert saved_in("claude-code", roots=[one], env={"CLAUDE_PROJECT_DIR": two}) == str(one)
    assert saved_in("codex", started=one, env={"CLAUDE_PROJECT_DIR": two}) == str(one)


def test_in_doubt_nothing_is_saved_and_cwd_is_asked_for(user, saved_in):
    one, two = user.repository("one"), user.repository("two")
    (own := user.home / ".cursor").mkdir()
    for doubt in (
        {},
        {"started": "/"},
        {"started": own},
        {"roots": [one, two], "started": one},
        {"env": {"WORKSPACE_FOLDER_PATHS": f"{one},{two}"}},
        {"env": {"WORKSPACE_FOLDER_PATHS": "${workspaceFolder}"}},
    ):
        with pytest.raises(InvalidInputError, match=r"Nothing was saved.*`cwd`"):
            saved_in(**doubt)
    assert saved_in(cwd=str(user.home)) == str(user.home)
    assert saved_in(domain="python") == saved_in(env={"BACKSTORY_DOMAIN": "python"}) == ""


def test_an_excluded_workspace_is_refused_whatever_cwd_says(user, saved_in):
    secret, other = user.repository("secret"), user.repository("other")
    with pytest.raises(InvalidInputError, match="exclude_directories"):
        saved_in(roots=[secret], env={"BACKSTORY_EXCLUDE_DIRECTORIES": secret}, cwd=str(other))


def test_a_real_client_is_asked_for_its_roots_at_each_call(user):
    folders = [user.repository("glaze shop"), user.repository("kiln")]
    opened = iter(folders)

    async def roots(context):
        return ListRootsResult(roots=[Root(uri=next(opened).as_uri())])

    with mcp_tools(user, user.home, "an-editor", list_roots_callback=roots, mode="legacy") as tools:
        for folder in folders:
            tools.call("remember", text=f"This is {folder.name}")
    for folder in folders:
        listed = user.json("entries", cwd=folder)["entries"]
        assert [each["text"] for each in listed] == [f"This is {folder.name}"]
