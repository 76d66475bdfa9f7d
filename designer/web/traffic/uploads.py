"""Reads the form of From real traffic: its files, its pasted text and the time that they cover."""

from django import forms
from django.http import HttpRequest

from designer import limits
from designer.capture.traffic import Traffic
from designer.design.model import Design
from designer.errors import InputError
from designer.importers.streams import refuse_past
from designer.web.imports.uploads import sources_of

COMMAND = "nestwise capture"
UNITS = {60: "minutes", 1: "seconds", 3600: "hours", 86_400: "days"}


class _Options(forms.Form):
    period = forms.FloatField(required=False, min_value=0.001, max_value=10**9)
    unit = forms.TypedChoiceField(choices=UNITS, coerce=int, required=False)
    database = forms.CharField(required=False, max_length=limits.NAME_LENGTH)


def read_form(request: HttpRequest, design: Design) -> list[Traffic]:
    """It hands on no URI: as with imports, only the command line connects to a database."""
    # The readers are slow to load, and few requests need them.
    from designer.capture.reading import read_traffic

    if not (sources := sources_of(request, COMMAND)):
        raise InputError("Choose a file or paste a query first.")
    if not (options := _Options(request.POST)).is_valid():
        if "database" in options.errors:
            raise InputError("That is no name of a database.")
        raise InputError("The time that the traffic covers must be a number above 0.")
    period, unit, database = map(options.cleaned_data.get, ("period", "unit", "database"))
    refuse_past(limits.IMPORT_UNPACKED_BYTES, sources, COMMAND)
    seconds = period * (unit or 1) if period else None
    return read_traffic(design, sources, seconds=seconds, database=database or None)
