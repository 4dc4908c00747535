"""What the commands do with a terminal's size, and with times as people say them."""

import shutil
from datetime import UTC, datetime, timedelta

import click
import pytest
from support.claude_log import ClaudeLog
from support.terminal import on_a_terminal
from support.user import ORIGINAL_PATH

from backstory.errors import InvalidInputError
from backstory.text import times

PAGER = {"PAGER": f"{shutil.which('sed', path=ORIGINAL_PATH)} s/^/paged:/"}


def test_only_a_session_longer_than_the_screen_goes_to_the_pager(user):
    ClaudeLog(user, "short").talk("Count the okapis")
    ClaudeLog(user, "long").talk(*(f"Okapi number {number}" for number in range(20)))
    user.run("sync")

    short = on_a_terminal(user, user.home, ["show", "short"], env=PAGER)
    assert ("Count the okapis" in short, "paged:" in short) == (True, False)
    assert "paged:Okapi number 19" in on_a_terminal(user, user.home, ["show", "long"], env=PAGER)
    assert "paged:" not in on_a_terminal(user, user.home, ["show", "long", "--json"], env=PAGER)
    assert "paged:" not in user.run("show", "long", env=PAGER).stdout


def test_a_wide_terminal_is_used_to_its_edge(user):
    user.remember(" ".join(f"okapi{number}" for number in range(100)))

    def longest(arguments, columns):
        return max(map(len, click.unstyle(on_a_terminal(user, user.home, arguments, columns)).splitlines()))

    assert 290 < longest(["entries"], 300) <= 300
    assert longest(["--help"], 80) <= 80 < 100 < longest(["--help"], 300)


def test_days_by_name():
    today = datetime.now(UTC).astimezone().date()
    named = {"today": today, " Yesterday ": today - timedelta(1)}
    for day in (today - timedelta(back) for back in range(7)):
        named |= {day.strftime("%A"): day, day.strftime("%a").lower(): day}
    for name, day in named.items():
        for end in (False, True):
            assert times.parse_limit(name, end_of_day=end) == times.parse(str(day), end_of_day=end)
    with pytest.raises(InvalidInputError, match="'tomorow' is not a time"):
        times.parse_limit("tomorow")


@pytest.mark.parametrize("command", [["sessions"], ["worklog"], ["search", "okapi"]])
def test_filters_take_a_day_by_name(user, command):
    assert user.json(*command, "--since", "yesterday")["more"] is False
