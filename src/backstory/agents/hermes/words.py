"""Telling what a person typed from what Hermes put in their mouth, in hooks and logs alike."""

import re

_MACHINE_PREFIXES = (
    "[System:",
    "[IMPORTANT: Background process",
    "[IMPORTANT: MCP servers",
    "[Background process",
    "[ASYNC DELEGATION",
    "[Your active task list",
    "Review the conversation above and ",
    "You've reached the maximum number of tool-calling iterations",
)
# Notes that stand before the person's own words.
_LEADING_NOTES = re.compile(
    r"(?:\[(?:System note:|Note: model was|Replying to|Triggering message id:|IMPORTANT: You are running as)"
    r".*?\](?:\n\n|\Z))*",
    re.DOTALL,
)
_TASK_LIST = "\n\n[Your active task list"

_SKILL = re.compile(r'\[IMPORTANT: The user has invoked the (?:"([^"\n]*)" skill( bundle)?)?')
_AFTER_SKILL = "instruction alongside the skill invocation: "

_SUMMARIES = ("[CONTEXT COMPACTION", "[CONTEXT SUMMARY]:")
_SUMMARY_END = re.compile(r"--- END OF CONTEXT SUMMARY[^\n]*")
_PRIOR = "[PRIOR CONTEXT"


def typed(text: str) -> str:
    """The person's own words in a user message; none if it is all Hermes's."""
    text = text.strip()
    if notes := _LEADING_NOTES.match(text):
        text = text[notes.end() :].lstrip()
    if skill := _SKILL.match(text):
        if skill[2]:
            request = text.partition("\nUser instruction: ")[2].partition("\n\n[Loaded as part of")[0]
        else:
            _, found, request = text.rpartition(_AFTER_SKILL)
            request = request.partition("\n\n[Runtime note:")[0] if found else ""
        return (f"/{skill[1].lstrip('/')} {request}" if skill[1] else request).strip()
    return "" if text.startswith(_MACHINE_PREFIXES) else text.partition(_TASK_LIST)[0]


def beside_summary(text: str) -> str | None:
    """The real message that shares a row with a compaction's summary, "" for a summary alone, else None."""
    text = text.lstrip()
    if text.startswith(_PRIOR):
        return text.partition("\n")[2].partition("[END OF PRIOR CONTEXT")[0].strip()
    if text.startswith(_SUMMARIES):
        end = _SUMMARY_END.search(text)
        return text[end.end() :].strip() if end else ""
    return None
