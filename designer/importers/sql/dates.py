"""Dates as SQL scripts write them. One that could mean two days is refused, never guessed."""

import re
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DAY = re.compile(r"(\d{1,4}|[a-z]{3,9})[-/. ]+(\d{1,2}|[a-z]{3,9})[-/., ]+(\d{1,4})(?!\d)", re.I)
_TIME = re.compile(
    r"[ T]*(?:(\d{1,2})[:.](\d{1,2})(?:[:.](\d{1,2})(?:[.,:](\d{1,9}))?)?)? ?([ap]m)?"
    r" ?(?:([-+])(\d{1,2})(?::?(\d\d))?(?::(\d\d))?|(z|utc|gmt)|([a-z_]+/[a-z_/-]+))?",
    re.I,
)
_FORMAT_OF_DAY = re.compile(r"(?:(?:YYYY|RRRR|RR|MONTH|MON|MM|DD)\W*){3}", re.I)


class UnclearDate(ValueError):
    """The order of its day and month, or its century, is not known."""


def read_date(text: str, order: str = "", short_years: bool = False) -> datetime:
    """With a zone only if the text has one. `order` is "mdy" or the like, where that is stated.

    With `short_years`, 50 to 99 are of the 1900s and the others of the 2000s.
    """
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        text = text.strip()
    day = _DAY.match(text)
    if day is None or (time := _TIME.fullmatch(text, day.end())) is None:
        raise ValueError(text)
    parts = dict(zip(_order(day.groups(), order), day.groups(), strict=True))
    year = int(parts["y"])
    if len(parts["y"]) < 4:
        if not short_years:
            raise UnclearDate(text)
        year += 1900 if year >= 50 else 2000
    month = int(parts["m"]) if parts["m"].isdigit() else _MONTHS.index(parts["m"][:3].lower()) + 1
    return _with_time(datetime(year, month, int(parts["d"])), time)


def _order(parts: tuple[str, ...], stated: str) -> str:
    if parts[0].isdigit() and len(parts[0]) == 4:
        return "ydm" if stated == "ydm" else "ymd"
    if parts[0].isalpha():
        return "mdy"
    if parts[1].isalpha() and stated != "ymd":
        return "dmy"
    if not stated:
        raise UnclearDate(parts)
    return stated


def _with_time(day: datetime, time: re.Match[str]) -> datetime:
    hour, minute, second, fraction, half, sign, *offset, utc, region = time.groups("")
    hours = int(hour or 0)
    if half:
        hours = hours % 12 + (12 if half.lower() == "pm" else 0)
    moment = day.replace(
        hour=hours,
        minute=int(minute or 0),
        second=int(second or 0),
        microsecond=int(fraction.ljust(6, "0")[:6]),
    )
    if region:
        return moment.replace(tzinfo=ZoneInfo(region.title()))
    if not (sign or utc):
        return moment
    ahead = timedelta(hours=int(offset[0] or 0), minutes=int(offset[1] or 0))
    ahead += timedelta(seconds=int(offset[2] or 0))
    return moment.replace(tzinfo=timezone(-ahead if sign == "-" else ahead))


def date_by_format(text: str | None, form: str = "", language: str = "") -> datetime | None:
    """Oracle's TO_DATE. Its format gives the order of the day's parts; the time tells its own."""
    if text is None:
        return None
    if form.upper().startswith("YYYYMMDD"):
        return datetime.fromisoformat(f"{text[:8]}T{text[8:].strip() or '00'}")
    if (day := _FORMAT_OF_DAY.match(form)) is None:
        return read_date(text)
    letters = re.findall("[YRMD]", day[0].upper().replace("R", "Y"))
    return read_date(text, "".join(dict.fromkeys(letters)).lower(), "RR" in day[0].upper())


def date_in_bytes(raw: bytes, kind: str) -> datetime:
    """As older tools for SQL Server write one: CAST(0x00009CEF00A25634 AS DateTime)."""
    if (kind, len(raw)) == ("datetime", 8):
        days, ticks = int.from_bytes(raw[:4], signed=True), int.from_bytes(raw[4:])
        return datetime(1900, 1, 1) + timedelta(days, milliseconds=round(ticks * 10 / 3))
    if (kind, len(raw)) == ("smalldatetime", 4):
        days, minutes = int.from_bytes(raw[:2]), int.from_bytes(raw[2:])
        return datetime(1900, 1, 1) + timedelta(days, minutes=minutes)
    if (kind, len(raw)) in (("date", 3), ("date", 4)):
        return datetime.min + timedelta(int.from_bytes(raw, "little"))
    raise ValueError(kind)
