"""Telling what a person typed from what Cursor writes in their name, in the editor and in transcripts."""

from backstory.agents.kit.events import Disowned, Said

_BUILD_PLAN = "Implement the plan as specified, it is attached for your reference."
_TASK_ENDED = "Briefly inform the user about the task result"
_SUMMARY = "[Previous conversation summary]:"


def prompt(chat: str, key: str, text: str, at: int | None) -> Said | Disowned:
    """The turn for a message with the user's role."""
    if text.startswith(_SUMMARY):
        return Said(chat, key, "assistant", text.removeprefix(_SUMMARY).strip(), at, "summary")
    if text.startswith(("<system_notification>", _TASK_ENDED, _BUILD_PLAN)):
        return Disowned(chat, key)
    # The Build button sends the plan's title and a fixed instruction.
    title, _, rest = text.partition("\n\n")
    if rest.startswith(_BUILD_PLAN):
        return Said(chat, key, "assistant", title, at, "plan")
    return Said(chat, key, "user", text, at)
