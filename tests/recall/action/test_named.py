"""Entries without triggers come at the tool calls that they speak of."""

import pytest

from backstory.memory.entries import Draft, remember
from backstory.model import Scope, ToolCall, Triggers
from backstory.recall.action import named, sieve
from backstory.recall.ask import Ask, scope_of
from backstory.settings import Settings

VPN = "`make deploy` needs the office VPN"


@pytest.fixture
def brings(store, user):
    """Saves an entry, and says whether a command or a path brings it. What does must also pass the sieve."""
    project = user.repository("acme")
    here = scope_of(store, None, str(project), record=True)

    def run(text, command="", path="", **fields):
        entry = remember(store, Draft(text, **{"scope": here, **fields}), here, keep_similar=True).entry
        call = ToolCall("Tool", command, (str(project / path),) if path else ())
        groups = named.groups(Ask(store, Settings(""), here, cwd=str(project)), call, None)
        sieve.write(str(user.home), [], named.patterns(store))
        assert not groups or sieve.may_match(sieve.rules(str(user.home), []), call)
        return [line.item.id for (line,) in groups] == [entry.id]

    return run


@pytest.mark.parametrize(
    ("text", "call", "fields"),
    [
        (VPN, {"command": "cd api && sudo make deploy ENV=live"}, {}),
        ("helm rollback keeps the old secrets", {"command": "helm rollback web 3"}, {"kind": "lesson"}),
        ("`git gc` takes an hour here", {"command": "git -C ../acme gc"}, {}),
        ("tax/tables.py is generated", {"path": "src/tax/tables.py"}, {}),
        ("Never edit anything in gen/", {"path": "gen/api/client.go"}, {"kind": "boundary"}),
        ("修改 config/app.yml 之后要重启", {"path": "config/app.yml"}, {"kind": "lesson"}),
        ("Always run the linter before pushing", {"command": "git push"}, {"kind": "preference"}),
        (
            "Run the linter before committing",
            {"command": "git commit -m 'Add a page'"},
            {"kind": "lesson", "cues": ["commit it", "ready to commit"]},
        ),
    ],
)
def test_what_comes(brings, text, call, fields):
    assert brings(text, **call, **fields)


@pytest.mark.parametrize(
    ("text", "call"),
    [
        (VPN, {"command": "make build"}),
        (VPN, {"command": "echo 'make deploy'"}),
        (VPN, {"command": "grep -r make deploy"}),
        ("Back up with `git push mirror archive`", {"command": "git push origin main"}),
        ("`npm ci` fails behind the proxy", {"command": "npm ci"}),
        ("tax/tables.py is generated", {"path": "ui/tables.py"}),
        ("Phones get push notifications through a relay", {"command": "git push"}),
    ],
)
def test_what_stays_away(brings, text, call):
    assert not brings(text, **call)


def test_an_entry_with_a_trigger_keeps_to_it(brings):
    assert not brings(VPN, "make deploy", triggers=Triggers(("make release",)))


def test_another_projects_preference_stays_away(brings, store, user):
    elsewhere = scope_of(store, None, str(user.repository("other")), record=True)
    assert not brings(f"Remember that {VPN}", "make deploy", kind="preference", scope=elsewhere)
    assert brings(VPN, "make deploy", scope=Scope(domain="ops"))


def test_a_word_of_an_entry_passes_the_sieve_only_as_a_subcommand(brings, user):
    brings("Always run the linter before pushing", "true", kind="preference")
    rules = sieve.rules(str(user.home), [])
    calls = [ToolCall("Read", paths=("/src/push.py",)), ToolCall("Bash", "grep push linter.py")]
    assert not any(sieve.may_match(rules, call) for call in calls)


def test_a_hook_hands_it_over_once_and_feedback_stops_it(user):
    project = user.repository("acme")
    entry = user.remember(VPN, cwd=project)
    assert user.tool(project, command="make lint") == ("", "")
    assert VPN in user.tool(project, command="make deploy")[0]
    assert user.tool(project, command="make deploy") == ("", "")
    (recall,) = user.json("recalls", cwd=project)["recalls"]
    user.run("feedback", recall["id"], entry, cwd=project)
    assert user.tool(project, command="make deploy", session="another") == ("", "")
