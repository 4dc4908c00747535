"""The records of an entry's triggers. They hold for all its versions, whichever they were written to."""

import json
from collections.abc import Sequence
from contextlib import suppress

import msgspec

from backstory.model import USER, Triggers
from backstory.store.database import Store
from backstory.store.records import history
from backstory.store.records.history import Body


class TriggerChange(Body, kw_only=True):
    """Adds or removes one trigger of an entry or a suggestion. The latest record for each pattern stands."""

    KIND = "trigger"

    on: str  # "command", "path", or "hold", which has no pattern
    text: str  # the pattern, under a name that release 197f2ad redacts
    active: bool
    author: str


def of_targets(store: Store, targets: Sequence[str]) -> Triggers:
    """The triggers that the records of these targets leave standing."""
    where = "WHERE target IN (SELECT value FROM json_each(?)) AND +kind = ? ORDER BY clock, device"
    active: dict[tuple[str, str], bool] = {}
    for record in history.select(store, where, (json.dumps(targets), TriggerChange.KIND)):
        with suppress(msgspec.ValidationError):  # as in `history.of_target`
            change = msgspec.convert(record.body, TriggerChange)
            if change.on != "hold" or change.author == USER:
                active[change.on, change.text] = change.active
    commands, paths, holds = (
        tuple(text for (on, text), is_active in active.items() if is_active and on == wanted)
        for wanted in ("command", "path", "hold")
    )
    return Triggers(commands, paths, bool(holds and (commands or paths)))


def give_to_current(store: Store, versions: Sequence[str]) -> None:
    """Derives the triggers of an entry, whose `versions` begin with the current one."""
    triggers = of_targets(store, versions)
    column = json.dumps(triggers, ensure_ascii=False) if any(triggers) else None
    store.run(
        """UPDATE entries SET triggers = iif(id = ?1, ?2, NULL)
           WHERE id IN (SELECT value FROM json_each(?3)) AND triggers IS NOT iif(id = ?1, ?2, NULL)""",
        (versions[0], column, json.dumps(versions)),
    )
