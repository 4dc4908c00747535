"""Telling what a person typed from what Hermes writes in their name, in hooks and logs alike."""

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

_OLD_MARK = "[SYSTEM:"  # where later versions write "[IMPORTANT:"
_OLD_NOTE = re.compile(r"\[SYSTEM:[^\n]*\]\n\n")
_OTHER_PREFIXES = (
    _OLD_MARK,
    "[IMPORTANT: Watch patterns disabled",
    "[IMPORTANT: Watch-pattern ",
    "[Continuing toward ",
    "[Cron delivery: ",
    "[Delivered from ",
    "[Session was just handed off",
    "You just executed tool calls but returned an empty response.",
    "Continue from the compressed conversation context above.",
)
# Another model's description of an attached image, which stands before the person's words.
_IMAGES = re.compile(r"(?:\[The user (?:attached|sent) an image.*?\](?:\n\n|\Z))*", re.DOTALL)
_ATTACHMENTS = re.compile(r"\n\n--- (?:Context Warnings|Attached Context) ---\n")
_AUTO_LOADED = re.compile(r'\[(?:IMPORTANT|SYSTEM): The "[^"\n]*" skill is auto-loaded')

_SUMMARIES = ("[CONTEXT COMPACTION", "[CONTEXT SUMMARY]:")
_SUMMARY_END = re.compile(r"--- END OF CONTEXT SUMMARY[^\n]*")
_PRIOR = "[PRIOR CONTEXT"


def typed(text: str) -> str:
    """The person's own words in a user message; empty if it is all Hermes's."""
    return second_pass(first_pass(text))


def first_pass(text: str) -> str:
    """A user message without Hermes's commonest additions.

    Only messages with something left are counted for keys, so a new rule belongs in `second_pass`.
    """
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


def second_pass(text: str) -> str:
    """The person's own words in what `first_pass` left."""
    if has_auto_loaded_skill(text):
        return ""
    if text.startswith(_OLD_MARK):
        current = "[IMPORTANT:" + text.removeprefix(_OLD_MARK)
        if (known := first_pass(current)) != current:
            text = known
        elif (note := _OLD_NOTE.match(text)) and "skill" not in note[0]:
            text = text[note.end() :]
    text = _ATTACHMENTS.split(_IMAGES.sub("", text, count=1) if text.startswith("[The user ") else text)[0]
    return "" if text.startswith(_OTHER_PREFIXES) else text.strip()


def has_auto_loaded_skill(text: str) -> bool:
    """Whether a gateway put a skill's text before the person's words. Nothing marks where it ends."""
    return bool(_AUTO_LOADED.match(text))


def split_summary(text: str) -> tuple[str, str] | None:
    """A compaction's summary and the real message, if any, that shares its row; None for any other row."""
    text = text.lstrip()
    if text.startswith(_PRIOR):
        message, _, rest = text.partition("\n")[2].partition("[END OF PRIOR CONTEXT")
        return _summary(_SUMMARY_END.split(rest.partition("]")[2])[0]), message.strip()
    if text.startswith(_SUMMARIES):
        summary, *after = _SUMMARY_END.split(text, maxsplit=1)
        return _summary(summary), "".join(after).strip()
    return None


def _summary(text: str) -> str:
    """A summary without the instruction to the model that is its first line."""
    text = text.strip()
    if text.startswith("[CONTEXT SUMMARY]:"):
        return text.removeprefix("[CONTEXT SUMMARY]:").strip()
    return text.partition("\n")[2].strip()
