"""Cursor's tool calls, in the names that `actions` knows."""

import json
from collections.abc import Iterator
from typing import Any

from backstory.agents.kit import turns
from backstory.agents.kit.actions import did
from backstory.agents.kit.events import Did, Said
from backstory.agents.kit.jsonl import text_of

_ALIASES = {
    "relativeWorkspacePath": "path",
    "targetFile": "path",
    "target_directory": "path",
    "glob_pattern": "pattern",
    "search_term": "query",
    "contents": "content",
}


def decoded(value: Any) -> Any:
    """The object that a string holds as JSON, as Cursor often stores it; any other value as it is."""
    try:
        return json.loads(value) if isinstance(value, str) and value.startswith("{") else value
    except (ValueError, RecursionError):
        return None


def action(session: str, key: str, tool: str, arguments: Any, at: int | None) -> Did:
    arguments = decoded(arguments)
    if isinstance(arguments, dict) and isinstance(arguments.get("toolName"), str):
        # An MCP call wraps the server's own tool and arguments.
        if server := arguments.get("server") or arguments.get("providerIdentifier"):
            tool = f"mcp_{server}_{arguments['toolName']}"
        arguments = decoded(arguments.get("arguments") or arguments.get("args"))
    if isinstance(arguments, dict):
        arguments = {_ALIASES.get(name, name): value for name, value in arguments.items()}
    return did(session, key, tool, arguments, at)


def plan(call: Did, arguments: Any) -> Iterator[Said]:
    """The plan that a call writes, if it writes one."""
    if call.tool in ("create_plan", "CreatePlan") and isinstance(arguments := decoded(arguments), dict):
        yield turns.plan(call.session, call.key, text_of(arguments.get("plan")), call.at)


def answers(arguments: Any, result: Any, extra: Any) -> list[tuple[str, str]]:
    """Each question of an `ask_question` call, with the labels chosen and the text typed."""
    given = {str(each.get("questionId")): each for each in _objects(result, "answers")}
    drafts = extra.get("freeformTexts") if isinstance(extra, dict) else None
    drafts = drafts if isinstance(drafts, dict) else {}
    pairs = []
    for question in _objects(arguments, "questions"):
        parts = []
        if answer := given.get(name := str(question.get("id"))):
            chosen = text_of(answer.get("selectedOptionIds") or answer.get("selectedOptionId")).split("\n")
            parts = [each.get("label") for each in _objects(question, "options") if each.get("id") in chosen]
            parts.append(answer.get("freeformText") or drafts.get(name) or None)
        pairs.append((text_of(question.get("prompt")), text_of(parts)))
    return pairs


def _objects(value: Any, name: str) -> list[dict[str, Any]]:
    listed = value.get(name) if isinstance(value, dict) else None
    return [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []
