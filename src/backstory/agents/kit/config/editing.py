"""Making an edit in a document, and taking it out again."""

from collections.abc import Iterator
from typing import Any

from backstory.agents.kit.config import Add, Edit, Keys, Put
from backstory.agents.kit.config.document import MISSING, Document, is_empty, value_at


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _strings(child)


def _items(data: Any, keys: Keys) -> list[Any]:
    found = value_at(data, keys)
    return found if isinstance(found, list) else []


def _is_ours(item: Any, edit: Add) -> bool:
    return edit.mark in " ".join(_strings(item)) if edit.mark else bool(item == edit.value)


def _leaves(keys: Keys, value: Any) -> Iterator[tuple[Keys, Any]]:
    if isinstance(value, dict) and value:
        for key, child in value.items():
            yield from _leaves((*keys, key), child)
    else:
        yield keys, value


def is_made(data: Any, edit: Edit) -> bool:
    if isinstance(edit, Put):
        return all(value_at(data, keys) == value for keys, value in _leaves(edit.keys, edit.value))
    # Strings alone are compared, so that a timeout the user has tuned stays.
    wanted = set(_strings(edit.value))
    return any(_is_ours(item, edit) and wanted <= set(_strings(item)) for item in _items(data, edit.keys))


def make(document: Document, edit: Edit) -> None:
    if is_made(document.data, edit):
        return
    if isinstance(edit, Add):
        _drop(document, edit.keys, edit)
        document.set((*edit.keys, len(_items(document.data, edit.keys))), edit.value)
    elif isinstance(document.get(edit.keys), dict):
        for keys, value in _leaves(edit.keys, edit.value):
            if document.get(keys) != value:
                document.set(keys, value)
    else:
        document.set(edit.keys, edit.value)


def _drop(document: Document, keys: Keys, edit: Add) -> bool:
    ours = [index for index, item in enumerate(_items(document.data, keys)) if _is_ours(item, edit)]
    for index in reversed(ours):
        handlers = (*keys, index, "hooks")
        if all(_is_ours(handler, edit) for handler in _items(document.data, handlers)):
            document.delete((*keys, index))
        else:  # the user has a handler of their own in this group
            _drop(document, handlers, edit)
    return bool(ours)


def undo(document: Document, edit: Edit, original: Any) -> None:
    """Takes an edit out. `original` is the data from before it was made, or MISSING if that is not known."""
    if isinstance(edit, Add):
        theirs = not edit.mark and edit.value in _items(original, edit.keys)
        if theirs or not _drop(document, edit.keys, edit):
            return
        _prune(document, edit.keys, original)
        return
    if edit.needed_by and (theirs := document.get(edit.needed_by)) is not MISSING and not is_empty(theirs):
        return
    current, earlier = document.get(edit.keys), value_at(original, edit.keys)
    if current is MISSING or (edit.shared and (original is MISSING or current != edit.value)):
        return
    if earlier is MISSING or not edit.shared:
        document.delete(edit.keys)
        _prune(document, edit.keys[:-1], original)
    elif earlier != current:
        document.set(edit.keys, earlier)


def _prune(document: Document, keys: Keys, original: Any) -> None:
    """Removes the containers that only the edit needed."""
    while keys and (is_empty(current := document.get(keys)) or current is MISSING):
        earlier = value_at(original, keys)
        if earlier is not MISSING:
            if is_empty(earlier) and current != earlier:
                document.set(keys, earlier)
            return
        if current is not MISSING:
            document.delete(keys)
        keys = keys[:-1]
