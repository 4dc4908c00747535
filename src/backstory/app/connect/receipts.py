"""What connecting did to each file, so that it can be undone.

A configuration file may hold tokens, so none of its text enters Backstory's home: its backup lies beside it.
"""

import hashlib
import json
import os
from typing import Any, NamedTuple

from backstory.agents.kit.config import Add, ConfigFile, Edit, Format, OwnedFile, Put, files
from backstory.errors import InvalidInputError


class Receipt(NamedTuple):
    agent: str
    file: ConfigFile | OwnedFile
    original: str | None  # the digest of the backup; None if connecting created the file
    written: str | None
    folders: list[str]  # those that connecting created


def backup_path(path: str) -> str:
    return path + ".backstory-backup"


def digest(text: str | None) -> str | None:
    return None if text is None else hashlib.sha256(text.encode()).hexdigest()


def _path(home: str) -> str:
    return os.path.join(home, "connections.json")


def load(home: str) -> dict[str, Receipt]:
    """The stored receipts, by the path of the file that each describes."""
    receipts = {}
    try:
        for path, saved in json.loads(files.read(_path(home)) or "{}").items():
            format: Format | None = saved["format"]
            edits = [_edit(each) for each in saved["edits"]]
            file = ConfigFile(path, format, edits) if format else OwnedFile(path, saved["feature"], "")
            receipts[path] = Receipt(
                saved["agent"], file, saved["original"], saved["written"], saved["folders"]
            )
    except (ValueError, LookupError, TypeError, AttributeError, InvalidInputError):
        raise InvalidInputError(f"{_path(home)} is damaged. Delete it and try again.") from None
    return receipts


def _edit(saved: dict[str, Any]) -> Edit:
    keys: dict[str, Any] = {name: tuple(saved[name]) for name in ("keys", "needed_by") if name in saved}
    return (Add if "mark" in saved else Put)(**saved | keys)


def save(home: str, receipts: dict[str, Receipt]) -> None:
    saved = {}
    for path, receipt in receipts.items():
        fields = receipt._asdict()
        file = fields.pop("file")
        if isinstance(file, ConfigFile):
            saved[path] = {**fields, "format": file.format, "edits": [edit._asdict() for edit in file.edits]}
        else:
            saved[path] = {**fields, "format": None, "edits": [], "feature": file.feature}
    files.write(_path(home), json.dumps(saved, indent=2) + "\n")
