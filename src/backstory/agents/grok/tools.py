"""Grok's tool calls, and what the user said in their results."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from backstory.agents.kit import calls, turns
from backstory.agents.kit.actions import did
from backstory.agents.kit.events import Did, Said

# The result of a call that the user refused with a message. That message is logged next.
NOT_RUN = "The user elected to avoid running the "
_PLAN_REJECTED = "The user wants to revise the plan. The user said:\n"


class Call(NamedTuple):
    """What is kept of a call until its result comes."""

    started: calls.Started
    questions: tuple[int, ...] = ()  # the length of each question that it puts to the user


def action(session: str, key: str, tool: str, arguments: Any, at: int | None) -> Did:
    """The action for a call. An MCP tool is unwrapped from `use_tool`, through which Grok calls them all."""
    if isinstance(arguments, dict):
        if (tool == "use_tool" or "tool_input" in arguments) and isinstance(arguments.get("tool_name"), str):
            return did(session, key, arguments["tool_name"], arguments.get("tool_input"), at)
        arguments = {name: value for name, value in arguments.items() if name != "variant"}
    return did(session, key, tool, arguments, at)


def awaiting(made: Did, arguments: Any) -> Call:
    asked = (
        arguments.get("questions")
        if made.tool == "ask_user_question" and isinstance(arguments, dict)
        else None
    )
    return Call(calls.started(made), tuple(len(each["question"]) for each in asked or ()))


def said_in(session: str, call: Call, output: str, at: int | None) -> Iterator[Said]:
    """The answers, or the reason for refusing a plan, in a call's result."""
    if call.questions:
        yield from turns.answered(session, call.started.key, turns.quoted_answers(output, call.questions), at)
    elif call.started.tool == "exit_plan_mode" and output.startswith(_PLAN_REJECTED):
        yield turns.rejection(session, call.started.key, output.removeprefix(_PLAN_REJECTED), at)
