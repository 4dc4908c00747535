"""Which commands a project's card names."""

from datetime import timedelta

import pytest
from support.claude_log import START

from backstory.archive.recaps import card, checks
from backstory.archive.recaps.card import Card


@pytest.mark.parametrize(
    ("line", "whole"),
    [
        ("go build ./... && go test ./... 2>&1 | tail -5", ["go build ./...", "go test ./..."]),
        ("cd /kiln && CI=1 npm run test:unit > out.txt", ["CI=1 npm run test:unit"]),
        ("uv run pytest -q; uv run ruff check .", ["uv run pytest -q", "uv run ruff check ."]),
        ("./gradlew build", ["./gradlew build"]),
        ("make lint | grep 'error'", ["make lint"]),
        ("cd web && npm test", []),
        ("pytest -k poller", []),
        ("pytest -k 'poller or kiln'", []),
        ("pytest tests/test_poller.py", []),
        ("go test -run=Poller ./...", []),
        ("GOCACHE=/tmp/x go test ./...", []),
        ("ruff check --fix", []),
        ("npm run lint:fix", []),
        ("npm install jest", []),
        ("git commit -m 'x; make test'", []),
        ("make test $TARGET", []),
        ("test -f x", []),
    ],
)
def test_only_a_whole_check_counts(line, whole):
    assert [check.command for check in checks.in_line(line, "/kiln") if check.is_whole] == whole


def test_a_command_must_be_repeated_and_pass_lately(log, read, store, kiln):
    def card_after(day, *commands, failed=False, cwd=kiln):
        session = log(f"s{day}", cwd, start=START + timedelta(days=day)).ask("Fix the poller")
        for command in commands:
            session.ran(command, "error: no", failed=failed)
        return card.of(store, read(f"s{day}").project)

    assert card_after(1, "make test", "make test", *["make lint"] * 3) == Card(lint="make lint")
    assert card_after(2, "make test | tail") == Card(test="make test")
    (kiln / "web").mkdir()
    for day in (3, 4):
        assert card_after(day, *["npm run build"] * 3, cwd=kiln / "web") == Card(test="make test")
    assert card_after(5, "make test", failed=True) == Card()
    assert card_after(6, "make test").line() == "test: `make test`"
