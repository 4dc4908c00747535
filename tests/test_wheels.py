"""The check of wheels, which scripts/check.py runs on Backstory, finds what it is there to find."""

import pytest
from support.user import REPOSITORY

PINS = """
lock-version = "1.0"
created-by = "a test"
[[packages]]
name = "okapi"
version = "1"
sdist = {{ url = "https://example.invalid/okapi-1.tar.gz", hashes = {{ sha256 = "{digest}" }} }}
wheels = [{{ url = "https://example.invalid/okapi-1-{tag}.whl", hashes = {{ sha256 = "{digest}" }} }}]
"""


@pytest.mark.parametrize(
    ("system", "python", "fitting", "unfit"),
    [
        ("macOS 11 on Apple silicon", "3.12", "py3-none-macosx_11_0_arm64", "py3-none-macosx_12_0_arm64"),
        ("Alpine on Arm", "3.12", "py3-none-musllinux_1_2_aarch64", "py3-none-manylinux2014_aarch64"),
        ("Windows on Arm", "3.15", "cp315-cp315-win_arm64", "cp314-cp314-win_arm64"),
    ],
)
def test_a_release_without_a_fitting_wheel_is_named(tmp_path, monkeypatch, system, python, fitting, unfit):
    monkeypatch.syspath_prepend(REPOSITORY / "scripts")
    from check_wheels import lacking

    pins = tmp_path / "pylock.toml"
    pins.write_text(PINS.format(tag=fitting, digest="0" * 64))
    assert lacking(pins, system, python) == ""
    pins.write_text(PINS.format(tag=unfit, digest="0" * 64))
    assert "okapi" in lacking(pins, system, python)
