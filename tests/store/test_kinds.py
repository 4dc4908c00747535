"""Every kind of record is erased, redacted and kept off the hub as its row says."""

import importlib
import pkgutil
import re

import msgspec
import pytest

from backstory.store import journal, kinds, records, versions
from backstory.store.erasure import purges, redactions
from backstory.store.records import history
from backstory.store.records.blanking import Redaction
from backstory.store.records.corrections import CorrectionChange
from backstory.store.records.entries import Amendment, NewEntry
from backstory.store.records.erasures import Purge
from backstory.store.records.feedback import Feedback
from backstory.store.records.history import Body
from backstory.store.records.learning import Bookmark, Proposal, Reading, Withdrawal
from backstory.store.records.projects import Merge, Placement, Sighting, Switch
from backstory.store.records.suggestions import SuggestionChange
from backstory.store.records.topics import TopicChange
from backstory.store.records.triggers import TriggerChange
from backstory.store.sync import kept_off
from backstory.store.upkeep import redoing

PROJECT, SECRET = "prj_000000000001", "okapi4711"


class Later(Body):
    KIND = "kind-of-a-later-version"

    project: str
    text: str


ENTRY = NewEntry(
    text=SECRET,
    kind="fact",
    project=PROJECT,
    domain=None,
    cues=[SECRET],
    sources=[],
    pinned=False,
    author="user",
    imported_from=None,
    supersedes=None,
    lineage="ent_1",
)
PROPOSAL = {"reason": "proposed", "kind": "fact", "author": "codex", "text": SECRET, "cues": [SECRET]}
RUN = {"project": PROJECT, "run": "run_1"}
# A target and a body for each kind, with the secret in every field that holds text.
SAMPLES = {
    body.KIND: (target, body)
    for target, body in [
        ("ent_1", ENTRY),
        ("ent_1", Amendment(add_cues=[SECRET], drop_cues=[SECRET])),
        ("ent_1", TriggerChange(on="command", text=SECRET, active=True, author="user")),
        ("rcl_1/ent_1", Feedback(recall="rcl_1", entry="ent_1", project=PROJECT, relevant=False, marks="")),
        ("cor_1", CorrectionChange(project=PROJECT, session="codex/1", step=None, wrong=True, text=SECRET)),
        ("top_1", TopicChange(project=PROJECT, name=SECRET, spec=SECRET, review=False, closed=False)),
        ("sug_1", SuggestionChange(gist="1", project=PROJECT, domain=None, **PROPOSAL)),
        (
            "sug_2",
            Proposal(**RUN, gist="2", kind="fact", text=SECRET, cues=[SECRET], quote=SECRET, sources=[]),
        ),
        ("dig_1", Reading(**RUN, name=SECRET, bookmarks=[Bookmark("codex/1", "trn_3", 1)])),
        ("dig_2", Withdrawal(**RUN)),
        (PROJECT, Sighting("/elsewhere")),
        (PROJECT, Merge("prj_000000000002")),
        (PROJECT, Placement("dev_000000000001", "/code/acme")),
        (PROJECT, Switch(text=SECRET)),
        ("codex/gone", Purge(["trn_1"])),
        ("trn_2", Redaction(["text"], 3, [(0, 1)])),
        ("new_1", Later(PROJECT, SECRET)),
    ]
}
EVERY_KIND = pytest.mark.parametrize("name", [*kinds.KINDS, Later.KIND])


@pytest.fixture
def written(hub, name):
    """A device that has written the kind's sample, and that record."""
    device = hub.replica("laptop")
    device.sync()
    journal.append(device.store, PROJECT, Sighting("/shop"))
    if name in (Amendment.KIND, TriggerChange.KIND):
        journal.append(device.store, "ent_1", ENTRY)
    journal.append(device.store, *SAMPLES[name])
    return device, history.everything(device.store)[-1]


def test_every_body_has_a_row():
    modules = [
        importlib.import_module(each.name)
        for each in pkgutil.iter_modules(records.__path__, f"{records.__name__}.")
    ]
    bodies = {
        each
        for module in modules
        for each in vars(module).values()
        if isinstance(each, type) and issubclass(each, Body) and each is not Body
    }
    assert bodies == {kind.body for kind in kinds.KINDS.values()}


def test_every_derived_part_says_how_it_is_redone():
    assert redoing.PARTS.keys() == versions.DERIVED.keys()
    assert tuple(versions.DERIVED)[: len(versions.BEFORE_LOGS)] == versions.BEFORE_LOGS


@pytest.mark.parametrize("name", kinds.KINDS)
def test_every_field_is_either_verbatim_or_tried_with_a_secret(name):
    kind, sample = kinds.KINDS[name], history.given(SAMPLES[name][1])
    fields = msgspec.inspect.type_info(kind.body).fields
    holding_strings = {each.encode_name for each in fields if "StrType" in repr(each.type)}
    with_secret = {field for field, value in sample.items() if SECRET in str(value)}
    assert holding_strings - set(kind.verbatim.split()) == with_secret
    # The first release knows these names alone, and a user may run `redact` there.
    assert with_secret <= {
        "text",
        "cues",
        "add_cues",
        "drop_cues",
        "quote",
        "spec",
        "name",
        "title",
        "branch",
    }


@EVERY_KIND
def test_a_purge_of_its_target_erases_it_everywhere(hub, written, name):
    device, record = written
    other = hub.replica("desktop")
    hub.settle()
    assert record.id.encode() in hub.logged()
    purges.purge(other.store, record.target)
    hub.settle()
    stays = kinds.named(name).erased is kinds.Erased.NEVER
    assert (record.id.encode() in hub.logged()) == stays
    for each in (device, other):
        assert (record in history.everything(each.store)) == stays
        assert SECRET.encode() not in each.stored_bytes()


@EVERY_KIND
def test_a_purge_of_its_project_leaves_none_of_its_text(hub, written):
    device, _ = written
    device.sync()
    purges.purge(device.store, PROJECT)
    hub.settle()
    assert SECRET.encode() not in device.stored_bytes() + hub.logged()


@EVERY_KIND
def test_redaction_reaches_all_its_text(hub, written):
    device, record = written
    other = hub.replica("desktop")
    hub.settle()
    found = redactions.find(other.store, lambda text: [each.span() for each in re.finditer(SECRET, text)])
    redactions.redact(other.store, list(found))
    hub.settle()
    assert record.id in [each.id for each in history.everything(device.store)]
    assert SECRET.encode() not in device.stored_bytes() + other.stored_bytes() + hub.logged()


@EVERY_KIND
def test_it_stays_off_the_hub_with_its_project(hub, written, name):
    device, record = written
    kept_off.add(device.store, PROJECT)
    device.sync()
    assert (record.id.encode() in hub.logged()) == (kinds.named(name).kept_off is kinds.KeptOff.NEVER)
    assert SECRET.encode() not in hub.logged()
