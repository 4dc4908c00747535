"""Records as they are stored, and reading them back."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, ClassVar, NamedTuple, TypeVar

import msgspec

from backstory.store.database import Store, Values


class Body(msgspec.Struct):
    """What a record says. Fields that a later version adds stay in the stored JSON."""

    KIND: ClassVar[str]


_Typed = TypeVar("_Typed", bound=Body)


class Record(NamedTuple):
    """One change to a target, such as an entry or a project. The body is JSON, as its writer sent it."""

    id: str
    device: str
    clock: int
    at: int
    kind: str
    target: str
    body: Mapping[str, Any]


def select(store: Store, rest: str, values: Values = ()) -> list[Record]:
    """For the store's own modules: `rest` follows `FROM records`."""
    return store.select(Record, f"SELECT * FROM records {rest}", values, body=json.loads)


def everything(store: Store) -> list[Record]:
    return select(store, "ORDER BY clock, device")


def of_target(store: Store, target: str, shape: type[_Typed]) -> list[tuple[Record, _Typed]]:
    """A target's records of one kind, oldest first, each with its typed body."""
    found = []
    for record in select(
        store, "WHERE target = ? AND +kind = ? ORDER BY clock, device", (target, shape.KIND)
    ):
        # A version that did not know the kind stored its records unchecked.
        with suppress(msgspec.ValidationError):
            found.append((record, msgspec.convert(record.body, shape)))
    return found


def given(body: Body) -> dict[str, Any]:
    """The fields of a body that are set."""
    return dict(msgspec.to_builtins(body))
