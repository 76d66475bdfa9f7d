"""Gives Graphviz a font of its own, since a small server may have none to draw a PNG with."""

import atexit
import os
import shutil
from functools import cache
from html import escape
from pathlib import Path
from tempfile import mkdtemp

from font_source_sans_pro import font_directory


@cache
def font_settings() -> str:
    """The path of a fontconfig file: the machine's own settings, and our font's folder."""
    folder = Path(mkdtemp(prefix="nestwise-fonts-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    usual = os.environ.get("FONTCONFIG_FILE", "fonts.conf")
    settings = folder / "nestwise.conf"
    settings.write_text(
        f'<fontconfig><include ignore_missing="yes">{escape(usual)}</include>'
        f"<dir>{escape(font_directory)}</dir><cachedir>{escape(str(folder))}</cachedir>"
        "</fontconfig>",
        encoding="utf-8",
    )
    return str(settings)
