"""The record by which the user marks a recap or a fix as wrong. `store/archive/corrections.py` reads it."""

from backstory.store.records.history import Body


class CorrectionChange(Body, kw_only=True):
    """Marks a session's recap, or the fix of one of its steps, as wrong or right. The latest record stands."""

    KIND = "correction"

    project: str | None
    session: str  # `agent/id`
    step: str | None  # the failed one; None for the recap
    wrong: bool
    text: str  # what the user says instead, if anything
