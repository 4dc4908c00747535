"""Each fault that `python -m fuzzing.run` has found, cut down and put through the same checks."""

import pytest
from fuzzing import targets
from fuzzing.run import TARGETS

FINDINGS = {
    "a domain that its own export does not spell": ("imports", "", '{"text": "a", "domain": "İa"}'),
    "half a character in a path": ("imports", "", '{"text": "a", "cwd": "/a\\ud83d"}'),
    "a session file that is not JSON": ("logs", "opencode .local/share/opencode/storage/session", "<"),
    "a session file without an id": (
        "logs",
        "opencode .local/share/opencode/storage/session",
        '{"id": null}',
    ),
    "a flag that is infinite": ("databases", ".hermes/state.db messages", '{"active": Infinity}'),
}


@pytest.mark.parametrize("finding", FINDINGS)
def test_a_finding_stays_mended(user, finding):
    name, start, text = FINDINGS[finding]
    target = targets.prepared(name, user.home)
    target.run(next(sample for sample, _ in target.seeds if sample.startswith(start)), text.encode())


@pytest.mark.parametrize("name", TARGETS)
def test_every_target_takes_its_seeds(user, name):
    target = targets.prepared(name, user.home)
    assert target.seeds
    for sample, data in target.seeds[:: len(target.seeds) // 20 + 1]:
        target.run(sample, data)
