"""The inline SVG in Chromium, under a strict Content-Security-Policy."""

from contextlib import contextmanager

import pytest

from designer.advice import advise
from designer.design.identifiers import with_ids
from designer.diagram import documents_view, entities_view, inline_svg
from designer.examples import load_example
from tests.support.awkward_names import awkward_design
from tests.support.browser import serious_violations, visitor
from tests.support.programs import ROOT

PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Diagram</title>
<link rel="stylesheet" href="/css/tokens.css"><link rel="stylesheet" href="/css/diagram.css">"""
OVERFLOWING = """() => [...document.querySelectorAll(".dg-box text")].filter(text => {
    if (text.closest(".dg-poster")) return false;
    const box = text.closest(".dg-box").querySelector(".dg-frame").getBBox(), own = text.getBBox();
    const note = text.matches(".dg-name") && text.closest("g").querySelector(":scope > .dg-note");
    return own.x < box.x || own.x + own.width > (note ? note.getBBox().x : box.x + box.width);
}).map(text => text.textContent)"""


@contextmanager
def showing(chromium, *scenes, **options):
    body = PAGE + "".join(inline_svg(scene, lambda _, id_: f"#{id_}") for scene in scenes)

    def answer(route):
        path = route.request.url.removeprefix("http://127.0.0.1/")
        if path:
            return route.fulfill(path=ROOT / "static" / path)
        policy = {"Content-Security-Policy": "default-src 'self'"}
        return route.fulfill(body=body, content_type="text/html", headers=policy)

    with visitor(chromium, **options) as page:
        page.route("**/*", answer)
        page.goto("http://127.0.0.1/")
        yield page


@pytest.fixture(scope="module")
def blog():
    return with_ids(load_example("blog"))


@pytest.mark.parametrize("font", ["Inter Variable", "monospace", "DejaVu Sans", "serif"])
def test_text_fits_its_box_in_any_font(chromium, blog, font):
    awkward = awkward_design()
    scenes = [entities_view(awkward), *(documents_view(advise(d).layout) for d in (awkward, blog))]
    with showing(chromium, *scenes) as page:
        drawings = page.locator("svg")
        drawings.evaluate_all("(all, f) => all.map(e => e.setAttribute('font-family', f))", font)
        assert page.locator(".dg-box text").count() > 100
        assert page.evaluate(OVERFLOWING) == []


@pytest.mark.parametrize(("scheme", "fill"), [("light", "255, 255, 255"), ("dark", "22, 26, 35")])
def test_it_follows_the_theme_and_is_accessible(chromium, blog, scheme, fill):
    with showing(chromium, documents_view(advise(blog).layout), color_scheme=scheme) as page:
        assert fill in page.locator(".dg-frame").first.evaluate("e => getComputedStyle(e).fill")
        assert serious_violations(page) == []
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        page.wait_for_url(f"**/#{blog.entities[0].id}")


def test_the_whole_row_can_be_clicked(chromium, blog):
    with showing(chromium, entities_view(blog)) as page:
        expected = blog.entities[0].fields[0].id
        row = page.locator(f'[data-element="{expected}"]').bounding_box()
        between = [row["x"] + row["width"] / 2, row["y"] + row["height"] / 2]
        hit = "at => document.elementFromPoint(...at).closest('[data-element]').dataset.element"
        assert page.evaluate(hit, between) == expected
