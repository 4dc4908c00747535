"""Connecting or disconnecting one file: plan the change, show it, make it."""

import difflib
import os
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from backstory.agents.kit.config import ConfigFile, OwnedFile, editing, files
from backstory.agents.kit.config.document import MISSING, Document
from backstory.app.connect import receipts
from backstory.app.connect.receipts import Receipt, backup_path, digest
from backstory.errors import InvalidInputError
from backstory.model import Env
from backstory.system import programs
from backstory.text.secrets.redact import redact

_COMMAND_SECONDS = 60


class FileChange(NamedTuple):
    """One file's text before and after connecting or disconnecting; None means that it does not exist."""

    agent: str
    file: ConfigFile | OwnedFile
    before: str | None
    after: str | None
    connects: bool
    original: str | None = None  # the file without Backstory
    commands: Sequence[Sequence[str]] = ()  # run in place of writing `after`

    @property
    def is_whole_file_of_ours(self) -> bool:
        """Whether a file of Backstory's own is created or deleted whole, so that no diff need be shown."""
        return isinstance(self.file, OwnedFile) and {self.before, self.after} == {None, self.file.text}

    @property
    def diff(self) -> list[str]:
        # Whole texts are redacted, as a diff can cut a secret off from what gives it away.
        before, after = (redact(text or "").splitlines() for text in (self.before, self.after))
        names = [os.devnull if text is None else self.file.path for text in (self.before, self.after)]
        return list(difflib.unified_diff(before, after, names[0], names[1], n=2, lineterm=""))


def _without_backstory(file: ConfigFile | OwnedFile, text: str | None, receipt: Receipt | None) -> str | None:
    if text is None:
        return None
    backup = files.read(backup_path(file.path))
    if receipt and receipt.original is None:
        backup = None
    intact = receipt is not None and digest(backup) == receipt.original
    if isinstance(file, OwnedFile):
        return backup if receipt or text == file.text else text
    if receipt and intact and digest(text) == receipt.written:
        return backup
    original = Document(backup or "", file.format).data if intact else MISSING
    document = Document(text, file.format)
    recorded = receipt.file.edits if receipt and isinstance(receipt.file, ConfigFile) else ()
    for edit in reversed([*recorded, *file.edits]):
        editing.undo(document, edit, original)
    created = receipt is not None and receipt.original is None
    return None if created and document.text.strip() in ("", "{}") else document.text


def _program(file: ConfigFile | OwnedFile, env: Env) -> str | None:
    if isinstance(file, OwnedFile) or not file.commands:
        return None
    return programs.find(file.commands.add[0], env)


def plan_connect(agent: str, file: ConfigFile | OwnedFile, receipt: Receipt | None, env: Env) -> FileChange:
    before = files.read(file.path)
    # A backup without a receipt means that Backstory's home was deleted while the agent was connected.
    connected = receipt or os.path.exists(backup_path(file.path))
    original = _without_backstory(file, before, receipt) if connected else before
    if isinstance(file, OwnedFile):
        return FileChange(agent, file, before, file.text, True, original)
    document = Document(before or "", file.format)
    if receipt and isinstance(receipt.file, ConfigFile):
        for edit in receipt.file.edits:
            if edit not in file.edits:  # made by another release
                editing.undo(document, edit, Document(original or "", file.format).data)
    for edit in file.edits:
        editing.make(document, edit)
    commands = []
    if file.commands and (program := _program(file, env)):
        if any(Document(before or "", file.format).get(edit.keys) is not MISSING for edit in file.edits):
            commands.append([program, *file.commands.remove[1:]])
        commands.append([program, *file.commands.add[1:]])
    return FileChange(agent, file, before, document.text, True, original, commands)


def plan_disconnect(
    agent: str, file: ConfigFile | OwnedFile, receipt: Receipt | None, env: Env
) -> FileChange:
    before = files.read(file.path)
    if isinstance(file, ConfigFile) and file.commands and (program := _program(file, env)):
        after = _without_backstory(file, before, None)
        return FileChange(agent, file, before, after, False, commands=[[program, *file.commands.remove[1:]]])
    return FileChange(agent, file, before, _without_backstory(file, before, receipt), False)


def run(command: Sequence[str], env: Env) -> None:
    """Runs another program's command, and raises an error with its words if it fails."""
    name = " ".join([os.path.basename(command[0]), *command[1:3]])
    try:
        result = subprocess.run(
            command,
            env=dict(env),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_COMMAND_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise InvalidInputError(f"`{name}` did not finish in {_COMMAND_SECONDS} seconds") from None
    if result.returncode:
        raise InvalidInputError(
            f"`{name}` failed: {redact(result.stderr.decode(errors='replace')).strip()[:300]}"
        )


def _check(change: FileChange) -> None:
    path = change.file.path
    if not change.commands and files.read(path) != change.before:
        raise InvalidInputError("it changed after the preview; try again")
    if change.before is not None and not os.access(path, os.W_OK):
        raise InvalidInputError("it is read-only")


def _write(change: FileChange, env: Env) -> None:
    if change.commands:
        for command in change.commands:
            run(command, env)
    elif change.after is None:
        files.remove(os.path.realpath(change.file.path))
    else:
        files.write(change.file.path, change.after)


def carry_out(change: FileChange, home: str, env: Env) -> None:
    path, differs = change.file.path, change.before != change.after
    known = receipts.load(home)
    if differs:
        _check(change)
    if change.connects and differs:
        # The way back is saved first, so that an interruption leaves nothing that cannot be undone.
        folders = files.missing_folders(path) + (known[path].folders if path in known else [])
        if change.original is not None:
            files.write(backup_path(path), change.original, 0o600)
        known[path] = Receipt(
            change.agent, change.file, digest(change.original), digest(change.after), folders
        )
        receipts.save(home, known)
    if differs:
        _write(change, env)
    if not change.connects and (receipt := known.pop(path, None)):
        files.remove(backup_path(path))
        for folder in sorted(receipt.folders, key=len, reverse=True):
            with suppress(OSError):  # it holds other files by now
                os.rmdir(folder)
            # Whichever file leaves a shared folder last removes it.
            for other in known.values():
                if other.file.path.startswith(folder + os.sep):
                    other.folders.append(folder)
        receipts.save(home, known)
