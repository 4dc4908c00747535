"""The turns that explain a change: what was asked, what the agent said before it edited, and what it reported."""

from typing import Literal, NamedTuple

from backstory.archive.recaps import work
from backstory.archive.why.links import Link
from backstory.model import Step
from backstory.store.archive import outline, steps
from backstory.store.database import Store
from backstory.text.phrasing import gist, substance

Part = Literal["request", "proposal", "reply", "reasoning", "outcome"]

_CHARS = 500
_TURNS_READ = 200
_REMARKS = 3
_REASON_WEIGHT = 2.5  # "Now let me update the tests" weighs less


class Quote(NamedTuple):
    part: Part
    turn: Step
    text: str


def of(store: Store, link: Link) -> list[Quote]:
    """In the order in which they were said. They surround the edits, since a commit follows a bare "commit it"."""
    session = link.session.number
    run = work.busiest(link.edits, outline.prompts(store, session)) or [link.step.position]
    before = steps.turns_before(store, session, run[0], _TURNS_READ)
    asked = next((i for i, turn in enumerate(before) if _is_the_users(turn)), len(before))
    parts = _request(before[asked:])
    remarks = [turn for turn in before[:asked] if _is_the_agents(turn)]
    plans = [turn for turn in remarks if turn.form == "plan"]
    weighty = [turn for turn in remarks[:_REMARKS] if substance.weight(turn.text) >= _REASON_WEIGHT]
    if reasons := plans[:1] or sorted(weighty, key=lambda turn: -len(turn.text)):
        parts.append(("reasoning", reasons[0]))
    if reply := outline.reply_after(store, session, run[-1]):
        parts += [("outcome", turn) for turn in steps.starting_with(store, reply.id, 1)]
    return [Quote(part, turn, gist.line(turn.text, _CHARS)) for part, turn in parts]


def _request(turns: list[Step]) -> list[tuple[Part, Step]]:
    """`turns` go back from the user's last. A mere "yes" comes with what it agreed to, and the request before."""
    if not turns:
        return []
    if turns[0].form != "answer" and substance.names_a_task(turns[0].text):
        return [("request", turns[0])]
    prompts = (turn for turn in turns[1:] if _is_the_users(turn) and turn.form != "answer")
    request = next((turn for turn in prompts if substance.names_a_task(turn.text)), None)
    proposal = next(filter(_is_the_agents, turns), None)
    parts: list[tuple[Part, Step | None]] = [
        ("request", request),
        ("proposal", proposal),
        ("reply" if request or proposal else "request", turns[0]),
    ]
    return sorted(((part, turn) for part, turn in parts if turn), key=lambda each: each[1].position)


def _is_the_users(turn: Step) -> bool:
    return turn.role == "user" and turn.form != "shell"


def _is_the_agents(turn: Step) -> bool:
    return turn.role == "assistant" and turn.form in (None, "plan", "question")
