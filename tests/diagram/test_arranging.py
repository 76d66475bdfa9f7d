"""Where cards and arrows go, and that they stay there."""

from itertools import combinations
from random import Random

import pytest

from designer import edits
from designer.advice import advise
from designer.design.diagram import Note
from designer.design.fields import Field
from designer.design.identifiers import with_ids
from designer.design.model import Entity, Relationship
from designer.diagram import compared, documents_view, entities_view, style
from designer.diagram.areas import LARGE, OTHER, areas_of, proposed_areas
from designer.diagram.arranging import arrange
from designer.diagram.engine import POOL
from designer.diagram.floor import Box
from designer.diagram.formats import placed
from designer.diagram.poster import poster
from designer.diagram.routing import point_on
from tests.support.designs import random_design
from tests.support.sketch import design, entity, link
from tests.support.small_blog import small_blog


def views(any_design):
    return entities_view(any_design), documents_view(advise(any_design).layout)


def with_positions(any_design, view, positions, **more):
    return any_design.replace(diagram={"positions": {view: positions}, **more})


def assert_sound(scene, placement):
    assert not any(a.overlaps(b) for a, b in combinations(placement.cards, 2))
    for arrow, course in zip(scene.arrows, placement.courses, strict=True):
        for key, tip in zip((arrow.tail, arrow.head), course.tips, strict=True):
            number = scene.card_numbers[key]
            box = placement.cards[number]
            assert max(box.gaps(Box.at(tip, 0))) == 0
            if scene.anchored:
                assert tip.imag == box.top + style.measures(scene.cards[number]).middles[key]
        steps = 4 * len(course.points) + 40
        for step in range(steps):
            point = Box.at(point_on(course.points, step / steps), 0)
            assert not any(box.grown(-2).overlaps(point) for box in placement.cards)


@pytest.mark.parametrize("seed", range(20))
def test_cards_keep_apart_and_arrows_go_round_them_wherever_they_are_put(seed):
    plain = random_design(seed, max_entities=8, max_relationships=12, operations=False)
    areas, random = [None, "North", "South"] if seed % 2 else [None], Random(seed)
    entities = [e.replace(area=areas[n % len(areas)]) for n, e in enumerate(plain.entities)]
    plain = plain.replace(entities=entities)
    thrown = {e.name: (random.randint(-400, 400), random.randint(-400, 400)) for e in entities[1:]}
    by_hand = plain.replace(diagram={"positions": {"entities": thrown, "documents": thrown}})
    for scene in views(plain):
        scene, placement = placed(scene)
        assert_sound(scene, placement)
        assert not any(a.overlaps(b) for a, b in combinations(placement.areas.values(), 2))
    for scene in views(by_hand):
        assert_sound(*placed(scene))


def test_a_heap_of_cards_in_one_place_is_spread_out():
    names = [f"E{number}" for number in range(120)]
    heap = with_positions(design(names), "entities", dict.fromkeys(names, (0, 0)))
    assert_sound(*placed(entities_view(heap)))


def test_an_arrow_gives_way_to_a_card_and_straightens_when_it_has_gone():
    three = design(["A", "B", "C"], [link("A", "B")])

    def heights(c):
        positions = {"A": (0, 0), "B": (900, 0), "C": c}
        scene, placement = placed(entities_view(with_positions(three, "entities", positions)))
        assert_sound(scene, placement)
        return len({point.imag for point in placement.courses[0].points})

    assert [heights(c) > 1 for c in [(450, 500), (450, 0), (450, 500)]] == [False, True, False]


def tree(size):
    names = [f"E{number}" for number in range(size)]
    return design(names, [link(names[n // 3], names[n], name=f"r{n}") for n in range(1, size)])


def test_the_layout_takes_the_shape_of_the_window():
    scene = entities_view(tree(24))
    sizes = [Box.around(arrange(scene, shape).boxes.values()).size for shape in ("tall", "wide")]
    tall, wide = (size.real / size.imag for size in sizes)
    assert 0.4 < tall < 1 < wide < 2.2


def test_many_unrelated_entities_do_not_make_one_tall_column():
    size = placed(entities_view(design([f"E{number}" for number in range(300)])))[1].bounds.size
    assert 1 < size.real / size.imag < 2.5


def test_an_edit_moves_only_the_cards_that_it_must_and_lays_nothing_out(monkeypatch):
    now = with_ids(tree(20))
    before = arrange(entities_view(now))
    monkeypatch.setattr(POOL, "draw", lambda *_, **__: pytest.fail("Graphviz laid it out again"))

    def moved():
        boxes = arrange(entities_view(now), earlier=before.spots).boxes
        assert not any(a.overlaps(b) for a, b in combinations(boxes.values(), 2))
        return {
            c for c, box in before.boxes.items() if c in boxes and boxes[c].corner != box.corner
        }

    top = min(before.boxes, key=lambda card: before.boxes[card].top)
    now = edits.update(now, top, name="Renamed")
    now = edits.add(now, Field(id="f", name="first", type="int"), top)
    now = edits.add(now, Entity(id="new", name="New"))
    now = edits.add(now, Relationship(id="r", name="r", parent="Renamed", child="New"))
    assert moved() == set()
    for number in range(8):
        now = edits.add(now, Field(id=f"f{number}", name=f"f{number}", type="int"), top)
    assert moved()
    assert all(before.boxes[card].gaps(before.boxes[top])[0] < 0 for card in moved())


def test_a_card_follows_its_entity_to_another_area():
    areas = design([entity(name, area="North" if name < "D" else "South") for name in "ABCDEF"])
    areas = with_ids(areas)
    before = arrange(entities_view(areas))
    scene = entities_view(edits.update(areas, areas.entities[0].id, area="South"))
    boxes = arrange(scene, earlier=before.spots).boxes
    assert [c for c in boxes if boxes[c] != before.boxes[c]] == [areas.entities[0].id]
    assert not placed(scene, boxes)[1].areas["North"].overlaps(boxes[areas.entities[0].id])


@pytest.mark.parametrize("others", [[None], ["East"], ["North"] * 9])
def test_a_new_card_joins_its_area_whatever_arrives_with_it(others):
    old = [entity(f"{area}{n}", area=area) for area in ("North", "South") for n in range(9)]
    new = [entity(f"New{n}", area=area) for n, area in enumerate(["South", *others])]
    before, scene = arrange(entities_view(design(old))), entities_view(design(old + new))
    placement = placed(scene, arrange(scene, earlier=before.spots).boxes)[1]
    for area, card in zip(scene.card_areas, placement.cards, strict=True):
        assert {name for name, frame in placement.areas.items() if frame.overlaps(card)} <= {area}


def test_a_note_goes_with_its_entity_and_is_no_change_in_a_comparison():
    plain = small_blog()
    note = Note(id="n", text="Ask legal\n" + "x" * 100, near="Tag")
    noted = plain.replace(diagram={"notes": [note]})
    scene = entities_view(noted)
    lines = [row.name for row in scene.cards[-1].rows]
    assert lines[0] == "Ask legal"
    assert "".join(lines[1:]) == "x" * 100
    assert max(style.text_width(line, style.NAME_SIZE) for line in lines) < style.NOTE_WIDTH
    assert "n" in scene.narrowed(focus="Tag", collapsed=True).card_ids
    assert "n" not in scene.narrowed(focus="Comment").card_ids
    assert not any(r.mark for c in compared(entities_view(plain), scene).cards for r in c.walk())


def test_from_afar_a_card_names_what_it_embeds():
    pair = design(
        ["PurchaseOrder", "Line"], [link("PurchaseOrder", "Line", 3, 8, strategy="embed")]
    )
    [card] = documents_view(advise(pair).layout).cards
    shown = poster(card)
    assert "".join(shown.lines) == "purchaseOrders"
    assert [row.name for row, _ in shown.inside] == ["lines"]
    assert shown.size > 2 * style.TITLE_SIZE
    assert shown.height <= style.height(card)


def departments():
    families = ("Loan", "Client", "Tax", "Survey")
    names = [f"M{family}{part}" for family in families for part in ("", *"ABCDEFGH")]
    links = [link(name[:-1], name, name=f"r{name}") for name in names if name[-1].isupper()]
    return with_ids(design([*names, "Loner"], [*links, link("MClient", "MLoan")]))


def test_areas_are_proposed_from_the_graph_and_named_after_their_entities():
    areas = areas_of(departments())
    assert areas.pop("Loner") == OTHER
    assert all(name.startswith(f"M{area}") for name, area in areas.items())
    assert set(areas.values()) == {"Loan", "Client", "Tax", "Survey"}
    assert areas_of(tree(LARGE)) == {}


def test_a_proposal_stands_through_edits_and_yields_to_a_stated_area():
    now = departments()
    earlier = proposed_areas(now)
    ids = {each.name: each.id for each in now.entities}
    for name in "ABCDEFGH":
        now = edits.add(now, Relationship(name=name, parent="MTaxA", child=f"MLoan{name}"))
    now = edits.add(now, Relationship(name="joins", parent="MSurvey", child="Loner"))
    now = edits.update(now, ids["MTaxB"], area="Mine")
    areas = areas_of(now, proposed_areas(now, earlier))
    assert [areas[name] for name in ("MTaxA", "Loner", "MTaxB")] == ["Tax", "Survey", "Mine"]
