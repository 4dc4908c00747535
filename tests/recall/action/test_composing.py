"""What the sources bring at a tool call comes once for each context, within the budget."""

import json

import pytest

from backstory.app.hooks import answering
from backstory.model import Item
from backstory.recall import ledger
from backstory.recall.action import composing, sources
from backstory.recall.render import Line
from backstory.settings import Settings
from backstory.store.database import open_store


@pytest.fixture
def hook(user, monkeypatch):
    """Answers Claude Code's hook, with a source that brings an item for each word of a command or an error."""

    def echo(ask, call, meaning):
        return [
            [Line(f"- {word} {'and so on ' * 20}", Item(word))]
            for word in (call.error or call.command).split()
        ]

    monkeypatch.setattr(sources, "SOURCES", (sources.Source(echo),))
    with open_store(str(user.data)) as store:

        def run(command, event="PreToolUse", **fields):
            payload = {
                "hook_event_name": event,
                "session_id": "s",
                "cwd": str(user.home),
                "tool_name": "Bash",
            }
            payload |= {"tool_input": {"command": command}, "tool_use_id": "toolu_1", **fields}
            call = answering.parse("claude-code", json.dumps(payload).encode(), {})
            answered = answering.answer(store, Settings(str(user.data)), call, {})
            ledger.record(store, answered.recalls)
            return answered

        yield run


def items(answered):
    return [item.id for recall in answered.recalls for item in recall.items]


def test_an_item_comes_once_for_each_context(hook):
    assert items(hook("one two one")) == ["one", "two"]
    assert hook("two") == answering.Answer("", [])
    assert items(hook("two", agent_id="a029111ad27571ae4")) == ["two"]
    assert items(hook("one", "PostToolUseFailure", error="two three")) == ["three"]
    hook("", "SessionStart", source="compact")
    assert items(hook("two")) == ["two"]


def test_calls_keep_within_their_own_budget_and_the_sessions(hook):
    answers = [hook(" ".join(f"word{call}x{each}" for each in range(30))) for call in range(12)]
    spent = [recall.tokens for answered in answers for recall in answered.recalls]
    assert max(spent) <= composing.CALL_BUDGET
    assert composing.SESSION_BUDGET - 150 < sum(spent) <= composing.SESSION_BUDGET
    assert answers[-1].reply == ""


def test_the_ledger_names_the_call_and_the_reply_decides_nothing(hook):
    answered = hook("one")
    (recall,) = answered.recalls
    assert (recall.kind, recall.tool, recall.action[:4]) == ("action", "Bash", "act_")
    assert set(json.loads(answered.reply)["hookSpecificOutput"]) == {"hookEventName", "additionalContext"}
