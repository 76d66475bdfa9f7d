import os
import struct
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from designer.advice import advise
from designer.design.model import Design
from designer.diagram import FORMATS, DiagramError, documents_view, entities_view, render
from designer.diagram.engine import POOL
from designer.diagram.formats import is_legible_as_png, placed
from tests.support.awkward_names import NAMES, awkward_design
from tests.support.programs import ROOT
from tests.support.sketch import design, link

STARTS = {"svg": b"<svg", "png": b"\x89PNG", "pdf": b"%PDF", "dot": b"digraph"}


def views(any_design):
    return entities_view(any_design), documents_view(advise(any_design).layout)


@pytest.mark.parametrize("file_format", FORMATS)
@pytest.mark.parametrize(
    "any_design", [Design(name="Empty"), awkward_design()], ids=["none", "odd"]
)
def test_every_format_is_drawn(any_design, file_format):
    for scene in views(any_design):
        assert render(scene, file_format).startswith(STARTS[file_format])


def test_an_unknown_format_is_refused():
    with pytest.raises(DiagramError, match="svg, png, pdf or dot"):
        render(entities_view(Design(name="Empty")), "gif")


def test_names_stay_text_in_svg():
    root = ElementTree.fromstring(render(entities_view(awkward_design()), "svg"))
    tags = {element.tag.split("}")[1] for element in root.iter()}
    texts = [element.text for element in root.findall(".//{*}text")]
    assert tags <= {"svg", "g", "rect", "path", "circle", "text", "title"}
    assert all(texts.count(name) >= 3 for name in NAMES[:-1])


def test_names_stay_text_when_graphviz_draws_the_dot():
    source = render(entities_view(awkward_design()), "dot").decode()
    drawn = ElementTree.fromstring(POOL.draw(source, "svg", heavy=False)).findall(".//{*}text")
    texts = [(text.text or "").strip().replace("\u200b", "") for text in drawn]
    assert all(texts.count(name) >= 3 for name in NAMES[:-1])


def test_what_xml_cannot_carry_is_replaced():
    scene = entities_view(design([{"name": "a\uffffb", "id": 'x\0"y'}]))
    assert ElementTree.fromstring(render(scene, "svg")).find(".//{*}text").text == "a\ufffdb"
    assert render(scene, "png").startswith(STARTS["png"])


def spread_out(pixels):
    positions = {"entities": {"A": (0, 0), "B": (pixels, 0)}}
    pair = design(["A", "B"], [link("A", "B")])
    return entities_view(pair.replace(diagram={"positions": positions}))


def test_a_large_png_is_scaled_down_and_known_to_be_too_small_to_read():
    assert 8000 < struct.unpack(">I", render(spread_out(20_000), "png")[16:20])[0] <= 8100
    assert not is_legible_as_png(placed(spread_out(20_000))[1])
    assert is_legible_as_png(placed(spread_out(5_000))[1])


def test_every_format_keeps_an_arrangement():
    scene = spread_out(1_500)
    width = placed(scene)[1].bounds.size.real
    assert width > 1_600
    assert float(ElementTree.fromstring(render(scene, "svg")).get("width")) == round(width)
    assert struct.unpack(">I", render(scene, "png")[16:20])[0] == pytest.approx(2 * width, abs=8)
    plain = POOL.draw(render(scene, "dot").decode(), "plain", heavy=False).decode()
    a, b = (float(line.split()[2]) * 72 for line in plain.splitlines() if line.startswith("node"))
    assert b - a == pytest.approx(1_500, abs=20)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack fonts")
def test_a_machine_without_fonts_or_graphviz_draws_letters(tmp_path):
    (tmp_path / "none.conf").write_text("<fontconfig/>")
    script = (
        "from designer.diagram import *; from tests.support.sketch import design\n"
        "for name in 'iiii', 'MMMM':\n"
        "    print(int.from_bytes(render(entities_view(design([name * 9])), 'png')[16:20]))"
    )
    env = os.environ | {"FONTCONFIG_FILE": str(tmp_path / "none.conf"), "PATH": ""}
    printed = subprocess.check_output([sys.executable, "-c", script], env=env, cwd=ROOT)
    # The boxes that stand in for missing letters would be equally wide.
    narrow, wide = map(int, printed.split())
    assert wide > 1.5 * narrow
