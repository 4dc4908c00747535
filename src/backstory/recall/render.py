"""Writing items as lines, and fitting lines into a budget of tokens."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from backstory.memory import stale
from backstory.model import CUT, LEARNT, RULE_KINDS, Entry, Item, RecallKind
from backstory.recall.ask import Ask, Handover
from backstory.text import times, tokens
from backstory.text.clean import one_line
from backstory.text.fence import fence, neutralise

# Stands in for an id while a block is measured: no real one takes more tokens.
_COSTLIEST_ID = "rcl_" + "a1" * 6


class Line(NamedTuple):
    text: str  # begins with "- ", "# " or "> "
    item: Item | None = None
    is_the_users: bool = False  # an entry that the user wrote or pinned
    is_pinned: bool = False
    is_cut: bool = False  # an entry that does not fit the line

    @property
    def cost(self) -> int:
        return _cost(self.text)


@lru_cache(200)  # fitting a brief asks many times for each line
def _cost(text: str) -> int:
    return tokens.count(neutralise(text) + "\n")


class Section(NamedTuple):
    title: str
    lines: Sequence[Line]
    total: int  # how many there are, listed or not
    share: float  # of the room, kept for this section however much the others have
    least: int = 0  # how many of its first lines are kept, even beyond its share
    fixed: int = 0  # how many of its first lines are kept, even if the others lose their shares


def entry_lines(ask: Ask, found: Sequence[Entry], chars: int) -> list[Line]:
    """A line for each entry, which says so if a path that it names is gone."""
    return [entry_line(entry, chars) for entry in stale.marked(ask.store, found, ask.cwd)]


def entry_line(entry: Entry, chars: int, origin: str = "") -> Line:
    """An entry as one line of a recall. It is dated unless it is a rule, which holds whatever its age."""
    date = "" if entry.kind in RULE_KINDS else times.day(entry.at)
    learnt = "learnt, not reviewed" if entry.author == LEARNT and not entry.is_the_users else ""
    label = ", ".join(
        filter(None, (entry.kind, date, origin, learnt, entry.staleness and f"stale: {entry.staleness}"))
    )
    text = f"{entry.first_line} — {entry.body}" if entry.body else entry.text
    shown = one_line(text, chars)
    is_cut = shown != one_line(text, len(text))
    return Line(f"- {entry.id} ({label}) {shown}", Item(entry.id), entry.is_the_users, entry.pinned, is_cut)


def room(heading: str, budget: int) -> int:
    """The tokens that a block with this heading leaves for its lines."""
    return budget - tokens.count(fence(_COSTLIEST_ID, heading, []))


def cost(lines: Iterable[Line]) -> int:
    return sum(line.cost for line in lines)


def fitting(lines: Sequence[Line], room: int) -> list[Line]:
    """As many of the first lines as fit."""
    kept = []
    for line in lines:
        if (room := room - line.cost) < 0:
            break
        kept.append(line)
    return kept


def share_out(sections: Sequence[Section], room: int) -> list[Line]:
    """Fits sections into `room` tokens: each gets its share, and what is left goes to the earlier ones."""
    sections = [section for section in sections if section.lines]
    room -= sum(_title(section, 0).cost for section in sections)
    kept = [
        max(fitting(section.lines, int(room * section.share)), list(section.lines[: section.least]), key=len)
        for section in sections
    ]
    for index, section in enumerate(sections):
        others = sum(line.cost for each, lines in enumerate(kept) if each != index for line in lines)
        kept[index] = max(
            fitting(section.lines, room - others), list(section.lines[: section.fixed]), key=len
        )
    return [
        line
        for section, lines in zip(sections, kept, strict=True)
        for line in (_title(section, len(lines)), *lines)
    ]


def _title(section: Section, listed: int) -> Line:
    more = section.total - listed
    return Line(f"# {section.title} ({more} more)" if more > 0 else f"# {section.title}")


def block(recall: str, kind: RecallKind, heading: str, lines: Sequence[Line], budget: int) -> Handover:
    text = fence(recall, heading, [line.text for line in lines])
    items = (
        line.item._replace(marks=CUT) if line.is_cut and kind == "brief" else line.item
        for line in lines
        if line.item
    )
    return Handover(recall, kind, text, tuple(dict.fromkeys(items)), tokens.count(text), budget)
