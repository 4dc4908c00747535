"""The records of a suggestion: an agent's request, and the user's verdict. A model's proposal is derived here too."""

from msgspec import UNSET, UnsetType

from backstory.model import LEARNT, RULE_KINDS
from backstory.store.database import Store
from backstory.store.memory import suggestions
from backstory.store.records import history, learning
from backstory.store.records.history import Body, Record

# An agent was refused, so its request ranks with the plainest of rules.
_PROPOSAL_WEIGHT = 3
# Above any sentence that was only noticed, so that a model's wording of it, with its cues, is the one shown.
_LEARNT_WEIGHT = 10


class SuggestionChange(Body, kw_only=True):
    """With a `verdict`, the decision on every wording of a gist in a scope. Without one, a proposal.

    The verdict "waiting" takes back those before it. Release 197f2ad passes it on, and keeps to the earlier one.
    """

    KIND = "suggestion"

    gist: str
    project: str | None
    domain: str | None
    verdict: str | UnsetType = UNSET
    reason: str | UnsetType = UNSET
    kind: str | UnsetType = UNSET
    text: str | UnsetType = UNSET
    author: str | UnsetType = UNSET
    cues: list[str] = []
    entry: str | None = None  # the one to supersede or forget; with a verdict, the one that accepting changed

    def __post_init__(self) -> None:
        if self.verdict is UNSET and UNSET in (self.reason, self.kind, self.text, self.author):
            raise ValueError("a proposal needs a reason, a kind, a text and an author")


def derive(store: Store, changed: Record) -> None:
    target = changed.target
    store.run("DELETE FROM verdicts WHERE target = ?", (target,))
    is_purged = suggestions.is_purged(store, target)
    store.run("DELETE FROM suggestions WHERE id = ? AND (step IS NULL OR ?)", (target, is_purged))
    for record, proposal in history.of_target(store, target, learning.Proposal):
        if not learning.is_withdrawn(store, target):
            suggestions.insert(store, _row(record, proposal))
    for record, change in history.of_target(store, target, SuggestionChange):
        values = history.given(change) | {"id": target, "at": record.at, "weight": _PROPOSAL_WEIGHT}
        if change.verdict is UNSET:
            suggestions.insert(store, values)
        else:
            if change.verdict == "waiting":
                store.run("DELETE FROM verdicts WHERE target = ?", (target,))
            store.run(
                "INSERT OR IGNORE INTO verdicts VALUES (:gist, :id, :project, :domain, :verdict)", values
            )
            # A device of another version may have made another gist of the same words.
            store.run(
                """UPDATE suggestions SET gist = :gist WHERE gist != :gist
                   AND (gist, project, domain) IS (SELECT gist, project, domain FROM suggestions WHERE id = :id)""",
                values,
            )


def _row(record: Record, proposal: learning.Proposal) -> dict[str, object]:
    is_rule = proposal.kind in RULE_KINDS
    return history.given(proposal) | {
        "id": record.target,
        "at": record.at,
        "domain": None,
        "reason": "learnt",
        "author": LEARNT,
        "weight": _LEARNT_WEIGHT + (2 * min(len(proposal.sources), 4) if is_rule else 0),
        "quotation": proposal.quote,
    }
