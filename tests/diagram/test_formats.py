import os
import struct
import subprocess
import sys
from itertools import combinations, pairwise
from xml.etree import ElementTree

import pytest

from designer.advice import advise
from designer.design.model import Design
from designer.diagram import FORMATS, DiagramError, documents_view, entities_view, render
from designer.diagram.engine import POOL
from designer.diagram.placement import place
from designer.diagram.squaring import squared
from designer.diagram.style import height, middles, width
from tests.support.awkward_names import NAMES, awkward_design
from tests.support.designs import random_design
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


@pytest.mark.parametrize("seed", range(30))
def test_cards_keep_apart_and_arrows_meet_their_rows(seed):
    plain = random_design(seed, max_entities=8, max_relationships=12, operations=False)
    areas = [None, "North", "South"] if seed % 2 else [None]
    entities = [e.replace(area=areas[n % len(areas)]) for n, e in enumerate(plain.entities)]
    for scene in views(plain.replace(entities=entities)):
        placed, numbers = squared(scene, place(scene)), scene.card_numbers
        for card, (corner, opposite) in zip(scene.cards, placed.cards, strict=True):
            assert opposite - corner == pytest.approx(complex(width(card), height(card)), abs=1.5)
        for (a, b), (c, d) in combinations(placed.cards, 2):
            assert b.real < c.real or d.real < a.real or b.imag < c.imag or d.imag < a.imag
        for number, arrow in enumerate(scene.arrows):
            for key, tip in zip((arrow.tail, arrow.head), placed.courses[number].tips, strict=True):
                corner, opposite = placed.cards[numbers[key]]
                assert corner.real - 3 < tip.real < opposite.real + 3
                middle = corner.imag + dict(middles(scene.cards[numbers[key]]))[key]
                assert abs(tip.imag - middle) < 8 or not scene.anchored


@pytest.mark.parametrize("joined", [True, False])
def test_many_entities_do_not_make_one_tall_column(joined):
    names = [f"E{number}" for number in range(300)]
    links = [link(names[n // 8], names[n], name=f"r{n}") for n in range(1, 300)] * joined
    size = place(entities_view(design(names, links))).size
    assert 1 / 8 < size.real / size.imag < 8


def test_a_large_png_is_scaled_down():
    names = [f"E{number}" for number in range(40)]
    row = design(names, [link(a, b) for a, b in pairwise(names)])
    assert 4000 < struct.unpack(">I", render(entities_view(row), "png")[16:20])[0] <= 8100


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
