"""The form in which an entry is written, corrected or accepted."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from starlette.responses import Response

from backstory.errors import InvalidInputError
from backstory.memory.duplicates import NearDuplicateError
from backstory.memory.editing import is_same_text
from backstory.memory.entries import Draft, clean_cues, clean_text, domain_scope
from backstory.memory.triggers import cleaned
from backstory.model import ENTRY_KINDS, EVERYWHERE, NO_TRIGGERS, Entry, Scope, Triggers
from backstory.store.memory import entries
from backstory.web.visit import Visit


class EntryForm(NamedTuple):
    """The entry form's fields as typed, kept so that a refused form can be shown again."""

    text: str = ""
    kind: str = "fact"
    scope: str = "everywhere"  # or "domain", or a project's id
    domain: str = ""
    cues: str = ""
    pinned: str = ""
    on_command: str = ""
    on_path: str = ""
    hold: str = ""


def filled(
    text: str,
    kind: str,
    scope: Scope,
    cues: Sequence[str] = (),
    pinned: bool = False,
    triggers: Triggers = NO_TRIGGERS,
) -> EntryForm:
    return EntryForm(
        text,
        kind,
        scope.project or scope.kind,
        scope.domain or "",
        "\n".join(cues),
        "1" * pinned,
        "\n".join(triggers.on_command),
        "\n".join(triggers.on_path),
        "1" * triggers.hold,
    )


def sent(visit: Visit) -> EntryForm:
    return EntryForm(*(visit.form.get(name, "").replace("\r\n", "\n") for name in EntryForm._fields))


def show(visit: Visit, form: EntryForm, template: str = "entry_form.html", **values: object) -> Response:
    values = {"entry": None, "error": None, "rival": None, "warning": ""} | values
    return visit.render(template, 400 if values["error"] else 200, form=form, **values)


def refused(
    visit: Visit,
    error: InvalidInputError,
    form: EntryForm,
    template: str = "entry_form.html",
    **values: object,
) -> Response:
    """Shows a refused form again, with the error and any entry that conflicts with it."""
    rival = error.entry if isinstance(error, NearDuplicateError) else None
    with suppress(InvalidInputError):
        same = entries.with_text(visit.store, clean_text(form.text), _scope(visit, form))
        rival = same[0] if same and same[0].forgotten and not rival else rival
    is_same = bool(rival and is_same_text(rival, clean_text(form.text)))
    return show(visit, form, template, error=str(error), rival=rival, is_same=is_same, **values)


def notice(outcome: str, draft: Draft, entry: Entry) -> str:
    """What to tell the user once a form is saved: the outcome, and how the entry differs from what they typed."""
    told = [outcome]
    if draft.kind != entry.kind:
        told.append(f"It stays a {entry.kind}.")
    if entry.text.count("[redacted]") > draft.text.count("[redacted]"):
        told.append("What looked like a secret was left out.")
    return " ".join(told)


def draft(visit: Visit) -> Draft:
    form = sent(visit)
    if form.kind not in ENTRY_KINDS:
        raise InvalidInputError(f"An entry's kind is one of: {', '.join(ENTRY_KINDS)}.")
    cues = clean_cues(form.cues.splitlines())
    commands, paths = (
        tuple(filter(str.strip, each.splitlines())) for each in (form.on_command, form.on_path)
    )
    if form.hold and not (commands or paths):
        raise InvalidInputError("A hold needs a command or a path to hold.")
    given = cleaned(Triggers(commands, paths, bool(form.hold)))
    return Draft(form.text, form.kind, _scope(visit, form), cues, pinned=bool(form.pinned), triggers=given)


def _scope(visit: Visit, form: EntryForm) -> Scope:
    if form.scope == "domain":
        return domain_scope(form.domain)
    if form.scope == "everywhere":
        return EVERYWHERE
    if not visit.project(form.scope).path:
        raise InvalidInputError("That project is not known. Choose one from the list.")
    return Scope(visit.project(form.scope).id)
