"""The plain words by which a step's role and form are shown."""

_FORMS = {
    "rejection": "reason for refusing",
    "answer": "answer",
    "command": "command",
    "shell": "shell command",
    "question": "question",
    "plan": "plan",
    "recap": "recap",
    "summary": "compaction summary",
}


def of_form(form: str | None) -> str:
    """Empty for a plain turn, and for a form of a later version."""
    return _FORMS.get(form or "", "")


def of_step(role: str, form: str | None, tool: str | None = None) -> str:
    """An action's tool, or who spoke and how, as in "user (answer)"."""
    if tool:
        return "pull request" if form == "pull_request" else tool
    if form == "note":
        return form
    return f"{role} ({label})" if (label := of_form(form)) else role
