"""Times as people type and read them."""

import re
import time

from backstory.errors import InvalidInputError
from backstory.model import DAY

_UNITS = {"m": 60_000, "h": 3_600_000, "d": DAY, "w": 7 * DAY}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


def now() -> int:
    return time.time_ns() // 1_000_000


def iso(at: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(at // 1000)) + f".{at % 1000:03}Z"


def day(at: int) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(at // 1000))


def minute(at: int) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(at // 1000))


def ago(at: int) -> str:
    age = now() - at
    for unit in "dhm":
        if age >= _UNITS[unit]:
            return f"{age // _UNITS[unit]}{unit} ago"
    return "just now"


def period(since: str | None, until: str | None) -> tuple[int | None, int | None]:
    """The two ends of a filter, either of which may be open. A day given as the end counts whole."""
    return parse_limit(since) if since else None, parse_limit(until, end_of_day=True) if until else None


def parse_limit(text: str, *, end_of_day: bool = False) -> int:
    """The time of a filter: what `parse` takes, or `today`, `yesterday` or a weekday, which means the latest one."""
    from datetime import date, timedelta

    name, today = text.strip().lower(), date.fromisoformat(day(now()))
    days_back = {"today": 0, "yesterday": 1}
    for number, weekday in enumerate(_WEEKDAYS):
        days_back[weekday] = days_back[weekday[:3]] = (today.weekday() - number) % 7
    if name in days_back:
        text = str(today - timedelta(days_back[name]))
    try:
        return parse(text, end_of_day=end_of_day)
    except InvalidInputError:
        raise InvalidInputError(
            f"{text!r} is not a time. Write 7d, 24h, yesterday, a weekday, or a date as year-month-day."
        ) from None


def parse(text: str, *, end_of_day: bool = False) -> int:
    """`7d`, `24h`, or a local date or time with the year first. A date means its start, or its end."""
    from datetime import datetime

    text = text.strip()
    if span := re.fullmatch(r"(\d{1,6}) ?([mhdw])", text.lower()):
        return now() - int(span[1]) * _UNITS[span[2]]
    date = re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)", text) or re.fullmatch(
        r"(\d{4})(\d\d)(\d\d)", text
    )
    try:
        moment = datetime.fromisoformat(f"{date[1]}-{date[2]:0>2}-{date[3]:0>2}" if date else text.upper())
        return round(moment.timestamp() * 1000) + (DAY - 1 if date and end_of_day else 0)
    except (ValueError, OverflowError):
        raise InvalidInputError(
            f"{text!r} is not a time. Write 7d, 24h, or a date as year-month-day."
        ) from None
