"""The check of wheels, which scripts/check.py runs on Backstory, finds what it is there to find."""

import os

import pytest
from support.user import DOWNLOAD_SETTINGS, REPOSITORY


@pytest.mark.parametrize(
    ("requirement", "system", "is_lacking"),
    [
        ("cryptography", "macOS 10.15 on Intel", True),  # though an older release has a wheel
        ("cryptography<49", "macOS 10.15 on Intel", False),
        ("google-re2==1.1.20251105", "Alpine on Arm", True),
    ],
)
def test_a_release_without_a_wheel_is_named(tmp_path, monkeypatch, requirement, system, is_lacking):
    monkeypatch.syspath_prepend(REPOSITORY / "scripts")
    monkeypatch.setattr(
        os, "environ", os.environ | DOWNLOAD_SETTINGS | {"UV_CACHE_DIR": str(REPOSITORY / ".tools" / "cache")}
    )
    from check_wheels import lacking

    (tmp_path / "pyproject.toml").write_text(
        f"[project]\nname='a'\nversion='1'\ndependencies=['{requirement}']"
    )
    assert ("no usable wheels" in (lacking(system, "3.12", tmp_path) or "")) == is_lacking
