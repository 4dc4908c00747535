"""Small runs of `python -m trials.run`. Each trial asserts for itself what must hold."""

import pytest
from trials import run


@pytest.mark.parametrize(
    ("name", "counted"),
    [
        ("kills", "migration: killed"),
        ("crowd", "entries saved by MCP"),
        ("first-runs", "entries saved"),
        ("full-disk", "commands refused, naming the disk"),
        ("read-only", "writing commands refused"),
    ],
)
def test_trial(tmp_path, name, counted):
    if name in ("full-disk", "read-only") and not run.can_mount():
        pytest.skip("needs Linux's user and mount namespaces")
    (tmp_path / name).mkdir()
    assert run.run(name, tmp_path / name, quick=True)[counted]
