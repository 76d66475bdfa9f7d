"""Numbers as people type them: read right or refused with the cause, never misread."""

import re
import unicodedata
from decimal import Decimal

from django.core.exceptions import ValidationError

from designer.text import quoted

_SCALES = {"": 0, "k": 3, "thousand": 3, "m": 6, "million": 6, "g": 9, "bn": 9, "billion": 9}
_NUMBER = re.compile(
    r"(?P<sign>[-+]?) ?(?P<digits>[0-9.,_' ]*[0-9]\.?)(?:e(?P<power>[-+]?[0-9]{1,2}))? ?"
    r"(?P<scale>[a-z]*)"
)
_PLAIN = re.compile(r"([0-9]*|[1-9][0-9]{0,2}([,_' ])[0-9]{3}(\2[0-9]{3})*)(\.[0-9]*)?")
_DOTTED_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}\.[0-9]{3}")
_LONGEST = 60

SECONDS = {
    **dict.fromkeys(("s", "sec", "second"), 1),
    **dict.fromkeys(("min", "minute"), 60),
    **dict.fromkeys(("h", "hr", "hour"), 3600),
    **dict.fromkeys(("d", "day"), 86_400),
    "week": 7 * 86_400,
}


def _tidy(text: str) -> str:
    # Superscripts would become plain digits, and so 10³ would be read as 103.
    plain = "".join(
        c if unicodedata.category(c) == "No" else unicodedata.normalize("NFKC", c) for c in text
    )
    return " ".join(plain.replace("−", "-").replace("’", "'").lower().split())


def read_number(text: str, whole: bool = False) -> int | float:
    """ "1,000", "2.5k", "1e6", " 1 000 "."""
    typed = quoted(text.strip()[:_LONGEST])
    found = _NUMBER.fullmatch(_tidy(text)) if len(text.strip()) <= _LONGEST else None
    if found is None or found["scale"] not in _SCALES:
        raise ValidationError(f"{typed} is not a number. Write it like 1,500, 2.5k or 1e6.")
    digits = found["digits"].strip()
    dotted = not (found["scale"] or found["power"]) and _DOTTED_THOUSANDS.fullmatch(digits)
    if not _PLAIN.fullmatch(digits) or (dotted and (whole or digits.endswith("0"))):
        raise ValidationError(
            f"{typed} could be read in two ways. Use a point only for decimals (1.5) and a comma "
            "only between thousands (1,500)."
        )
    power = int(found["power"] or 0) + _SCALES[found["scale"]]
    value = Decimal(f"{found['sign']}{re.sub('[^0-9.]', '', digits)}e{power}")
    if value == value.to_integral_value():
        return int(value)
    if whole:
        raise ValidationError(f"{typed} is not a whole number.")
    return float(value)


def read_rate(text: str) -> float:
    """Per second, from "400", "5/min" or "2k a day"."""
    found = re.fullmatch(r"(.+?) ?(?:/| per | an? ) ?([a-z]+)", _tidy(text)[: _LONGEST + 1])
    if found and found[2] in SECONDS:
        return read_number(found[1]) / SECONDS[found[2]]
    return read_number(text)


def read_duration(text: str) -> int:
    """Seconds, from "3600" or "30 days"."""
    found = re.fullmatch(r"(.+?) ?([a-z]+)", _tidy(text)[: _LONGEST + 1])
    if found and found[2] == "m":
        raise ValidationError("“m” could be minutes, months or millions. Write “min” or “days”.")
    if found and (unit := SECONDS.get(found[2]) or SECONDS.get(found[2].removesuffix("s"))):
        return round(read_number(found[1]) * unit)
    return int(read_number(text, whole=True))


def read_bytes(text: str) -> int | float:
    """ "300", "2 kB"."""
    return read_number(re.sub(r"(?i)(b|bytes?)$", "", text.strip()) or text)


def write_number(value: float) -> str:
    """Exactly, and so that `read_number` gives it back."""
    return f"{int(value):,}" if value == int(value) else f"{Decimal(repr(value)):,f}"


def write_rate(per_second: float) -> str:
    """In the shortest period that makes it a tidy figure: 1/12 → "5/min"."""
    for period in ("s", "min", "hour", "day"):
        times = round(per_second * SECONDS[period], 3)
        if times / SECONDS[period] == per_second:
            return write_number(times) + ("" if period == "s" else f"/{period}")
    return write_number(per_second)


def write_duration(seconds: int) -> str:
    unit = next(unit for unit in ("day", "hour", "minute", "second") if not seconds % SECONDS[unit])
    count = seconds // SECONDS[unit]
    return f"{count:,} {unit}{'' if count == 1 else 's'}"
